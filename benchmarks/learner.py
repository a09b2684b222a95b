"""Measure what the learner adds to silver, without gold: `aggregate --learn` against `aggregate`."""

from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Annotated

import typer

import aggregation
from benchmarks import crowds, reporting
from spans import Sentence, language
from tileattack.cli.terminal import AsJson

ALL = 0


def main(
    files: crowds.Files,
    judgements: Annotated[
        list[int] | None, typer.Option(min=0, help="For each sentence; 0 means all. By default 2 and 0.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many draws of judgements to average.")] = 1,
    lang: str = "en",
    encoder: Annotated[str | None, typer.Option(help="A Hugging Face name or a folder.")] = None,
    as_json: AsJson = False,
) -> None:
    results = {}
    for name, crowd in crowds.read(files, lang):
        people = [replace(each, detectors={}) for each in crowd]
        for count in judgements or (2, ALL):
            draws = [crowds.thinned(people, count, seed) for seed in range(seeds)] if count else [people]
            runs = [_measure(draw, language.of_text(draw, lang), encoder) for draw in draws]
            results[f"{name}, {count or 'all'}"] = {key: fmean(run[key] for run in runs) for key in runs[0]}
    header = ["Crowd, judgements", "F1 without", "F1 with", "Share of draws where it voted", "CPU-s"]
    reporting.show(header, ([name, *row.values()] for name, row in results.items()))
    reporting.finish({"learner": results}, as_json)


def _measure(crowd: list[Sentence], lang: str, encoder: str | None) -> dict[str, float]:
    """The CPU time includes encoding whatever the cache does not hold yet."""
    blind = [replace(each, gold=None, role="evaluation") for each in crowd]
    learn = partial(aggregation.aggregate, blind, learn=True, language=lang, encoder=encoder)
    learned, seconds = reporting.cpu_seconds(learn)
    return {
        "without": crowds.f1(aggregation.aggregate(blind).spans, crowd),
        "with": crowds.f1(learned.spans, crowd),
        "voted": bool(learned.learner and learned.learner.voted),
        "cpu_seconds": seconds,
    }


if __name__ == "__main__":
    reporting.run(main)
