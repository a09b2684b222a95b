"""The statistical model of a crowd: its parts, and the order in which they are fitted and applied."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aggregation.arrays import Floats
from aggregation.span_model.ballots import Ballots
from aggregation.span_model.beliefs import Beliefs, infer, learn
from aggregation.span_model.context import Context
from aggregation.span_model.decision import Decision, Rule
from aggregation.span_model.doubt import Doubt
from aggregation.span_model.evidence import Evidence
from aggregation.span_model.labels import Labels, common_labels
from aggregation.span_model.rates import Rates
from aggregation.span_model.reweighing import fit_reweighing, reweighed
from aggregation.span_model.trials import trials_of
from spans import Span
from spans.overlap import Overlap
from spans.span import ScoredSpans

_DIGITS = 4

Answer = tuple[ScoredSpans, float]  # A sentence's kept spans, and its doubt.


class _Reading(NamedTuple):
    """What the model makes of some evidence before the checks correct it."""

    evidence: Evidence
    beliefs: Beliefs
    label: NDArray[np.object_]
    certainty: Floats

    @classmethod
    def of(cls, evidence: Evidence, rates: Rates, context: Context, labels: Labels) -> "_Reading":
        beliefs = infer(evidence, rates, context)
        return cls(evidence, beliefs, *labels.predict(Ballots(evidence, beliefs, labels.common)))

    def decide(self, rule: Rule, reweighing: Floats) -> Decision:
        odds = reweighed(self.evidence, self.beliefs, reweighing)
        return rule.decide(self.evidence, odds, self.label, self.certainty)


@dataclass(frozen=True)
class CrowdModel:
    rates: Rates
    context: Context
    labels: Labels
    rule: Rule
    reweighing: Floats  # Like `calibration`, it is empty without checks.
    calibration: Floats
    doubt: Doubt

    @classmethod
    def fit(cls, evidence: Evidence, overlap: Overlap | None) -> tuple["CrowdModel", list[Answer]]:
        """Also returns what `predict` would for the same evidence, as that is then nearly free."""
        rates, context = learn(evidence)
        beliefs, common = infer(evidence, rates, context), common_labels(evidence)
        ballots = Ballots(evidence, beliefs, common)
        labels, rule = (
            Labels.fit(ballots, evidence, beliefs.truth, common),
            Rule.fit(evidence, rates, overlap),
        )

        trials = _Reading.of(trials_of(evidence, rates), rates, context, labels)
        reweighing = fit_reweighing(trials.evidence, trials.beliefs)
        tried = trials.decide(rule, reweighing)
        calibration = tried.fit_calibration(trials.evidence)

        decision = _Reading(evidence, beliefs, *labels.predict(ballots)).decide(rule, reweighing)
        doubt = Doubt.fit(evidence, decision.calibrated(calibration), rates)
        doubt = doubt.adjusted(trials.evidence, tried.calibrated(calibration), rates)
        model = cls(rates, context, labels, rule, reweighing, calibration, doubt)
        return model, model._answers(evidence, decision)

    def predict(self, evidence: Evidence) -> list[Answer]:
        reading = _Reading.of(evidence, self.rates, self.context, self.labels)
        return self._answers(evidence, reading.decide(self.rule, self.reweighing))

    def _answers(self, evidence: Evidence, decision: Decision) -> list[Answer]:
        calibrated = decision.calibrated(self.calibration)
        doubt = self.doubt.predict(evidence, calibrated, self.rates).round(_DIGITS)
        score = (calibrated if len(self.calibration) else decision).probability.round(_DIGITS)
        spans: list[ScoredSpans] = [{} for _ in evidence.sentences]
        columns = (evidence.sentence, evidence.start, evidence.end, decision.label, score)
        for index, start, end, label, p in zip(
            *(each[decision.kept].tolist() for each in columns), strict=True
        ):
            spans[index][Span(start, end, label)] = p
        return list(zip(spans, doubt.tolist(), strict=True))
