"""Given that an extent is true, which label it has: Dawid-Skene again, with a prior from the same cues."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from aggregation.arrays import Floats, normalised, total_by
from aggregation.span_model.context import Cue
from aggregation.span_model.cues import LABEL_CUES
from aggregation.span_model.evidence import Block

# Players share their mistakes of label too, such as taking a team for its town.
_VOTE_WEIGHT = 0.7
_VOTER_CASES, _CUE_PRECISION = 10, 10.0
_ROUNDS = 6
_CHUNK = 1 << 13


def infer_labels(
    blocks: Sequence[Block], cues: list[Cue], truth: Floats, slips: Sequence[Floats], labels: int, voters: int
) -> Floats:
    """(candidates, labels). `slips` holds each block's chance that a link is a slip on its candidate."""
    if labels == 1:
        return np.ones((len(truth), 1))
    firsts = np.cumsum([0, *(len(block.sentence) for block in blocks)])
    voter, candidate, vote = np.concatenate(
        [
            block.label_votes + np.array([[0], [first], [0]])
            for block, first in zip(blocks, firsts, strict=False)
        ],
        axis=1,
    )
    gold = np.concatenate([block.gold_label for block in blocks])
    ballot = voter * labels + vote
    confusions: Floats = np.tile(
        0.85 * np.eye(labels) + 0.15 / labels, (voters, 1, 1)
    )  # (voters, true, vote)
    usual = normalised(total_by(vote, None, labels) + 1)
    hints = np.zeros((LABEL_CUES, len(truth), labels), dtype=np.float32)
    weights: Floats = np.zeros(LABEL_CUES)

    for remaining in reversed(range(_ROUNDS)):
        log_confusions = np.log(confusions).transpose(1, 0, 2).reshape(labels, -1)
        heard = np.array([total_by(candidate, row[ballot], len(truth)) for row in log_confusions]).T
        heard += np.concatenate(
            [
                _through_slips(block, heard[first:], explained)
                for block, first, explained in zip(blocks, firsts, slips, strict=False)
            ]
        )
        posterior: Floats = softmax(
            np.log(usual) + np.tensordot(weights, hints, 1) + _VOTE_WEIGHT * heard, axis=1
        )
        if not remaining:
            break
        known = np.where(gold[:, None] >= 0, gold[:, None] == np.arange(labels), posterior) * truth[:, None]

        counts = np.array([total_by(ballot, column[candidate], voters * labels) for column in known.T])
        counts = counts.reshape(labels, voters, labels).transpose(1, 0, 2)
        confusions = normalised(
            counts + _VOTER_CASES * normalised(counts.sum(axis=0) + 2 * np.eye(labels) + 0.2)
        )
        usual = normalised(known.sum(axis=0) + 1)
        for hint, cue in zip(hints, cues, strict=False):
            hint[:] = np.log1p(np.array([cue.elsewhere(column) for column in known.T]).T / usual)
        for _ in range(2):
            weights = weights + _newton_step(weights, hints, known, usual)
    return posterior


def _through_slips(block: Block, heard: Floats, explained: Floats) -> Floats:
    """A slip carries its label to the span that was meant."""
    candidates, source = len(block.sentence), block.marked[block.link_mark]
    target, share = block.slot_candidate[block.link_slot], explained / block.votes[source]
    return np.array(
        [total_by(target, share * column[source], candidates) for column in heard[:candidates].T]
    ).T


def _newton_step(weights: Floats, hints: Floats, known: Floats, usual: Floats) -> Floats:
    gradient, hessian = -_CUE_PRECISION * weights, _CUE_PRECISION * np.eye(len(weights))
    for first in range(0, len(known), _CHUNK):
        some, target = hints[:, first : first + _CHUNK].astype(np.float64), known[first : first + _CHUNK]
        predicted = softmax(np.log(usual) + np.tensordot(weights, some, 1), axis=1)
        centred = (some - (some * predicted).sum(axis=2, keepdims=True)).reshape(len(weights), -1)
        gradient = gradient + centred @ target.ravel()
        hessian = hessian + (centred * (predicted * target.sum(axis=1, keepdims=True)).ravel()) @ centred.T
    step: Floats = np.linalg.solve(hessian, gradient)
    # Far from the optimum a full step overshoots.
    return step / max(1.0, float(np.abs(step).max()))
