"""The input as arrays, in blocks that fit a processor's cache.

A *mark* is one span of a player's judgement, and a sentence's *judges* are the players who judged it.
A *candidate* is an extent, (start, end), that a player marked or a detector proposed.
A *slip* is a mark that was aimed at a true span but has the wrong boundaries.
A *link* joins a mark to an overlapping candidate, of which the mark may be a slip.
A *slot* groups the links from one judgement to one candidate.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from aggregation.arrays import Bools, Floats, Ints, compact, pairs_in_group, total_by
from aggregation.span_model.boundaries import BAND_OF_WIDTH, NO_PARSE, WIDTHS, slip_of, width_class
from aggregation.span_model.cues import CUES, read_cues
from spans import Sentence, Span

_MARKS_PER_BLOCK = 12_000


class Names(NamedTuple):
    """The integer code of each name in the whole input. Players are added as the blocks are built."""

    labels: dict[str, int]
    detectors: dict[str, int]
    players: dict[str, int]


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


class _Row(NamedTuple):
    """One sentence of a block, with its players and candidates numbered."""

    sentence: Sentence
    judgements: list[tuple[int, list[Span]]]  # A player's code and their marks.
    candidates: dict[tuple[int, int], int]  # Each extent's index in the block.
    gold: dict[tuple[int, int], int]  # Each gold extent's label code; empty unless the sentence is a check.


class _Overlaps(NamedTuple):
    """One entry for each pair of a mark and another candidate that overlaps it."""

    mark: Ints
    source: Ints  # The mark's own candidate.
    target: Ints  # The other candidate.
    slot_key: Ints  # judgement * candidates + target
    marked_both: Bools  # Whether the same judgement also holds the target.


class Block:
    """Some judged sentences as arrays. Sentences, players and candidates are indexed within the block."""

    def __init__(self, input_index: list[int], sentences: Sequence[Sentence], names: Names) -> None:
        rows = list(_rows(sentences, names))

        # One entry per sentence.
        self.input_index: Ints = np.array(input_index)
        self.length: Ints = np.array([len(sentence.tokens) for sentence in sentences])
        self.is_check: Bools = np.array([is_check(sentence) for sentence in sentences])
        self.has_detector: Bools = np.array([bool(sentence.detectors) for sentence in sentences])
        self.judges: Ints = np.array([len(row.judgements) for row in rows])
        # A single judgement cannot show who is right, so learning from it would only reinforce a bias.
        self.is_informative: Bools = self.is_check | (self.judges > 1)
        self.unmarked_gold = _unmarked_gold(rows)

        # One entry per judgement. `players` gives the code in `Names` of each of the block's players.
        codes = [player for row in rows for player, _ in row.judgements]
        self.players, judgement_player = np.unique(codes, return_inverse=True)
        self.judgement_player = compact(judgement_player)
        self.judgement_sentence = np.repeat(np.arange(len(rows), dtype=np.int32), self.judges)

        # One entry per candidate. `gold_label` is -1 unless the candidate is in a check sentence's gold.
        self.sentence: Ints
        self.sentence, self.start, self.end, self.gold_label = _candidate_columns(rows)
        self.head, self.cues = _heads_and_cues(rows)
        self.width_class = width_class(self.end - self.start).astype(np.uint8)
        self.scores = np.concatenate([_detector_scores(row, names) for row in rows])
        self.proposed: Bools = (self.scores > 0).sum(axis=1) > 0  # By a detector, at any score.
        mark_judgement, mark_candidate = _marks(rows)
        self.votes: Floats = total_by(mark_candidate, None, len(self.sentence))

        self.label_votes = _label_votes(rows, names)
        overlaps = self._find_overlaps(mark_judgement, mark_candidate)
        self.overlap_counts = self._count_overlaps(overlaps)
        self.graph = self._link_marks(mark_judgement, mark_candidate, overlaps)

    @property
    def support(self) -> Floats:
        """(candidates,): the share of the sentence's judges who marked each one."""
        return self.votes / self.judges[self.sentence]

    @property
    def band(self) -> Ints:
        return BAND_OF_WIDTH[self.width_class]

    def _find_overlaps(self, mark_judgement: Ints, mark_candidate: Ints) -> _Overlaps:
        start, end, candidates = self.start, self.end, len(self.sentence)
        mark, target = pairs_in_group(mark_candidate, self.sentence)
        source = mark_candidate[mark]
        overlap = (start[source] < end[target]) & (start[target] < end[source]) & (source != target)
        mark, source, target = mark[overlap], source[overlap], target[overlap]
        slot_key = mark_judgement[mark] * candidates + target
        marked_both = np.isin(slot_key, mark_judgement * candidates + mark_candidate)
        return _Overlaps(mark, source, target, slot_key, marked_both)

    def _count_overlaps(self, overlaps: _Overlaps) -> Floats:
        """(2, 2): for nested and for crossing pairs, how often one player marked both and how often two."""
        _, source, target, _, marked_both = overlaps
        left, right = self.start[source] - self.start[target], self.end[target] - self.end[source]
        by_one = marked_both * (self.judges[self.sentence[source]] - 1)  # Scaled to compare with `by_two`.
        by_two = self.votes[target] - marked_both
        nested, crossing = (left >= 0) & (right >= 0), (left > 0) & (right < 0)
        return np.array([[by_one[kind].sum(), by_two[kind].sum()] for kind in (nested, crossing)], float)

    def _link_marks(self, mark_judgement: Ints, mark_candidate: Ints, overlaps: _Overlaps) -> Graph:
        # A player who marked a span exactly did not also slip on it.
        mark, source, target, slot_key = (column[~overlaps.marked_both] for column in overlaps[:4])
        left, right = self.start[source] - self.start[target], self.end[target] - self.end[source]
        same_head = np.where(self.head[target] < 0, NO_PARSE, self.head[source] == self.head[target])
        slip, share = slip_of(left, right, same_head, (self.end - self.start)[target])
        slot_keys, link_slot = np.unique(slot_key, return_inverse=True)
        slot_judgement, slot_candidate = np.divmod(slot_keys, max(len(self.sentence), 1))
        return Graph(
            mark_player=self.judgement_player[mark_judgement],
            mark_candidate=compact(mark_candidate),
            link_mark=compact(mark),
            link_slot=compact(link_slot),
            link_slip=compact(slip),
            link_share=share.astype(np.float16),
            slot_player=self.judgement_player[slot_judgement],
            slot_candidate=compact(slot_candidate),
        )


