"""The label of each true extent: a second Dawid-Skene model, with a prior from the cues."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from aggregation.arrays import Floats, Ints, normalised, total_by
from aggregation.span_model.context import Cue
from aggregation.span_model.cues import LABEL_CUES
from aggregation.span_model.evidence import Block, Names, split_by_block

# Below 1, because players make the same labelling mistakes, such as taking a team for its town.
_VOTE_WEIGHT = 0.7
_VOTER_PSEUDOCOUNT, _CUE_PRECISION = 10, 10.0
_ROUNDS = 5
_CHUNK = 1 << 13


def infer_labels(
    blocks: Sequence[Block], cues: list[Cue], truth: Floats, is_slip: Sequence[Floats], names: Names
) -> Floats:
    """(candidates, labels): each label's probability. `is_slip` holds each block's `Posterior.is_slip`."""
    labels, voters = len(names.labels), len(names.detectors) + len(names.players)
    if labels == 1:
        return np.ones((len(truth), 1))
    voter, candidate, vote = _all_votes(blocks)
    ballot = voter * labels + vote
    gold = np.concatenate([block.gold_label for block in blocks])[:, None]
    features = np.zeros((LABEL_CUES, len(truth), labels), dtype=np.float32)

    def e_step(confusions: Floats, prevalence: Floats, weights: Floats) -> Floats:
        log_confusions = np.log(confusions).transpose(1, 0, 2).reshape(labels, -1)  # (true label, ballot)
        evidence = np.array([total_by(candidate, row[ballot], len(truth)) for row in log_confusions]).T
        evidence += np.concatenate([*map(_from_slips, blocks, split_by_block(evidence, blocks), is_slip)])
        log_prior = np.log(prevalence) + np.tensordot(weights, features, 1)
        return np.asarray(softmax(log_prior + _VOTE_WEIGHT * evidence, axis=1))

    weights: Floats = np.zeros(LABEL_CUES)
    confusions: Floats = np.tile(0.85 * np.eye(labels) + 0.15 / labels, (voters, 1, 1))
    posterior = e_step(confusions, normalised(total_by(vote, None, labels) + 1), weights)
    for _ in range(_ROUNDS):
        expected = np.where(gold >= 0, gold == np.arange(labels), posterior) * truth[:, None]
        prevalence = normalised(expected.sum(axis=0) + 1)
        for feature, cue in zip(features, cues, strict=False):
            feature[:] = np.log1p(np.array([cue.sum_elsewhere(row) for row in expected.T]).T / prevalence)
        for _ in range(2):
            weights = weights + _newton_step(weights, features, expected, prevalence)
        posterior = e_step(_confusions(expected, candidate, ballot, voters), prevalence, weights)
    return posterior


def _all_votes(blocks: Sequence[Block]) -> Ints:
    """Concatenate the blocks' `label_votes`, with the candidates numbered across all blocks."""
    firsts = np.cumsum([0, *(len(block.sentence) for block in blocks[:-1])])
    return np.hstack([b.label_votes + np.array([[0], [n], [0]]) for b, n in zip(blocks, firsts, strict=True)])


def _confusions(expected: Floats, candidate: Ints, ballot: Ints, voters: int) -> Floats:
    """(voters, true label, vote): each voter's confusion matrix, shrunk toward that of all voters."""
    labels = expected.shape[1]
    flat = np.array([total_by(ballot, row[candidate], voters * labels) for row in expected.T])
    counts = flat.reshape(labels, voters, labels).transpose(1, 0, 2)
    return normalised(counts + _VOTER_PSEUDOCOUNT * normalised(counts.sum(axis=0) + 2 * np.eye(labels) + 0.2))


def _from_slips(block: Block, evidence: Floats, is_slip: Floats) -> Floats:
    """(candidates, labels): the label evidence that slips pass on to the spans they were aimed at."""
    graph = block.graph
    source, target = graph.mark_candidate[graph.link_mark], graph.slot_candidate[graph.link_slot]
    share = is_slip / block.votes[source]
    return np.array([total_by(target, share * row[source], len(evidence)) for row in evidence.T]).T


def _newton_step(weights: Floats, features: Floats, expected: Floats, prevalence: Floats) -> Floats:
    """One step for the cues' weights, in a softmax regression on the expected labels."""
    gradient, hessian = -_CUE_PRECISION * weights, _CUE_PRECISION * np.eye(len(weights))
    for first in range(0, len(expected), _CHUNK):
        x, target = features[:, first : first + _CHUNK].astype(np.float64), expected[first : first + _CHUNK]
        predicted = softmax(np.log(prevalence) + np.tensordot(weights, x, 1), axis=1)
        centred = (x - (x * predicted).sum(axis=2, keepdims=True)).reshape(len(weights), -1)
        gradient = gradient + centred @ target.ravel()
        hessian = hessian + (centred * (predicted * target.sum(axis=1, keepdims=True)).ravel()) @ centred.T
    step: Floats = np.linalg.solve(hessian, gradient)
    # Far from the optimum a full step overshoots.
    return step / max(1.0, float(np.abs(step).max()))
