"""From posteriors to the spans that are kept, with probabilities that check sentences have calibrated."""

import numpy as np
from scipy.special import expit, logit

from aggregation.arrays import Bools, Floats
from aggregation.span_model.candidates import Candidates
from aggregation.span_model.reweighing import Part, corrected
from spans.overlap import Overlap

_HOPELESS = -6.0
_CALIBRATION_PRECISION = 3.0
# Real crowds leave the model too sure, so calibration starts from flatter odds.
SLOPE = 0.5


def decide(
    candidates: Candidates, odds: Floats, labels: Floats, overlap: Overlap | None
) -> tuple[Floats, Bools]:
    """Each candidate's probability of being right, label and all, and whether it is kept."""
    wins = _winners(candidates, odds, overlap)
    kept = wins & (odds > 0)
    probability: Floats = expit(odds) * labels.max(axis=1)
    if (known := candidates.in_trial & kept).any():
        raw = logit(np.clip(probability, 1e-4, 1 - 1e-4))
        is_right = candidates.gold_label == labels.argmax(axis=1)
        parts: list[Part] = [(part, _CALIBRATION_PRECISION) for part in (raw, np.ones(len(raw)))]
        probability = np.where(kept, expit(corrected(SLOPE * raw, parts, is_right, known)), probability)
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
                and support + other <= (if_nested if (start - a) * (end - b) <= 0 else if_crossing)
                for a, b, other in taken
            ):
                taken.append((start, end, support))
                wins[index] = True
    return wins
