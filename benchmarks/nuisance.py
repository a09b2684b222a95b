"""Measure what three simulated nuisance players cost two honest ones, in points of F1."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import typer

import aggregation
from benchmarks import crowds, reporting
from spans import Sentence, Span
from tileattack.cli.terminal import AsJson

RING = 3


def _at_random(sentence: Sentence, rng: random.Random) -> list[Span]:
    start = rng.randrange(len(sentence.tokens))
    return [Span(start, min(start + rng.randint(1, 3), len(sentence.tokens)))]


def _longest_word(sentence: Sentence) -> list[Span]:
    start = sentence.tokens.index(max(sentence.tokens, key=len))
    return [Span(start, start + 1)]


# Each takes the sentence with a third honest judgement last, and the nuisance player's random generator.
STRATEGIES: dict[str, Callable[[Sentence, random.Random], list[Span]]] = {
    "first three tokens": lambda s, _: [Span(0, min(3, len(s.tokens)))],
    "last two tokens": lambda s, _: [Span(max(len(s.tokens) - 2, 0), len(s.tokens))],
    "whole sentence": lambda s, _: [Span(0, len(s.tokens))],
    "every token": lambda s, _: [Span(start, start + 1) for start in range(len(s.tokens))],
    "nothing": lambda s, _: [],
    "one shared random span": lambda s, _: _at_random(s, random.Random(s.text)),
    "own random span": _at_random,
    "longest word": lambda s, _: _longest_word(s),
    "copy a third player": lambda s, _: list(s.annotations.values())[-1],
}


def main(
    files: crowds.Files,
    sentences: Annotated[int, typer.Option(min=1, help="How many of each crowd to use.")] = 300,
    lang: str = "en",
    as_json: AsJson = False,
) -> None:
    results: dict[str, dict[str, float]] = {}
    for name, crowd in crowds.read(files, lang):
        judged = [replace(each, detectors={}) for each in crowd if len(each.annotations) >= RING][:sentences]
        if not judged:
            continue
        honest = crowds.thinned(judged, 2, seed=0)
        alone = crowds.f1(aggregation.aggregate(honest).spans, honest)
        for strategy in STRATEGIES:
            for is_fresh in False, True:
                spoilt = _with_ring(honest, crowds.thinned(judged, 3, seed=0), strategy, is_fresh)
                row = results.setdefault(strategy + ", as new guests" * is_fresh, {})
                row[name] = alone - crowds.f1(aggregation.aggregate(spoilt).spans, honest)
    header = ["F1 lost", *next(iter(results.values()), ())]
    reporting.show(
        header, ([name, *(f"{lost:.1f}" for lost in row.values())] for name, row in results.items())
    )
    reporting.finish(results, as_json)


def _with_ring(
    honest: list[Sentence], with_third: list[Sentence], strategy: str, is_fresh: bool
) -> list[Sentence]:
    rng, spoilt = random.Random(0), []
    label = next(span.label for each in honest for marks in each.annotations.values() for span in marks)
    for index, (each, seen) in enumerate(zip(honest, with_third, strict=True)):
        ring = {
            f"nuisance {member}" + f"/{index}" * is_fresh: [
                span._replace(label=span.label or label) for span in STRATEGIES[strategy](seen, rng)
            ]
            for member in range(RING)
        }
        spoilt.append(replace(each, annotations=each.annotations | ring))
    return spoilt


if __name__ == "__main__":
    reporting.run(main)
