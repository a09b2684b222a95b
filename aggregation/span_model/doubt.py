"""Doubt: how many spans of each sentence are expected to be wrong or missing."""

import numpy as np
from scipy.special import expit, logit

from aggregation.arrays import Bools, Floats, Ints, total_by
from aggregation.span_model.boundaries import BANDS, EXACT, MISSED
from aggregation.span_model.candidates import Candidates
from aggregation.span_model.decision import CALIBRATION_SLOPE
from aggregation.span_model.evidence import Block
from aggregation.span_model.inference import HARD_SHARE, noticed_if_hard, sum_over_judges
from aggregation.span_model.rates import Rates
from aggregation.span_model.trials import TRIALS_PER_CHECK

# Missing spans per rejected, unseen, wrong and typical span. Check sentences adjust these weights.
_PRIOR_WEIGHTS = np.array([1, 1, 0.6, 0.04])
_PRIOR_MISSES, _DENSITY_SPANS = 1.5, 3
_MAX_UNSEEN = 1 / 3  # Spans per token.
_STEPS = 30


def expected_errors(
    candidates: Candidates, rates: Rates, probability: Floats, kept: Bools, label: Ints, sentences: int
) -> Floats:
    """(sentences,): the doubt, which is 0 for a sentence with no judgement."""
    blocks = candidates.blocks
    judged = np.concatenate([block.input_index for block in blocks])
    size = max(sentences, int(judged.max()) + 1)

    def per_sentence(values: Floats | Bools) -> Floats:
        totals: Floats = total_by(candidates.sentence, values, size)[judged]
        return totals

    flattened = expit(CALIBRATION_SLOPE * logit(np.clip(probability, 1e-4, 1 - 1e-4)))
    is_calibrated = (candidates.in_trial & kept).any()
    wrong = per_sentence(kept * (1 - (probability if is_calibrated else flattened)))
    unseen, typical = _unseen_and_typical(blocks, rates, probability, per_sentence(probability))
    predictors = np.array([per_sentence(~kept * probability), unseen, wrong, typical])

    missed_gold = per_sentence((candidates.gold_label >= 0) & ~(kept & (candidates.gold_label == label)))
    missed_gold += np.concatenate([block.unmarked_gold.sum(axis=1) for block in blocks])
    is_trial = judged >= sentences
    missing = _fit_weights(predictors[:, is_trial], missed_gold[is_trial]) @ predictors
    return total_by(judged, wrong + missing, size)[:sentences]


def _unseen_and_typical(blocks: list[Block], rates: Rates, probability: Floats, found: Floats) -> Floats:
    """(2, sentences): the true spans that are not candidates, and the spans typical of this many tokens."""
    tokens = np.concatenate([block.length for block in blocks])
    hidden = np.concatenate([_no_candidate_probability(block, rates) for block in blocks])
    band = np.concatenate([block.band for block in blocks])
    shown = tokens[:, None] * (1 - hidden)  # (sentences, bands)
    density = total_by(band, probability, BANDS) / shown.sum(axis=0)  # True spans per token.
    # A sentence in which more spans were `found` than usual also hides more, up to a limit.
    richness = (found + _DENSITY_SPANS) / (shown @ density + _DENSITY_SPANS)
    return np.array([tokens * np.minimum(hidden @ density * richness, _MAX_UNSEEN), tokens * density.sum()])


def _no_candidate_probability(block: Block, rates: Rates) -> Floats:
    """(sentences, bands): the probability that no judge marks a true span and no detector proposes it."""
    outcomes = rates.outcomes[block.players]
    exact = outcomes[..., EXACT]
    easy, hard = (
        np.exp(sum_over_judges(block, np.log1p(-exact * noticed)))
        for noticed in (1, noticed_if_hard(outcomes[..., MISSED]))
    )
    undetected = np.where(block.has_detector, rates.unproposed, 1)[:, None]
    probability: Floats = ((1 - HARD_SHARE) * easy + HARD_SHARE * hard) * undetected
    return probability


def _fit_weights(predictors: Floats, missing: Floats) -> Floats:
    """An additive Poisson regression on the trials, by EM. Each weight's prior is worth a few misses."""
    weights, prior = _PRIOR_WEIGHTS, _PRIOR_MISSES * TRIALS_PER_CHECK
    for _ in range(_STEPS):
        attributed = weights * (predictors @ (missing / np.maximum(weights @ predictors, 1e-9)))
        weights = (attributed + prior) / (predictors.sum(axis=1) + prior / _PRIOR_WEIGHTS)
    return weights
