"""The input as arrays, in blocks that fit a processor's cache.

A *candidate* is an extent that someone marked or a detector proposed. A *link* joins a mark to another
candidate that overlaps it, of which the mark may be a slip. A *slot* is one judgement's links to
one candidate.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from aggregation.arrays import Bools, Floats, Ints, compact, total_by, unroll
from aggregation.span_model import boundaries
from aggregation.span_model.cues import TEXT_CUES, TREE_CUES, CueReader
from spans import Sentence, Span

_MARKS_A_BLOCK = 12_000


@dataclass
class Names:
    """Codes for the names in the whole input."""

    labels: dict[str, int]
    detectors: dict[str, int]
    players: dict[str, int] = field(default_factory=dict)


@dataclass
class Block:
    sentences: list[int]  # Places in the input.
    length: Ints  # (sentences,), in tokens
    is_check: Bools  # (sentences,)
    has_detector: Bools  # (sentences,)
    judges: Ints  # (sentences,)

    players: Ints  # Those who judged here. Below, a player is a place in this list.
    judge: Ints  # (judgements,), the player
    judged: Ints  # (judgements,), the sentence

    sentence: Ints  # (candidates,)
    start: Ints
    end: Ints
    head: Ints  # The highest token; -1 without a parse.
    width: Ints  # The class.
    votes: Floats
    proposed: Bools  # By a detector, at any score.
    gold_label: Ints  # On a check sentence, -1 unless it is a gold extent.
    scores: Floats  # (candidates, detectors); NaN where the detector did not see the sentence
    cues: Ints  # (candidates, cues); handed on to the prior, and then emptied

    marker: Ints  # (marks,), the player
    marked: Ints  # (marks,), the candidate
    label_votes: Ints  # (3, votes): voter, candidate and label. Detectors come before players.

    link_mark: Ints  # (links,)
    link_slot: Ints
    link_slip: Ints
    link_share: Floats
    slot_player: Ints  # (slots,)
    slot_candidate: Ints

    unmarked_gold: Floats  # (sentences, widths): gold of check sentences that is no candidate
    # (2, 2): for nested and then crossing pairs of candidates, how often one player marked both, and how
    # often two different players did.
    overlapping_pairs: Floats

    @property
    def teaches(self) -> Bools:
        """(sentences,). A lone judgement cannot show who is right; learning from it only feeds a bias."""
        return self.is_check | (self.judges > 1)


def usable(sentence: Sentence) -> dict[str, list[Span]]:
    """Nested spans number fewer than twice the tokens. A judgement with more than that says nothing."""
    return {
        name: marks for name, marks in sentence.annotations.items() if len(marks) <= 2 * len(sentence.tokens)
    }


def blocks(sentences: Sequence[Sentence], names: Names) -> Iterator[Block]:
    """The sentences that have a usable judgement."""
    places: list[int] = []
    marks = 0
    for place, sentence in enumerate(sentences):
        if judgements := usable(sentence):
            places.append(place)
            marks += sum(map(len, judgements.values())) + len(judgements)
        if places and (marks >= _MARKS_A_BLOCK or place == len(sentences) - 1):
            yield _block(places, [sentences[index] for index in places], names)
            places, marks = [], 0


def _block(places: list[int], sentences: list[Sentence], names: Names) -> Block:
    judgements: list[tuple[int, int]] = []
    candidates: list[tuple[int, int, int, int, int]] = []
    cues: list[list[int]] = []
    marks: list[tuple[int, int]] = []
    label_votes: list[tuple[int, int, int]] = []
    scores: list[Floats] = []
    is_check = [sentence.role == "check" and sentence.gold is not None for sentence in sentences]
    unmarked_gold = np.zeros((len(sentences), boundaries.WIDTHS))

    for row, sentence in enumerate(sentences):
        # Sorted by content, so that neither the players' names nor their order can matter.
        answers = sorted(usable(sentence).items(), key=lambda answer: sorted(answer[1]))
        proposed = [span for found in sentence.detectors.values() for span in found]
        extents = sorted(
            {span[:2] for _, spans in answers for span in spans} | {span[:2] for span in proposed}
        )
        number = {extent: len(candidates) + index for index, extent in enumerate(extents)}
        gold = {span[:2]: span.label for span in sentence.gold or ()} if is_check[row] else {}
        for extent in gold.keys() - number.keys():
            unmarked_gold[row, boundaries.width_class(np.array(extent[1] - extent[0]))] += 1

        scores.append(_scores(sentence, extents, names))
        reader = CueReader(sentence)
        for extent in extents:
            top, hashes = reader.read(*extent)
            candidates.append(
                (row, *extent, top, names.labels.get(gold[extent], 0) if extent in gold else -1)
            )
            cues.append(hashes)
        for name, spans in answers:
            player = names.players.setdefault(name, len(names.players))
            marks += ((len(judgements), code) for code in sorted({number[span[:2]] for span in spans}))
            judgements.append((player, row))
            if len(names.labels) > 1:
                label_votes += _label_votes(len(names.detectors) + player, spans, number, names)
        if len(names.labels) > 1:
            for name, found in sentence.detectors.items():
                label_votes += _label_votes(names.detectors[name], list(found), number, names)

    named, judged = np.array(judgements, dtype=np.int32).T
    players, judge = np.unique(named, return_inverse=True)
    owner, start, end, head, gold_label = np.array(candidates, dtype=np.int32).reshape(-1, 5).T.copy()
    judgement, marked = np.array(marks, dtype=np.int64).reshape(-1, 2).T
    votes = total_by(marked, None, len(owner))

    # Every mark against every candidate of its sentence; then only those that overlap are kept.
    per_sentence = np.bincount(owner, minlength=len(sentences))
    link_mark, step = unroll(per_sentence[owner[marked]])
    source = marked[link_mark]
    target = (np.cumsum(per_sentence) - per_sentence)[owner[source]] + step
    overlap = (start[source] < end[target]) & (start[target] < end[source]) & (source != target)
    link_mark, source, target = link_mark[overlap], source[overlap], target[overlap]
    left, right = start[source] - start[target], end[target] - end[source]
    slot_key = judgement[link_mark] * len(owner) + target
    marked_too = np.isin(slot_key, judgement * len(owner) + marked)

    inner = (left >= 0) & (right >= 0)
    judges = np.bincount(judged)
    others = judges[owner[source]] - 1
    overlapping_pairs = np.array(
        [
            [(marked_too * others)[related].sum(), (votes[target] - marked_too)[related].sum()]
            for related in (inner, (left > 0) & (right < 0))
        ],
        dtype=float,
    )

    # A player who marked a span exactly did not also slip on it.
    link_mark, source, target, left, right = (
        a[~marked_too] for a in (link_mark, source, target, left, right)
    )
    same_head = np.where(head[target] < 0, boundaries.NO_PARSE, head[source] == head[target])
    slip, share = boundaries.slip_of(left, right, same_head, (end - start)[target])
    slots, link_slot = np.unique(slot_key[~marked_too], return_inverse=True)
    slot_judgement, slot_candidate = np.divmod(slots, max(len(owner), 1))

    all_scores = np.concatenate(scores)
    return Block(
        sentences=places,
        length=np.array([len(sentence.tokens) for sentence in sentences]),
        is_check=np.array(is_check),
        has_detector=np.array([bool(sentence.detectors) for sentence in sentences]),
        judges=judges,
        players=players,
        judge=compact(judge),
        judged=judged,
        sentence=owner,
        start=start,
        end=end,
        head=head,
        width=boundaries.width_class(end - start).astype(np.int32),
        votes=votes,
        gold_label=gold_label,
        scores=all_scores,
        proposed=(all_scores > 0).sum(axis=1) > 0,
        cues=np.array(cues, dtype=np.int64).reshape(-1, TEXT_CUES + TREE_CUES),
        marker=compact(judge[judgement]),
        marked=compact(marked),
        label_votes=np.array(label_votes, dtype=np.int32).reshape(-1, 3).T,
        link_mark=compact(link_mark),
        link_slot=compact(link_slot),
        link_slip=slip.astype(np.uint8),
        link_share=share.astype(np.float16),
        slot_player=compact(judge[slot_judgement]),
        slot_candidate=compact(slot_candidate),
        unmarked_gold=unmarked_gold,
        overlapping_pairs=overlapping_pairs,
    )


def _scores(sentence: Sentence, extents: list[tuple[int, int]], names: Names) -> Floats:
    scores = np.full((len(extents), len(names.detectors)), np.nan)
    for name, found in sentence.detectors.items():
        best = {span[:2]: score for span, score in sorted(found.items(), key=lambda pair: pair[1])}
        scores[:, names.detectors[name]] = [best.get(extent, 0) for extent in extents]
    return scores


def _label_votes(
    voter: int, spans: list[Span], number: dict[tuple[int, int], int], names: Names
) -> list[tuple[int, int, int]]:
    return [
        (voter, number[span[:2]], names.labels[span.label])
        for span in sorted(spans)
        if span[:2] in number and span.label in names.labels
    ]
