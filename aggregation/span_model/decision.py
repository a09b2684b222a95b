"""Choose the spans to keep, and calibrate their probabilities on the check sentences."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
from scipy.special import expit, logit

from aggregation.arrays import Bools, Floats
from aggregation.span_model.candidates import Candidates
from aggregation.span_model.reweighing import Feature, corrected
from spans.overlap import Overlap

_MIN_LOG_ODDS = -6.0
_CHUNK = 1 << 16  # How many candidates are turned into Python objects at a time.
_CALIBRATION_PRECISION = 3.0
# The model is overconfident on real crowds, so calibration starts from halved log odds.
CALIBRATION_SLOPE = 0.5


def decide(
    candidates: Candidates, odds: Floats, labels: Floats, overlap: Overlap | None
) -> tuple[Floats, Bools]:
    """From log odds, return each candidate's probability of a right extent and label, and if it is kept."""
    wins = _winners(candidates, odds, overlap)
    kept = wins & (odds > 0)
    probability: Floats = expit(odds) * labels.max(axis=1)
    if (known := candidates.in_trial & kept).any():
        raw = logit(np.clip(probability, 1e-4, 1 - 1e-4))
        is_right = candidates.gold_label == labels.argmax(axis=1)
        features: list[Feature] = [(values, _CALIBRATION_PRECISION) for values in (raw, np.ones(len(raw)))]
        calibrated = expit(corrected(CALIBRATION_SLOPE * raw, features, is_right, known))
        probability = np.where(kept, calibrated, probability)
    return np.where(wins, probability, np.minimum(probability, 0.5)), kept


def _support_needed(candidates: Candidates, overlap: Overlap | None) -> tuple[float, float]:
    """The summed support above which two nested candidates, and two crossing ones, may both be kept.

    Support is the share of the judges who marked a candidate. So a sum above 1 means that some judge marked
    both, and a sum above 1.5 that most did. Otherwise the two are probably rival boundaries of one span.
    """
    always, some_judge, most_judges, never = -np.inf, 1 + 1e-9, 1.5, np.inf
    if overlap is None:
        return always if candidates.players_nest else most_judges, most_judges
    nested = always if candidates.players_nest else some_judge
    crossing = always if candidates.players_cross else some_judge
    return never if overlap is Overlap.FLAT else nested, crossing if overlap is Overlap.CROSSING else never


def _winners(candidates: Candidates, odds: Floats, overlap: Overlap | None) -> Bools:
    """Take the candidates best first, and skip each one that conflicts with a better one."""
    if_nested, if_crossing = _support_needed(candidates, overlap)

    def conflict(start: int, end: int, other_start: int, other_end: int, support: float) -> bool:
        if end <= other_start or other_end <= start:
            return False
        return support <= (if_nested if (start - other_start) * (end - other_end) <= 0 else if_crossing)

    wins = np.zeros(len(odds), dtype=bool)
    for _, rows in groupby(_best_first(candidates, odds), key=itemgetter(0)):
        taken: list[tuple[int, int, float]] = []
        for _, index, start, end, support in rows:
            if not any(conflict(start, end, a, b, support + other) for a, b, other in taken):
                taken.append((start, end, support))
                wins[index] = True
    return wins


def _best_first(candidates: Candidates, odds: Floats) -> Iterator[tuple[int, int, int, int, float]]:
    """Yield (sentence, index, start, end, support) of each plausible candidate, sentence by sentence."""
    plausible = np.flatnonzero(odds > _MIN_LOG_ODDS)
    # Rounded, so that floating-point noise cannot settle a tie. The longer span wins a tie.
    keys = (candidates.start, candidates.start - candidates.end, -odds.round(4), candidates.sentence)
    order = plausible[np.lexsort([key[plausible] for key in keys])]
    columns = (candidates.start, candidates.end, candidates.support)
    for chunk in np.array_split(order, 1 + len(order) // _CHUNK):
        arrays = (candidates.sentence[chunk], chunk, *(column[chunk] for column in columns))
        yield from zip(*(array.tolist() for array in arrays), strict=True)
