"""How many spans of each sentence are expected to be wrong or missing."""

import numpy as np
from scipy.special import expit, logit

from aggregation.arrays import Bools, Floats, Ints, total_by
from aggregation.span_model.boundaries import BAND_OF_WIDTH, BANDS, EXACT, MISSED
from aggregation.span_model.candidates import Candidates
from aggregation.span_model.decision import SLOPE
from aggregation.span_model.evidence import Block
from aggregation.span_model.inference import HARD_SHARE, judges_total, noticed_if_hard
from aggregation.span_model.rates import Rates
from aggregation.span_model.trials import TRIALS_A_CHECK

# Missing spans for each rejected one, unseen one, wrong one and usual one, until the checks say otherwise.
_MISSING_FOR_EACH = np.array([1, 1, 0.6, 0.04])
_PRIOR_MISSES, _DENSITY_SPANS = 1.5, 3
_MOST_HIDDEN = 1 / 3  # Spans a token.
_STEPS = 30


def expected_errors(
    candidates: Candidates, rates: Rates, probability: Floats, kept: Bools, label: Ints, sentences: int
) -> Floats:
    """(sentences,); nothing for one that has no judgement."""
    blocks = candidates.blocks
    places = np.concatenate([block.sentences for block in blocks])
    size = max(sentences, int(places.max()) + 1)

    def in_each(values: Floats | Bools) -> Floats:
        totals: Floats = total_by(candidates.sentence, values, size)[places]
        return totals

    is_calibrated = (candidates.in_trial & kept).any()
    right = probability if is_calibrated else expit(SLOPE * logit(np.clip(probability, 1e-4, 1 - 1e-4)))
    wrong = in_each(kept * (1 - right))

    tokens = np.concatenate([block.length for block in blocks])
    hidden = np.concatenate([_chance_of_no_candidate(block, rates) for block in blocks])  # (places, bands)
    band = np.concatenate([BAND_OF_WIDTH[block.width] for block in blocks])
    shown = tokens[:, None] * (1 - hidden)
    density = total_by(band, probability, BANDS) / shown.sum(axis=0)  # True spans a token.
    # A sentence that shows more spans than usual hides more too. However careless its judges, not many.
    richness = (in_each(probability) + _DENSITY_SPANS) / (shown @ density + _DENSITY_SPANS)
    unseen = tokens * np.minimum(hidden @ density * richness, _MOST_HIDDEN)

    signs = np.array([in_each(~kept * probability), unseen, wrong, tokens * density.sum()])
    lost = in_each((candidates.gold_label >= 0) & ~(kept & (candidates.gold_label == label)))
    lost += np.concatenate([block.unmarked_gold.sum(axis=1) for block in blocks])
    is_trial = places >= sentences
    missing = _missing_for_each(signs[:, is_trial], lost[is_trial]) @ signs
    return total_by(places, wrong + missing, size)[:sentences]


def _chance_of_no_candidate(block: Block, rates: Rates) -> Floats:
    """(sentences, bands): that no judge marks a true span exactly, and no detector proposes it."""
    outcomes = rates.outcomes[block.players]
    exact = outcomes[..., EXACT]
    easy, hard = (
        np.exp(judges_total(block, np.log1p(-exact * noticed)))
        for noticed in (1, noticed_if_hard(outcomes[..., MISSED]))
    )
    undetected = np.where(block.has_detector, rates.unproposed, 1)[:, None]
    chance: Floats = ((1 - HARD_SHARE) * easy + HARD_SHARE * hard) * undetected
    return chance


def _missing_for_each(signs: Floats, missing: Floats) -> Floats:
    """An additive Poisson regression on the trials, by EM. Each weight's prior is worth a few misses."""
    weights, prior = _MISSING_FOR_EACH, _PRIOR_MISSES * TRIALS_A_CHECK
    for _ in range(_STEPS):
        blamed = weights * (signs @ (missing / np.maximum(weights @ signs, 1e-9)))
        weights = (blamed + prior) / (signs.sum(axis=1) + prior / _MISSING_FOR_EACH)
    return weights
