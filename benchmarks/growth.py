"""Measure how aggregation's CPU time grows with ten times the nesting, the annotators and the labels."""

import random
from collections.abc import Callable
from functools import partial

from aggregation import aggregate
from aggregation.agreement import measure
from benchmarks import reporting
from spans import Sentence, Span
from spans.span import in_order
from tileattack.cli.terminal import AsJson

TOKENS = 100


def main(as_json: AsJson = False) -> None:
    """Ten times the nesting or the annotators is ten times the marks. More labels add no marks."""
    cases: dict[str, tuple[Callable[[list[Sentence]], object], Callable[[int], list[Sentence]]]] = {
        "nesting": (aggregate, lambda scale: _crowd(300, depth=4 * scale, annotators=3, labels=1)),
        "annotators": (measure, lambda scale: _crowd(200, depth=4, annotators=10 * scale, labels=1)),
        "labels": (aggregate, lambda scale: _crowd(2000, depth=4, annotators=3, labels=4 * scale)),
    }
    results = {}
    for name, (work, crowd) in cases.items():
        small, large = (reporting.cpu_seconds(partial(work, crowd(scale)))[1] for scale in (1, 10))
        results[name] = {"small_cpu": small, "large_cpu": large, "ratio": large / small}
    rows = ([name, *row.values()] for name, row in results.items())
    reporting.show(["Ten times the", "CPU seconds before", "After", "Ratio"], rows)
    reporting.finish(results, as_json)


def _crowd(sentences: int, depth: int, annotators: int, labels: int) -> list[Sentence]:
    """Simulated players mark one nest of spans in each sentence. They miss some, and slip on others."""
    rng, crowd = random.Random(0), []
    for _ in range(sentences):
        starts, ends = (sorted(rng.sample(range(TOKENS // 2 - 1), depth)) for _ in range(2))
        gold = [
            Span(a, TOKENS - b, f"L{int(rng.random() * labels)}") for a, b in zip(starts, ends, strict=True)
        ]
        annotations = {
            f"p{player}": in_order(
                span._replace(start=span.start + (rng.random() < 0.15)) for span in gold if rng.random() < 0.8
            )
            for player in range(annotators)
        }
        crowd.append(Sentence([f"w{rng.randrange(2000)}" for _ in range(TOKENS)], annotations=annotations))
    return crowd


if __name__ == "__main__":
    reporting.run(main)
