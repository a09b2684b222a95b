"""Judged sentences as arrays, in blocks that fit a processor's cache.

A *mark* is one span of a player's judgement, and a sentence's *judges* are the players who judged it.
A *candidate* is an extent, (start, end), that a player marked or a detector proposed.
A *slip* is a mark that was aimed at a true span but has the wrong boundaries.
A *link* joins a mark to a nearby overlapping candidate, of which the mark may be a slip.
A *slot* groups the links from one judgement to one candidate.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse

from aggregation.arrays import Bools, Floats, Ints, compact, is_among, numbered, pairs_in_group, total_by
from aggregation.rows import Rows
from aggregation.span_model.boundaries import BAND_OF_WIDTH, NO_PARSE, WIDTHS, slip_of, width_class
from aggregation.span_model.cues import read_text, read_trees
from aggregation.text import Text
from spans import Sentence

# A mark is linked to at most this many candidates on each side, by start and again by end. So the work grows
# with the number of marks, however deeply they nest.
_NEIGHBOURS = 4


class Graph(NamedTuple):
    """Which candidates could explain each mark. The indices are stored `compact`."""

    mark_player: Ints  # (marks,)
    mark_candidate: Ints  # (marks,): the candidate with exactly the mark's extent
    link_mark: Ints  # (links,)
    link_slot: Ints  # (links,)
    link_slip: Ints  # (links,): the slip class; see `slip_of`
    link_share: Floats  # (links,): the mark's probability within that class
    slot_player: Ints  # (slots,)
    slot_candidate: Ints  # (slots,)


class LabelVotes(NamedTuple):
    """One row for each span of a player or a detector."""

    candidate: Ints
    mark: Ints  # -1 for a detector's span
    voter: Ints  # An index into the block's players, followed by the detectors.
    labels: list[str]


class Block:
    """Some judged sentences as arrays. Sentences, players and candidates are indexed within the block."""

    def __init__(self, sentences: Sequence[Sentence], detectors: Sequence[str]) -> None:
        # One entry per sentence.
        text, every = Text(sentences), np.arange(len(sentences))
        self.length, self.fold = text.length, text.fold
        self.is_check: Bools = np.array([sentence.is_check for sentence in sentences], dtype=bool)
        self.judges: Ints = np.array([len(sentence.annotations) for sentence in sentences], dtype=int)
        # A single judgement cannot show who is right, so learning from it would only reinforce a bias.
        self.is_informative: Bools = self.is_check | (self.judges > 1)
        seen = np.array([[name in each.detectors for each in sentences] for name in detectors], dtype=bool)
        self.seen = seen = seen.reshape(len(detectors), len(sentences))
        self.has_detector: Bools = np.asarray(seen.any(axis=0))

        # One entry per judgement.
        self.players, self.judgement_player = numbered(
            [name for each in sentences for name in each.annotations]
        )
        judgement_sentence = np.repeat(every, self.judges)
        entries = np.ones(len(judgement_sentence)), (judgement_sentence, self.judgement_player)
        self.judged = sparse.csr_array(entries, shape=(len(sentences), len(self.players)))

        size = int(self.length.max(initial=0)) + 1
        judgements = [marks for each in sentences for marks in each.annotations.values()]
        detections = [each.detectors.get(name, {}) for name in detectors for each in sentences]
        marked = Rows.of(judgements, judgement_sentence, size)
        found = Rows.of(detections, np.tile(every, len(detectors)), size)
        gold = Rows.of([each.gold or () if each.is_check else () for each in sentences], every, size)

        # One entry per candidate, in order of sentence, start and end.
        extents, candidate = np.unique(np.concatenate([marked.extent, found.extent]), return_inverse=True)
        marked_candidate, found_candidate = np.split(candidate, [len(marked.extent)])
        self.sentence: Ints = extents // size**2
        self.start: Ints = extents // size % size
        self.end: Ints = extents % size
        self.width_class = width_class(self.end - self.start)
        self.band: Ints = BAND_OF_WIDTH[self.width_class]
        self.head, tree_cues = read_trees(sentences, self.sentence, self.start, self.end)
        self.cues: Ints = np.concatenate([read_text(text, self.sentence, self.start, self.end), tree_cues])
        # (detectors, candidates): 0 if the extent was not proposed, NaN if the sentence was not seen.
        self.scores: Floats = np.where(seen[:, self.sentence], 0.0, np.nan)
        detector, scores = (
            found.answer // max(len(every), 1),
            [*chain(*(some.values() for some in detections))],
        )
        np.maximum.at(self.scores, (detector, found_candidate), scores)
        self.proposed: Bools = np.asarray((self.scores > 0).any(axis=0))  # By a detector, at any score.
        self._read_gold(gold, extents, size)

        # A judgement's spans on one extent count as one mark.
        marks, mark = np.unique(marked.answer * len(extents) + marked_candidate, return_inverse=True)
        self.votes: Floats = total_by(marks % max(len(extents), 1), None, len(extents))
        self.support: Floats = self.votes / self.judges[self.sentence]  # The share of judges who marked it.
        self.label_votes = LabelVotes(
            candidate,
            mark=np.concatenate([mark, np.full(len(detector), -1)]),
            voter=np.concatenate([self.judgement_player[marked.answer], len(self.players) + detector]),
            labels=marked.labels + found.labels,
        )
        self.neighbours = self._find_neighbours()
        self.graph, self.overlap_counts = self._link(marks)

    def _read_gold(self, gold: Rows, extents: Ints, size: int) -> None:
        is_candidate = is_among(gold.extent, extents)
        found = np.searchsorted(extents, gold.extent[is_candidate])
        self.is_gold: Bools = total_by(found, None, len(extents)) > 0
        self.gold_label = np.full(len(extents), "", dtype=object)
        self.gold_label[found] = np.array(gold.labels, dtype=object)[is_candidate]
        # (sentences, width classes): how many of a check sentence's gold spans are not candidates.
        missed = np.unique(gold.extent[~is_candidate])
        cell = missed // size**2 * WIDTHS + width_class(missed % size - missed // size % size)
        self.unmarked_gold = total_by(cell, None, len(self.length) * WIDTHS).reshape(-1, WIDTHS)

    def _find_neighbours(self) -> Ints:
        """(2, pairs): overlapping candidates that are close in the order of starts or of ends, both ways."""
        by_end, pairs = np.lexsort([self.start, self.end, self.sentence]), []
        for step in range(1, _NEIGHBOURS + 1):
            first = np.arange(len(by_end) - step)
            close_ends = np.array([by_end[first], by_end[first + step]])
            is_new = np.abs(close_ends[0] - close_ends[1]) > _NEIGHBOURS
            pairs += [np.array([first, first + step]), close_ends[:, is_new]]
        one, other = both = np.hstack(pairs)
        overlap = (self.start[one] < self.end[other]) & (self.start[other] < self.end[one])
        both = both[:, overlap & (self.sentence[one] == self.sentence[other])]
        both = np.hstack([both, both[::-1]])
        return both[:, np.argsort(both[0], kind="stable")]

    def _link(self, marks: Ints) -> tuple[Graph, Floats]:
        """`marks` holds judgement * candidates + candidate, sorted."""
        candidates, (source, target) = max(len(self.start), 1), self.neighbours
        mark_judgement, mark_candidate = np.divmod(marks, candidates)
        left, right = self.start[source] - self.start[target], self.end[target] - self.end[source]
        same_head = np.where(self.head[target] < 0, NO_PARSE, self.head[source] == self.head[target])
        slip, share = slip_of(left, right, same_head, (self.end - self.start)[target])

        mark, pair = pairs_in_group(mark_candidate, source, candidates)
        slot_key = mark_judgement[mark] * candidates + target[pair]
        marked_both = is_among(slot_key, marks)
        # For nested and for crossing pairs: how often one player marked both, and how often two players did.
        by_one = total_by(pair, marked_both, len(source))
        by_two = self.votes[source] * self.votes[target] - by_one
        by_one *= self.judges[self.sentence[source]] - 1  # Scaled to compare with `by_two`.
        kinds = np.array([(left >= 0) & (right >= 0), (left > 0) & (right < 0)])
        overlap_counts = kinds @ np.array([by_one, by_two]).T

        # A player who marked a span exactly did not also slip on it.
        mark, pair = mark[~marked_both], pair[~marked_both]
        slot_keys, link_slot = np.unique(slot_key[~marked_both], return_inverse=True)
        slot_judgement, slot_candidate = np.divmod(slot_keys, candidates)
        graph = Graph(
            mark_player=compact(self.judgement_player[mark_judgement]),
            mark_candidate=compact(mark_candidate),
            link_mark=compact(mark),
            link_slot=compact(link_slot),
            link_slip=compact(slip[pair]),
            link_share=share[pair].astype(np.float32),
            slot_player=compact(self.judgement_player[slot_judgement]),
            slot_candidate=compact(slot_candidate),
        )
        return graph, overlap_counts
