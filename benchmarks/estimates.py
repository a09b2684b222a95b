"""Replay crowds that have gold, and count how often the dashboard's ranges hold the true F1."""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from statistics import fmean
from typing import Annotated

import typer

import aggregation
from aggregation import adaptive
from benchmarks import crowds, reporting
from spans import Sentence
from tileattack.cli.terminal import AsJson

SENTENCES, CHECKS, JUDGEMENTS = (100, 400), (30, 100), (1, 2, 4)

Trial = tuple[str, adaptive.Range | None, float]  # What is estimated, its range, and the true F1.


def main(
    files: crowds.Files,
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    lang: str = "en",
    as_json: AsJson = False,
) -> None:
    results = {}
    for name, crowd in crowds.read(files, lang):
        settings = product(SENTENCES, CHECKS, range(seeds))
        trials = [trial for size, checks, seed in settings for trial in _replay(crowd, size, checks, seed)]
        for kind in "now", "forecast":
            shown = [(found, true) for each, found, true in trials if each == kind and found]
            results[f"{name}, {kind}"] = {
                "withheld": sum(each == kind for each, _, _ in trials) - len(shown),
                "shown": len(shown),
                "held": sum(found.low <= true <= found.high for found, true in shown),
                "width": fmean(found.high - found.low for found, _ in shown) if shown else None,
            }
    rows = ([name, *row.values()] for name, row in results.items())
    reporting.show(["Range", "Withheld", "Shown", "Held the truth", "Mean width"], rows)
    reporting.finish(results, as_json)


def _replay(crowd: list[Sentence], size: int, checks: int, seed: int) -> Iterator[Trial]:
    """Checks keep all their judgements, as everyone answers them. Forecasts are for the most judgements."""
    drawn = random.Random(seed).sample(crowd, min(size + checks, len(crowd)))
    known, rest = [replace(each, role="check") for each in drawn[:checks]], drawn[checks:]
    check_spans, final = sum(len(each.gold or ()) for each in known), None
    for count in reversed(JUDGEMENTS):
        judged = crowds.thinned(rest, count, seed)
        silver = aggregation.aggregate([*judged, *known])
        standings = list(map(adaptive.Standing.of, judged, silver.spans, silver.doubt))
        points = adaptive.forecast(standings, most=JUDGEMENTS[-1], adaptive=False)
        spans = {"check_spans": check_spans, "kept_spans": sum(each.spans for each in standings)}
        true = crowds.f1(silver.spans[: len(rest)], rest)
        yield "now", adaptive.f1_range(points[0].f1, **spans), true
        if final is None:
            final = true
        else:
            yield "forecast", adaptive.f1_range(points[0].f1, points[-1].f1 - points[0].f1, **spans), final


if __name__ == "__main__":
    reporting.run(main)
