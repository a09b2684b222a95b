"""Statistics that are gathered one sentence at a time, in bounded memory."""

import random
from collections.abc import Collection, Mapping
from typing import Any

from aggregation.agreement import measure
from spans import Sentence, Span

# Enough for an F1 within about a point, in a minute or two.
SAMPLE_SIZE = 3000
_BINS = 10


class Sample:
    """A seeded, uniform sample of the sentences passed to `offer` (Vitter's reservoir sampling)."""

    def __init__(self) -> None:
        self._rng, self.offered = random.Random(0), 0
        self.kept: list[Sentence] = []

    def offer(self, sentence: Sentence) -> None:
        self.offered += 1
        if len(self.kept) < SAMPLE_SIZE:
            self.kept.append(sentence)
        elif (slot := self._rng.randrange(self.offered)) < SAMPLE_SIZE:
            self.kept[slot] = sentence


def agreement_of(shared: Sample) -> dict[str, Any] | None:
    """Measure agreement, as JSON data, on a sample of sentences that have two judgements or more."""
    found = measure(shared.kept) if shared.kept else None
    if found is None or found.pairwise is None:
        return None
    return {
        "sentences": found.sentences,
        "out_of": shared.offered,
        "pairwise": found.pairwise._asdict(),
        "by_depth": {str(depth): estimate._asdict() for depth, estimate in found.by_depth.items()},
        "alpha": {name: alpha.value for name, alpha in found.alphas.items()},
    }


class Calibration:
    """Counts silver spans in ten bins of probability and, where there is gold, how many were right."""

    def __init__(self) -> None:
        self._spans, self._checked, self._right = ([0] * _BINS for _ in range(3))
        self._predicted = [0.0] * _BINS

    def add(self, silver: Mapping[Span, float], gold: Collection[Span] | None) -> None:
        for span, probability in silver.items():
            index = min(int(probability * _BINS), _BINS - 1)
            self._spans[index] += 1
            if gold is not None:
                self._checked[index] += 1
                self._right[index] += span in gold
                self._predicted[index] += probability

    def summary(self) -> dict[str, Any]:
        bins = [row for row in zip(self._predicted, self._right, self._checked, strict=True) if row[2]]
        checked, gap = sum(self._checked), sum(abs(predicted - right) for predicted, right, _ in bins)
        return {
            "spans": self._spans,
            "checked": checked,
            "points": [(100 * predicted / n, 100 * right / n, n) for predicted, right, n in bins],
            "error": gap / checked if checked else None,
        }
