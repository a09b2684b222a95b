"""Figures that are gathered as sentences go by, in bounded memory."""

import random
from collections.abc import Collection, Mapping
from typing import Any

from aggregation.agreement import measure
from spans import Sentence, Span

# Enough for an F1 within about a point, in a minute or two.
SAMPLE_SIZE = 3000
_BINS = 10


class Sample:
    """A seeded, uniform sample of all that is offered (Vitter's reservoir)."""

    def __init__(self) -> None:
        self._chance, self.offered = random.Random(0), 0
        self.kept: list[Sentence] = []

    def offer(self, sentence: Sentence) -> None:
        self.offered += 1
        if len(self.kept) < SAMPLE_SIZE:
            self.kept.append(sentence)
        elif (place := self._chance.randrange(self.offered)) < SAMPLE_SIZE:
            self.kept[place] = sentence


def agreement_of(shared: Sample) -> dict[str, Any] | None:
    """Of sentences that have two judgements or more."""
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
    """Silver's probabilities in ten bins, and where there is gold, how often they came true."""

    def __init__(self) -> None:
        self._spans, self._checked, self._right = ([0] * _BINS for _ in range(3))
        self._promised = [0.0] * _BINS

    def add(self, silver: Mapping[Span, float], gold: Collection[Span] | None) -> None:
        for span, probability in silver.items():
            place = min(int(probability * _BINS), _BINS - 1)
            self._spans[place] += 1
            if gold is not None:
                self._checked[place] += 1
                self._right[place] += span in gold
                self._promised[place] += probability

    def summary(self) -> dict[str, Any]:
        bins = [row for row in zip(self._promised, self._right, self._checked, strict=True) if row[2]]
        checked = sum(self._checked)
        return {
            "spans": self._spans,
            "checked": checked,
            "points": [
                (100 * promised / count, 100 * right / count, count) for promised, right, count in bins
            ],
            "error": sum(abs(promised - right) for promised, right, _ in bins) / checked if checked else None,
        }
