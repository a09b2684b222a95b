"""Correct the model's log odds with a logistic regression on the gold of the trials."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from aggregation.arrays import Bools, Floats
from aggregation.span_model.beliefs import Beliefs
from aggregation.span_model.block import Block
from aggregation.span_model.evidence import Evidence
from aggregation.span_model.inference import tempering
from aggregation.span_model.regression import Cases, logistic, weighted_sum
from aggregation.span_model.trials import TRIALS_PER_CHECK

# The precisions of the coefficients' priors, which are centred on no change.
_FIRM, _MEDIUM, _LOOSE = 20.0, 8.0, 0.5

Feature = tuple[Floats | Bools, float]  # A value for each candidate, and its coefficient's prior precision.


def fit_reweighing(trials: Evidence, beliefs: Beliefs) -> Floats:
    return fit_correction(beliefs.crowd + beliefs.context, _features(trials, beliefs), trials.is_gold)


def reweighed(evidence: Evidence, beliefs: Beliefs, weights: Floats) -> Floats:
    """(candidates,): the corrected log odds."""
    odds = beliefs.crowd + beliefs.context
    if not len(weights):
        return odds
    return weighted_sum(weights, (values for values, _ in _features(evidence, beliefs)), start=odds)


def fit_correction(odds: Floats, features: Sequence[Feature], is_right: Bools) -> Floats:
    """The weights with which to add the features to the log odds. There are none without any cases."""
    if not len(odds):
        return np.zeros(0)
    design = np.array([values for values, _ in features], dtype=float)
    cases = Cases(design, is_right * 1.0, odds, np.full(len(odds), 1 / TRIALS_PER_CHECK))
    zero, precisions = np.zeros(len(features)), np.array([precision for _, precision in features])
    return logistic(cases, zero, precisions, start=zero, steps=12)


def _features(evidence: Evidence, beliefs: Beliefs) -> list[Feature]:
    basics = (beliefs.crowd, beliefs.context, 2 * evidence.support - 1, np.ones(len(evidence.support)))
    features: list[Feature] = [(values, _FIRM) for values in basics]
    if evidence.detectors:
        detected = evidence.joined("has_detector")[evidence.sentence]
        more = [*_detector_features(evidence, beliefs), *((cue, _MEDIUM) for cue in beliefs.features[:-2])]
        features += [((values * detected).astype(np.float32), precision) for values, precision in more]
    return features


def _detector_features(evidence: Evidence, beliefs: Beliefs) -> list[Feature]:
    """EM cannot tell a detector's false span from a true one that is hard to notice, but gold can."""
    crowd, context, support, proposed = beliefs.crowd, beliefs.context, evidence.support, evidence.proposed
    judges = evidence.judges[evidence.sentence]
    belief = expit((crowd + context) / 2)  # Halved, because the uncorrected log odds are overconfident.
    rivals = np.hstack([*map(_rivals, evidence.blocks, evidence.by_block(belief))])
    width = np.log(evidence.end - evidence.start)
    of_the_odds: list[Floats | Bools] = [crowd, crowd / tempering(judges), context]
    of_the_span: list[Floats | Bools] = [proposed, ~proposed, support == 0, width, *rivals]
    counts = [support * judges, (1 - support) * judges]
    return [(each, _LOOSE) for each in of_the_odds + of_the_span] + [(each, 4 * _LOOSE) for each in counts]


def _rivals(block: Block, belief: Floats) -> Floats:
    """(2, candidates): the belief in the best enclosing span with the same head, and in the best crossing."""
    (one, other), start, end = block.neighbours, block.start, block.end
    before, after = start[other] < start[one], end[other] > end[one]
    encloses = (start[other] <= start[one]) & (end[other] >= end[one])
    same_head = np.where(block.head[one] < 0, ~before, block.head[one] == block.head[other])
    crosses = before & (end[other] < end[one]) | after & (start[other] > start[one])
    best = np.zeros((2, len(belief)))
    for row, is_rival in zip(best, (encloses & same_head, crosses), strict=True):
        np.maximum.at(row, one[is_rival], belief[other[is_rival]])
    return best
