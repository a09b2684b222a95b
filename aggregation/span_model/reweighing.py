"""Correct the model's log odds with a logistic regression on the gold of check sentences."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import expit

from aggregation.arrays import Bools, Floats, pairs_in_group
from aggregation.span_model.candidates import Candidates
from aggregation.span_model.evidence import Block, split_by_block
from aggregation.span_model.inference import tempering
from aggregation.span_model.regression import Cases, logistic, weighted_sum
from aggregation.span_model.trials import TRIALS_PER_CHECK

# The precisions of the coefficients' priors, which are centred on no change.
_FIRM, _MEDIUM, _LOOSE = 20.0, 8.0, 0.5

Feature = tuple[Floats | Bools, float]  # A value for each candidate, and its coefficient's prior precision.


def reweighed(candidates: Candidates, crowd: Floats, context: Floats, cues: Iterable[Floats]) -> Floats:
    """Return the corrected log odds. `cues` are `Context.features`, and are read only if a detector voted."""
    odds = crowd + context
    if not candidates.in_trial.any():
        return odds
    basics = (crowd, context, 2 * candidates.support - 1, np.ones(len(odds)))
    features: list[Feature] = [(values, _FIRM) for values in basics]
    detected = np.concatenate([block.has_detector[block.sentence] for block in candidates.blocks])
    if detected.any():
        more = [*_detector_features(candidates, crowd, context), *((cue, _MEDIUM) for cue in cues)]
        features += [((values * detected).astype(np.float32), precision) for values, precision in more]
    return corrected(odds, features, candidates.gold_label >= 0, candidates.in_trial)


def corrected(odds: Floats, features: Sequence[Feature], is_right: Bools, known: Bools) -> Floats:
    """Add the features to the log odds, with weights fitted to the `known` candidates."""
    design = np.array([values[known] for values, _ in features], dtype=float)
    cases = Cases(design, is_right[known] * 1.0, odds[known], np.full(known.sum(), 1 / TRIALS_PER_CHECK))
    zero, precisions = np.zeros(len(features)), np.array([precision for _, precision in features])
    weights = logistic(cases, zero, precisions, start=zero, steps=12)
    return weighted_sum(weights, (values for values, _ in features), start=odds)


def _detector_features(candidates: Candidates, crowd: Floats, context: Floats) -> list[Feature]:
    """EM cannot tell a detector's false span from a true one that is hard to notice, but gold can."""
    blocks, support = candidates.blocks, candidates.support
    proposed = np.concatenate([block.proposed for block in blocks])
    judges = np.concatenate([block.judges[block.sentence] for block in blocks])
    beliefs = expit((crowd + context) / 2)  # Halved, because the uncorrected log odds are overconfident.
    rivals = np.hstack([*map(_rivals, blocks, split_by_block(beliefs, blocks))])
    width = np.log(candidates.end - candidates.start)
    of_the_odds: list[Floats | Bools] = [crowd, crowd / tempering(judges), context]
    of_the_span: list[Floats | Bools] = [proposed, ~proposed, support == 0, width, *rivals]
    counts = [support * judges, (1 - support) * judges]
    return [(each, _LOOSE) for each in of_the_odds + of_the_span] + [(each, 4 * _LOOSE) for each in counts]


def _rivals(block: Block, belief: Floats) -> Floats:
    """(2, candidates): the belief in the best enclosing span with the same head, and in the best crossing."""
    one, other = pairs_in_group(np.arange(len(belief)), block.sentence)
    start, end = block.start, block.end
    before, after = start[other] < start[one], end[other] > end[one]
    encloses = (start[other] <= start[one]) & (end[other] >= end[one]) & (before | after)
    same_head = np.where(block.head[one] < 0, ~before, block.head[one] == block.head[other])
    overlaps = (start[one] < end[other]) & (start[other] < end[one])
    crosses = overlaps & (before & (end[other] < end[one]) | after & (start[other] > start[one]))
    best = np.zeros((2, len(belief)))
    for row, is_rival in zip(best, (encloses & same_head, crosses), strict=True):
        np.maximum.at(row, one[is_rival], belief[other[is_rival]])
    return best
