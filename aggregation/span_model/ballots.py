"""The labels that each candidate might have, and the votes on them."""

import numpy as np

from aggregation.arrays import Bools, Floats, Ints, distinct, is_among, pairs_in_group, total_by, widened
from aggregation.span_model.beliefs import Beliefs
from aggregation.span_model.block import Block
from aggregation.span_model.cues import LABEL_CUES
from aggregation.span_model.evidence import Evidence
from aggregation.tables import Cue, Groups, joined, keys_of

# A mark that is less likely than this to be a slip on a candidate has no say in the candidate's label.
_MIN_SLIP = 0.05


class Ballots:
    """An *option* is a label that a candidate might have: one that got a vote there, or a common one.

    A *ballot* pairs an option with a vote on its candidate. So the work does not grow with the task's labels.
    """

    def __init__(self, evidence: Evidence, beliefs: Beliefs, common: list[str]) -> None:
        votes, first = [], 0
        used = {label for block in evidence.blocks for label in block.label_votes.labels}
        self.names = sorted(used.union(common) or {""})
        code = {name: index for index, name in enumerate(self.names)}
        for block, is_slip in zip(evidence.blocks, beliefs.is_slip, strict=True):
            candidate, *rest = _votes(block, is_slip, evidence, code)
            votes.append((first + candidate, *rest))
            first += len(block.sentence)
        candidate, voter, vote, weight, is_exact = map(np.concatenate, zip(*votes, strict=True))

        # One entry per option, in order of candidate.
        always = np.arange(first)[:, None] * len(code) + [code[name] for name in common or self.names[:1]]
        options = distinct(np.concatenate([candidate * len(code) + vote, always.ravel()]))
        self.candidate, self.label = np.divmod(options, len(code))
        self.first: Ints = np.searchsorted(self.candidate, np.arange(first))  # (candidates,)
        self.has_choice = len(code) > 1
        if not self.has_choice:
            return
        self.is_voted: Bools = is_among(options, np.sort(candidate * len(code) + vote))
        self.is_unmarked: Bools = (evidence.support == 0)[self.candidate]
        keys = keys_of(self.names)
        self.labels, fold = Groups(keys[self.label]), evidence.fold[self.candidate]
        values = evidence.joined("cues", axis=1)[:LABEL_CUES]
        self.cues = [Cue(joined(keys[self.label], row[self.candidate]), fold) for row in values]

        # One entry per ballot. Ballots with the same voter, option and vote are of one kind.
        cast, self.option = pairs_in_group(candidate, self.candidate, first)
        self.weight: Floats = weight[cast]
        self.is_exact: Bools = is_exact[cast]
        voters, voter = np.unique(voter, return_inverse=True)
        shape = len(voters), len(code), len(code)
        kinds = np.ravel_multi_index((voter[cast], self.label[self.option], vote[cast]), shape)
        kinds, self.kind = np.unique(kinds, return_inverse=True)

        # One entry per kind of ballot, grouped for the cells and rows of a voter's confusions and everyone's.
        voter, true, vote = np.unravel_index(kinds, shape)
        self.agrees: Bools = true == vote
        own = joined(voters[voter], keys[true])
        cells_and_rows = joined(own, keys[vote]), own, joined(keys[true], keys[vote]), keys[true]
        self.confusions = [Groups(each) for each in cells_and_rows]

    def total(self, values: Floats) -> Floats:
        """(options,): the sum over all the options of the same candidate."""
        return total_by(self.candidate, values, 0)[self.candidate]


def _votes(
    block: Block, is_slip: Floats, evidence: Evidence, code: dict[str, int]
) -> tuple[Ints, Ints, Ints, Floats, Bools]:
    """Each vote's candidate, voter's key, label and weight, and whether it is exact rather than a slip."""
    candidate, mark, voter, labels = block.label_votes
    label = np.fromiter(map(code.__getitem__, labels), dtype=int)
    voters = np.concatenate([keys_of(block.players), ~keys_of(evidence.detectors)])
    # A detector without labels has no opinion on them.
    exact = np.flatnonzero((mark >= 0) | (label != code.get("")))
    graph, likely = block.graph, np.flatnonzero(is_slip > _MIN_SLIP)
    slipped, link = pairs_in_group(mark[mark >= 0], widened(graph.link_mark[likely]), len(graph.mark_player))
    target = widened(graph.slot_candidate[graph.link_slot[likely[link]]])
    row = np.concatenate([exact, slipped])
    weight = np.concatenate([np.ones(len(exact)), is_slip[likely[link]]])
    is_exact = np.arange(len(row)) < len(exact)
    return np.concatenate([candidate[exact], target]), voters[voter[row]], label[row], weight, is_exact
