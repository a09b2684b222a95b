"""The label of each true extent: a second Dawid-Skene model, with a prior from the cues."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from aggregation.arrays import Bools, Floats, total_by
from aggregation.span_model.ballots import Ballots
from aggregation.span_model.cues import LABEL_CUES
from aggregation.span_model.evidence import Evidence
from aggregation.span_model.regression import weighted_sum
from aggregation.tables import Table

# Below 1, because players make the same labelling mistakes, such as taking a team for its town.
_VOTE_WEIGHT = 0.7
# Before any data, a vote is right this often, and that prior is worth this many votes.
_PRIOR_ACCURACY, _POOL_PSEUDOCOUNT = 0.85, 3
_VOTER_PSEUDOCOUNT, _CUE_PRECISION = 10, 10.0
_ROUNDS = 5
_FEWEST_VOTES = 1
# A candidate may get one of this many most used labels without a vote for it.
_COMMON = 4


def common_labels(evidence: Evidence) -> list[str]:
    """The labels that players used most."""
    uses: Counter[str] = Counter()
    for votes in (block.label_votes for block in evidence.blocks):
        uses.update(votes.labels[: (votes.mark >= 0).sum()])
    return sorted(uses, key=lambda label: (-uses[label], label))[:_COMMON]


@dataclass(frozen=True)
class Labels:
    common: list[str]
    prevalence: list[Table]  # One table, or none if the task has a single label.
    confusions: list[Table]  # See `Ballots.confusions`.
    cues: list[Table]
    weights: Floats  # (cues,)

    @classmethod
    def fit(cls, ballots: Ballots, evidence: Evidence, truth: Floats, common: list[str]) -> "Labels":
        model = cls(common, [], [], [], np.zeros(LABEL_CUES))
        if not ballots.has_choice:
            return model
        is_gold = evidence.is_gold[ballots.candidate]
        gold_label = evidence.joined("gold_label")[ballots.candidate]
        is_right = gold_label == np.array(ballots.names, dtype=object)[ballots.label]
        teaches = (
            ballots.is_exact & evidence.is_informative[evidence.sentence[ballots.candidate[ballots.option]]]
        )
        posterior = model._posterior(ballots, np.zeros((LABEL_CUES, len(is_gold))))
        for _ in range(_ROUNDS):
            expected = np.where(is_gold, is_right, posterior) * truth[ballots.candidate]
            cast = total_by(ballots.kind, expected[ballots.option] * teaches, len(ballots.agrees))
            confusions = [groups.table(cast) for groups in ballots.confusions]
            model = replace(model, prevalence=[ballots.labels.table(expected)], confusions=confusions)
            prevalence = model._prevalence(ballots)
            features = np.log1p([cue.sum_elsewhere(expected) / prevalence for cue in ballots.cues])
            step = _newton_step(ballots, model.weights, features, expected, prevalence)
            model = replace(model, weights=model.weights + step)
            posterior = model._posterior(ballots, features)
        return replace(model, cues=[cue.table(expected) for cue in ballots.cues])

    def predict(self, ballots: Ballots) -> tuple[NDArray[np.object_], Floats]:
        """(candidates,): the likeliest label, and its probability."""
        posterior: Floats = np.ones(len(ballots.label))
        eligible = posterior
        if ballots.has_choice:
            features = np.zeros((LABEL_CUES, len(posterior)))
            for row, table in enumerate(self.cues):
                features[row] = np.log1p(ballots.cues[row].look_up(table)[0] / self._prevalence(ballots))
            posterior, eligible = self._posterior(ballots, features), self._is_eligible(ballots) * 1.0
        best = np.lexsort([-posterior.round(6), -eligible, ballots.candidate])[ballots.first]
        return np.array(ballots.names, dtype=object)[ballots.label[best]], posterior[best]

    def _is_eligible(self, ballots: Ballots) -> Bools:
        """(options,). The cues may overrule every vote on a mark only if a voter's record is known."""
        record = (
            ballots.confusions[1].look_up(self.confusions[1]) if self.confusions else 0.0 * ballots.agrees
        )
        is_known = total_by(ballots.option, (record >= _FEWEST_VOTES)[ballots.kind], len(ballots.label)) > 0
        return ballots.is_voted | ballots.is_unmarked | is_known

    def _prevalence(self, ballots: Ballots) -> Floats:
        """(options,): the share of true spans that have the label."""
        if not self.prevalence:
            return np.ones(len(ballots.label))
        (table,) = self.prevalence
        return (ballots.labels.look_up(table) + 1) / (float(table.sums.sum()) + len(table.keys))

    def _posterior(self, ballots: Ballots, features: Floats) -> Floats:
        """(options,). A voter's confusions are shrunk toward those of all voters."""
        counts = [
            groups.look_up(table) for groups, table in zip(ballots.confusions, self.confusions, strict=False)
        ]
        own_cell, own_row, cell, row = counts or [np.zeros(1)] * 4
        prior = np.where(ballots.agrees, _PRIOR_ACCURACY, (1 - _PRIOR_ACCURACY) / (_COMMON - 1))
        pool = (cell + _POOL_PSEUDOCOUNT * prior) / (row + _POOL_PSEUDOCOUNT)
        confusion = (own_cell + _VOTER_PSEUDOCOUNT * pool) / (own_row + _VOTER_PSEUDOCOUNT)
        votes = total_by(ballots.option, np.log(confusion)[ballots.kind] * ballots.weight, len(ballots.label))
        cues = weighted_sum(self.weights, features, start=np.log(self._prevalence(ballots)))
        return _softmax(ballots, cues + _VOTE_WEIGHT * votes)


def _softmax(ballots: Ballots, scores: Floats) -> Floats:
    odds = np.exp(scores - np.maximum.reduceat(scores, ballots.first)[ballots.candidate])
    shares: Floats = odds / ballots.total(odds)
    return shares


def _newton_step(
    ballots: Ballots, weights: Floats, features: Floats, expected: Floats, prevalence: Floats
) -> Floats:
    """One step for the cues' weights, in a softmax regression on the expected labels."""
    predicted = _softmax(ballots, np.log(prevalence) + weights @ features)
    truth = np.add.reduceat(expected, ballots.first)  # (candidates,)
    means = np.add.reduceat(features * predicted, ballots.first, axis=1)  # (cues, candidates)
    gradient = features @ expected - means @ truth - _CUE_PRECISION * weights
    hessian = (features * (predicted * truth[ballots.candidate])) @ features.T - (means * truth) @ means.T
    step: Floats = np.linalg.solve(hessian + _CUE_PRECISION * np.eye(len(weights)), gradient)
    # Far from the optimum a full step overshoots.
    return step / max(1.0, float(np.abs(step).max()))
