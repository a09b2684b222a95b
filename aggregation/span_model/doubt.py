"""Doubt: how many spans of each sentence are expected to be wrong or missing."""

from dataclasses import dataclass, replace

import numpy as np

from aggregation.arrays import Bools, Floats, total_by
from aggregation.span_model.block import Block
from aggregation.span_model.boundaries import BANDS
from aggregation.span_model.decision import Decision
from aggregation.span_model.evidence import Evidence
from aggregation.span_model.inference import unmarked_probability
from aggregation.span_model.rates import Rates
from aggregation.span_model.regression import weighted_sum
from aggregation.span_model.trials import TRIALS_PER_CHECK

# Missing spans per rejected, unseen, wrong and typical span. Check sentences adjust these weights.
_PRIOR_WEIGHTS = np.array([1, 1, 0.6, 0.04])
_PRIOR_MISSES, _DENSITY_SPANS = 1.5, 3
_MAX_UNSEEN = 1 / 3  # Spans per token.
_STEPS = 30


@dataclass(frozen=True)
class Doubt:
    """Its decisions must be calibrated."""

    density: Floats  # (bands,): true spans per token
    weights: Floats

    @classmethod
    def fit(cls, evidence: Evidence, decision: Decision, rates: Rates) -> "Doubt":
        shown = evidence.length @ (1 - _hidden(evidence, rates))
        found = total_by(evidence.joined("band"), decision.probability, BANDS)
        return cls(found / np.maximum(shown, 1e-9), _PRIOR_WEIGHTS)

    def adjusted(self, trials: Evidence, decision: Decision, rates: Rates) -> "Doubt":
        missed = _per_sentence(trials, trials.is_gold & ~decision.is_right(trials))
        missed += trials.joined("unmarked_gold").sum(axis=1)
        return replace(self, weights=_fit_weights(self._predictors(trials, decision, rates), missed))

    def predict(self, evidence: Evidence, decision: Decision, rates: Rates) -> Floats:
        """(sentences,): the wrong spans plus the missing ones."""
        _, _, wrong, _ = predictors = self._predictors(evidence, decision, rates)
        return weighted_sum(self.weights, predictors, start=wrong)

    def _predictors(self, evidence: Evidence, decision: Decision, rates: Rates) -> Floats:
        """(4, sentences): the rejected, unseen, wrong and typical spans. Unseen ones are not candidates."""
        kept, probability, tokens = decision.kept, decision.probability, evidence.length
        hidden, density = (_hidden(evidence, rates) * self.density).sum(axis=1), self.density.sum()
        # A sentence in which more spans were found than usual also hides more, up to a limit.
        usual = tokens * (density - hidden)
        richness = (_per_sentence(evidence, probability) + _DENSITY_SPANS) / (usual + _DENSITY_SPANS)
        return np.array(
            [
                _per_sentence(evidence, ~kept * probability),
                tokens * np.minimum(hidden * richness, _MAX_UNSEEN),
                _per_sentence(evidence, kept * (1 - probability)),
                tokens * density,
            ]
        )


def _per_sentence(evidence: Evidence, values: Floats | Bools) -> Floats:
    return total_by(evidence.sentence, values, len(evidence.length))


def _hidden(evidence: Evidence, rates: Rates) -> Floats:
    return np.concatenate([_no_candidate_probability(block, rates) for block in evidence.blocks])


def _no_candidate_probability(block: Block, rates: Rates) -> Floats:
    """(sentences, bands): the probability that no judge marks a true span and no detector proposes it."""
    _, unmarked = unmarked_probability(block, rates.of(block.players).outcomes)
    probability: Floats = unmarked * np.where(block.has_detector, rates.unproposed, 1)[:, None]
    return probability


def _fit_weights(predictors: Floats, missing: Floats) -> Floats:
    """An additive Poisson regression on the trials, by EM. Each weight's prior is worth a few misses."""
    weights, prior = _PRIOR_WEIGHTS, _PRIOR_MISSES * TRIALS_PER_CHECK
    for _ in range(_STEPS):
        attributed = weights * (predictors @ (missing / np.maximum(weights @ predictors, 1e-9)))
        weights = (attributed + prior) / (predictors.sum(axis=1) + prior / _PRIOR_WEIGHTS)
    return weights
