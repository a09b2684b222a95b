"""The prior: what a candidate's cues and detector scores say about it, learned from the current posteriors.

Each value of a cue is scored by how often it was true in *other* sentences, so no candidate confirms itself.
A logistic regression weighs the cues and the detectors, so those that say the same thing share one weight.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from aggregation.arrays import Floats, total_by
from aggregation.span_model.boundaries import WIDTHS
from aggregation.span_model.evidence import Evidence
from aggregation.span_model.regression import Cases, logistic, weighted_sum
from aggregation.tables import Table

_PSEUDOCOUNT = 5
_PRECISION = 15.0
# Detector scores are clipped to this range. A span that a detector did not propose gets the lower bound.
_SCORE_RANGE = 0.03, 0.999


@dataclass(frozen=True)
class Context:
    """Its log odds are a proposed span's whole prior. For any other span, they shift its width's prior."""

    cues: list[Table]  # How many candidates with each value were true, and out of how many.
    base_rate: float
    weights: Floats  # One for each cue and each detector, and two intercepts.

    def features(self, evidence: Evidence) -> Floats:
        """(weights, candidates)."""
        counts = (cue.look_up(table) for cue, table in zip(evidence.cues, self.cues, strict=True))
        scores = [_score(hits, cases, self.base_rate) for hits, cases in counts]
        return np.array([*scores, *_fixed_features(evidence)], dtype=np.float32)

    def log_odds(self, features: Floats) -> Floats:
        return weighted_sum(self.weights, features, start=np.zeros(features.shape[1]))


class ContextLearner:
    """The context during EM. `log_odds` holds the present prior of the evidence's candidates."""

    def __init__(self, evidence: Evidence) -> None:
        self._cues, self._unproposed = evidence.cues, ~evidence.proposed
        self._width = evidence.joined("width_class")
        self._cases = evidence.is_informative[evidence.sentence] * 1.0
        self._cases_elsewhere = [cue.sum_elsewhere(self._cases) for cue in self._cues]
        fixed = _fixed_features(evidence)
        self._features = np.zeros((len(self._cues) + len(fixed), len(self._cases)), dtype=np.float32)
        self._features[len(self._cues) :] = fixed
        self._prior_mean = np.repeat([0.0, 1.0, 0.0], [len(self._cues), len(evidence.detectors), 2])
        self._weights: Floats = self._prior_mean
        self._true, self._base_rate = 0 * self._cases, 0.5
        self.log_odds = weighted_sum(self._weights, self._features, start=0 * self._cases)

    def m_step(self, truth: Floats) -> None:
        """Score each cue's values from the candidates' posteriors, and refit the regression."""
        cases, unproposed = self._cases, self._unproposed
        self._true = true = truth * cases
        self._base_rate = base_rate = float((true.sum() + 0.5) / (cases.sum() + 1))
        for row, cue in enumerate(self._cues):
            self._features[row] = _score(cue.sum_elsewhere(true), self._cases_elsewhere[row], base_rate)
        true_by_width = total_by(self._width, true * unproposed, WIDTHS) + base_rate
        rate_by_width = true_by_width / (total_by(self._width, cases * unproposed, WIDTHS) + 1)
        data = Cases(self._features, truth, logit(rate_by_width)[self._width] * unproposed, weight=cases)
        self._weights = logistic(data, self._prior_mean, _PRECISION, start=self._weights, steps=1)
        self.log_odds = weighted_sum(self._weights, self._features, start=0 * truth)

    def result(self) -> Context:
        return Context(
            [cue.table(self._true, self._cases) for cue in self._cues], self._base_rate, self._weights
        )


def _score(hits: Floats, cases: Floats, base_rate: float) -> Floats:
    """The log odds of the smoothed rate, less those of the base rate."""
    misses = np.maximum(cases - hits, 0)
    return np.log((1 + hits / (_PSEUDOCOUNT * base_rate)) / (1 + misses / (_PSEUDOCOUNT * (1 - base_rate))))


def _fixed_features(evidence: Evidence) -> Floats:
    """(detectors + 2, candidates): each detector's opinion, and the intercepts."""
    scores, proposed = evidence.joined("scores", axis=1), evidence.proposed
    # Averaged, so that at the start the detectors together count as one well-calibrated detector.
    share = proposed / np.maximum((~np.isnan(scores)).sum(axis=0), 1)
    return np.array([*share * np.nan_to_num(logit(np.clip(scores, *_SCORE_RANGE))), proposed, ~proposed])