def is_check(sentence: Sentence) -> bool:
    return sentence.role == "check" and sentence.gold is not None


def usable_judgements(sentence: Sentence) -> dict[str, list[Span]]:
    """Leave out any judgement with over two marks per token, which is more than nested spans can number."""
    most = 2 * len(sentence.tokens)
    return {name: marks for name, marks in sentence.annotations.items() if len(marks) <= most}


def build_blocks(sentences: Sequence[Sentence], names: Names) -> Iterator[Block]:
    """Divide the sentences that have a usable judgement into blocks."""
    indices: list[int] = []
    marks = 0
    for index, sentence in enumerate(sentences):
        if judgements := usable_judgements(sentence):
            indices.append(index)
            marks += sum(map(len, judgements.values())) + len(judgements)
        if indices and (marks >= _MARKS_PER_BLOCK or index == len(sentences) - 1):
            yield Block(indices, [sentences[i] for i in indices], names)
            indices, marks = [], 0


def split_by_block(values: Floats, blocks: Sequence[Block]) -> list[Floats]:
    """Split an array over all the blocks' candidates into one array per block."""
    return np.split(values, np.cumsum([len(block.sentence) for block in blocks])[:-1])


def _rows(sentences: Sequence[Sentence], names: Names) -> Iterator[_Row]:
    first = 0
    for sentence in sentences:
        # Sorted by content, so that neither the players' names nor their order can matter.
        named = sorted(usable_judgements(sentence).items(), key=lambda judgement: sorted(judgement[1]))
        judgements = [(names.players.setdefault(name, len(names.players)), marks) for name, marks in named]
        spans = chain(*(marks for _, marks in named), *sentence.detectors.values())
        extents = sorted({span[:2] for span in spans})
        known = sentence.gold if is_check(sentence) else None
        gold = {span[:2]: names.labels.get(span.label, 0) for span in known or ()}
        yield _Row(sentence, judgements, {extent: i for i, extent in enumerate(extents, first)}, gold)
        first += len(extents)


def _unmarked_gold(rows: list[_Row]) -> Floats:
    """(sentences, width classes): how many of a check sentence's gold spans are not candidates."""
    counts = np.zeros((len(rows), WIDTHS))
    for index, row in enumerate(rows):
        for start, end in row.gold.keys() - row.candidates.keys():
            counts[index, width_class(np.array(end - start))] += 1
    return counts


def _candidate_columns(rows: list[_Row]) -> Ints:
    """(4, candidates): sentence, start, end and gold label."""
    table = [(i, *each, row.gold.get(each, -1)) for i, row in enumerate(rows) for each in row.candidates]
    return np.array(table, dtype=np.int32).reshape(-1, 4).T.copy()


def _heads_and_cues(rows: list[_Row]) -> tuple[Ints, Ints]:
    """(candidates,) and (candidates, cues); see `read_cues`."""
    found = [each for row in rows for each in read_cues(row.sentence, row.candidates)]
    cues = np.array([hashes for _, hashes in found], dtype=np.int64).reshape(-1, CUES)
    return np.array([head for head, _ in found], dtype=np.int32), cues


def _detector_scores(row: _Row, names: Names) -> Floats:
    """(candidates, detectors): 0 if the extent was not proposed, NaN if the sentence was not seen."""
    scores = np.full((len(row.candidates), len(names.detectors)), np.nan)
    for name, found in row.sentence.detectors.items():
        best = {span[:2]: score for span, score in sorted(found.items(), key=lambda pair: pair[1])}
        scores[:, names.detectors[name]] = [best.get(extent, 0) for extent in row.candidates]
    return scores


def _marks(rows: list[_Row]) -> Ints:
    """(2, marks): judgement and candidate. A judgement's spans on one extent count as one mark."""
    marked = ({row.candidates[span[:2]] for span in marks} for row in rows for _, marks in row.judgements)
    table = [(judgement, candidate) for judgement, some in enumerate(marked) for candidate in sorted(some)]
    return np.array(table, dtype=np.int64).reshape(-1, 2).T


def _label_votes(rows: list[_Row], names: Names) -> Ints:
    """(3, votes): voter, candidate and label. The voters are the detectors and then the players."""
    votes = []
    for row in rows if len(names.labels) > 1 else ():
        voters = [(len(names.detectors) + player, marks) for player, marks in row.judgements]
        voters += [(names.detectors[name], list(found)) for name, found in row.sentence.detectors.items()]
        for voter, spans in voters:
            known = sorted(span for span in spans if span.label in names.labels)
            votes += [(voter, row.candidates[span[:2]], names.labels[span.label]) for span in known]
    return np.array(votes, dtype=np.int32).reshape(-1, 3).T
