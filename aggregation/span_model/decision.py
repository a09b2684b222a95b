"""From posteriors to the spans that are kept, with probabilities that check sentences have calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from aggregation.arrays import Bools, Floats, Ints
from aggregation.span_model.evidence import Block
from aggregation.span_model.regression import Cases, logistic

_HOPELESS = -6.0
_REWEIGH_PRECISION, _CALIBRATION_PRECISION = 20.0, 3.0
# Real crowds leave the model too sure, so calibration starts from flatter odds.
_SLOPE = 0.5
_NESTING_RATIO = 0.05


@dataclass(frozen=True)
class Candidates:
    """Every block's candidates, end to end."""

    sentence: Ints  # The place in the input.
    start: Ints
    end: Ints
    support: Floats  # The share of its sentence's judges who marked it.
    checked: Bools
    gold_label: Ints
    nests: bool

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> "Candidates":
        together, mixed = np.sum([block.nesting for block in blocks], axis=0)
        return cls(
            sentence=np.concatenate([np.array(block.sentences)[block.sentence] for block in blocks]),
            start=np.concatenate([block.start for block in blocks]),
            end=np.concatenate([block.end for block in blocks]),
            support=np.concatenate([block.votes / block.judges[block.sentence] for block in blocks]),
            checked=np.concatenate([block.is_check[block.sentence] for block in blocks]),
            gold_label=np.concatenate([block.gold_label for block in blocks]),
            # In a flat task two players may mark one span inside another, but one player never does.
            nests=(together + 0.5) / (mixed + 1) > _NESTING_RATIO,
        )


def decide(
    candidates: Candidates, crowd: Floats, context: Floats, opinions: Floats, labels: Floats
) -> tuple[Floats, Bools]:
    """Each candidate's probability of being right, label and all, and whether it is kept."""
    odds, checked = crowd + context, candidates.checked
    if checked.any():
        parts = np.array([crowd, context, *opinions, 2 * candidates.support - 1, np.ones(len(odds))])
        odds = odds + _correction(parts, odds, candidates.gold_label >= 0, checked, _REWEIGH_PRECISION)

    wins = _winners(candidates, odds)
    kept = wins & (odds > 0)
    probability: Floats = expit(odds) * labels.max(axis=1)
    if (checked & kept).any():
        raw = logit(np.clip(probability, 1e-4, 1 - 1e-4))
        is_right = candidates.gold_label == labels.argmax(axis=1)
        parts = np.array([raw, np.ones(len(raw))])
        calibrated = expit(
            _SLOPE * raw + _correction(parts, _SLOPE * raw, is_right, checked & kept, _CALIBRATION_PRECISION)
        )
        probability = np.where(kept, calibrated, probability)
    return np.where(wins, probability, np.minimum(probability, 0.5)), kept


def _correction(parts: Floats, odds: Floats, is_right: Bools, known: Bools, precision: float) -> Floats:
    """What to add to the log odds so that they fit the known cases. With few of those, it is little."""
    zero = np.zeros(len(parts))
    cases = Cases(parts[:, known], is_right[known] * 1.0, odds[known], weight=np.ones(known.sum()))
    return logistic(cases, zero, precision, start=zero, steps=12) @ parts


def _winners(candidates: Candidates, odds: Floats) -> Bools:
    """Best first, pass over each candidate that clashes with a better one, unless most judges marked both."""
    wins = np.zeros(len(odds), dtype=bool)
    hopeful = np.flatnonzero(odds > _HOPELESS)
    # Rounded, so that rounding noise cannot settle a tie. Of equals, the longer wins.
    keys = (candidates.start, candidates.start - candidates.end, -odds.round(4), candidates.sentence)
    order = hopeful[np.lexsort([key[hopeful] for key in keys])]
    columns = (candidates.sentence, candidates.start, candidates.end, candidates.support)
    taken: list[tuple[int, int, float]] = []
    current = -1
    for first in range(0, len(order), 1 << 16):
        some = order[first : first + (1 << 16)]
        for index, sentence, start, end, support in zip(
            some.tolist(), *(c[some].tolist() for c in columns), strict=True
        ):
            if sentence != current:
                current, taken = sentence, []
            if not any(
                start < b
                and a < end
                and support + other <= 1.5
                and not (candidates.nests and (start - a) * (end - b) <= 0)
                for a, b, other in taken
            ):
                taken.append((start, end, support))
                wins[index] = True
    return wins
