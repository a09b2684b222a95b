"""From posteriors to the spans that are kept, with probabilities that check sentences have calibrated."""

import numpy as np
from scipy.special import expit, logit

from aggregation.arrays import Bools, Floats
from aggregation.span_model.candidates import Candidates
from aggregation.span_model.reweighing import Part, corrected

_HOPELESS = -6.0
_CALIBRATION_PRECISION = 3.0
# Real crowds leave the model too sure, so calibration starts from flatter odds.
SLOPE = 0.5


def decide(candidates: Candidates, odds: Floats, labels: Floats) -> tuple[Floats, Bools]:
    """Each candidate's probability of being right, label and all, and whether it is kept."""
    wins = _winners(candidates, odds)
    kept = wins & (odds > 0)
    probability: Floats = expit(odds) * labels.max(axis=1)
    if (known := candidates.in_trial & kept).any():
        raw = logit(np.clip(probability, 1e-4, 1 - 1e-4))
        is_right = candidates.gold_label == labels.argmax(axis=1)
        parts: list[Part] = [(part, _CALIBRATION_PRECISION) for part in (raw, np.ones(len(raw)))]
        probability = np.where(kept, expit(corrected(SLOPE * raw, parts, is_right, known)), probability)
    return np.where(wins, probability, np.minimum(probability, 0.5)), kept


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
