"""Carry spans from one version of a text to another that has other tokens, sentence ends or a typo fixed."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, combinations, starmap

from spans.errors import Notices
from spans.sentence import Sentence, Suggestion
from spans.span import ScoredSpans, Span, in_order

DOES_NOT_FIT = "has a span that does not fit the tokens or the sentence's ends, so it is left out"

_Place = tuple[int, Span]  # A new sentence's index, and a span in it.


def squeezed(text: str) -> str:
    """The text without white space, in which two versions are compared and offsets counted."""
    return "".join(text.split())


class SpanMap:
    """Where each token edge of some consecutive sentences lies in their new version."""

    def __init__(self, old: Sequence[Sentence], new: Sequence[Sentence]) -> None:
        self._old_firsts, self._new_firsts = _first_tokens(old), _first_tokens(new)
        before, after = ([token for sentence in some for token in sentence.tokens] for some in (old, new))
        self._before, self._after, self._has_other_words = before, after, False
        if before == after:
            self._starts = self._ends = {edge: edge for edge in range(len(before) + 1)}
        elif squeezed("".join(s.text for s in old)) == squeezed("".join(s.text for s in new)):
            self._starts, self._ends = map(_matching, _edges(old), _edges(new))
        else:
            self._starts, self._ends = _edges_by_difference(before, after)
            self._has_other_words = True

    def answer(self, given: Sequence[Collection[Span] | None]) -> list[list[Span]] | None:
        """One person's answer for each new sentence. `None` if one is missing or does not fit."""
        carried: list[list[Span]] = [[] for _ in self._new_firsts[1:]]
        for index, spans in enumerate(given):
            moved = {span: place for span in spans or () if (place := self._move(index, span))}
            if spans is None or len(moved) < len(set(spans)):
                return None
            if self._has_other_words and any(starmap(_collide, combinations(moved.items(), 2))):
                return None
            for sentence, span in moved.values():
                carried[sentence].append(span)
        return list(map(in_order, carried))

    def scores(self, given: Sequence[ScoredSpans]) -> list[ScoredSpans]:
        """A detector's spans for each new sentence, without any that do not fit."""
        carried: list[ScoredSpans] = [{} for _ in self._new_firsts[1:]]
        for index, spans in enumerate(given):
            for span, score in spans.items():
                if moved := self._move(index, span):
                    sentence, new = moved
                    carried[sentence][new] = max(score, carried[sentence].get(new, score))
        return carried

    def suggestion(self, given: Sequence[Suggestion | None]) -> list[Suggestion | None]:
        """What one person was shown in each new sentence, without any spans that do not fit."""
        detector = next((each.detector for each in given if each), None)
        moved = self.scores([dict.fromkeys(each.spans if each else (), 1.0) for each in given])
        return [None if detector is None else Suggestion(detector, in_order(spans)) for spans in moved]

    def _move(self, index: int, span: Span) -> _Place | None:
        first = self._old_firsts[index]
        start, end = self._starts.get(first + span.start), self._ends.get(first + span.end)
        if start is None or end is None or start >= end:
            return None
        words = self._before[first + span.start : first + span.end]
        if self._has_other_words and self._after[start:end][: span.width] == words:
            end = start + span.width  # Within "no no no", the two edges may disagree on which word went.
        sentence = bisect_right(self._new_firsts, start) - 1
        first = self._new_firsts[sentence]
        if end > self._new_firsts[sentence + 1]:
            return None
        return sentence, Span(start - first, end - first, span.label)


def carry_layers(
    old: Sequence[Sentence], new: Sequence[Sentence], notices: Notices, where: str
) -> list[Sentence]:
    """Copies of the new sentences, with the old ones' gold, judgements and detections."""
    if len(old) == len(new) == 1 and old[0].tokens == new[0].tokens:
        return [old[0]]
    moves = SpanMap(old, new)
    carried = [Sentence(s.tokens, s.text, s.offsets, role=old[0].role, extra=old[0].extra) for s in new]

    def answer(given: list[list[Span] | None], what: str) -> Iterator[tuple[Sentence, list[Span]]]:
        if (answers := moves.answer(given)) is None:
            notices.add(f"{what} {DOES_NOT_FIT}", where)
        yield from zip(carried, answers or (), strict=False)

    if any(sentence.gold is not None for sentence in old):
        for sentence, spans in answer([each.gold for each in old], "a sentence's gold"):
            sentence.gold = spans
    for name in dict.fromkeys(name for sentence in old for name in sentence.annotations):
        for sentence, spans in answer([each.annotations.get(name) for each in old], "a judgement"):
            sentence.annotations[name] = spans
    for name in dict.fromkeys(name for sentence in old for name in sentence.assisted):
        shown = moves.suggestion([each.assisted.get(name) for each in old])
        for sentence, suggestion in zip(carried, filter(None, shown), strict=True):
            sentence.assisted[name] = suggestion
    for name in dict.fromkeys(name for sentence in old for name in sentence.detectors):
        given = [each.detectors.get(name, {}) for each in old]
        if sum(map(len, scores := moves.scores(given))) < sum(map(len, given)):
            notices.add(
                "a detector's span that does not fit the tokens or the sentence's ends is left out", where
            )
        for sentence, found in zip(carried, scores, strict=True):
            sentence.detectors[name] = found
    return carried


def _first_tokens(sentences: Sequence[Sentence]) -> list[int]:
    """Where each sentence starts among all their tokens, and then where the last one ends."""
    return [0, *accumulate(len(sentence.tokens) for sentence in sentences)]


def _collide(one: tuple[Span, _Place], other: tuple[Span, _Place]) -> bool:
    """Whether deleting words has made two spans overlap, or has given the same tokens two labels."""
    (a, (sentence, new_a)), (b, (other_sentence, new_b)) = one, other
    if sentence != other_sentence:
        return False
    has_two_labels = new_a[:2] == new_b[:2] and a[:2] != b[:2] and a.label != b.label
    return has_two_labels or (new_a.overlaps(new_b) and not a.overlaps(b))


def _edges(sentences: Sequence[Sentence]) -> tuple[dict[Hashable, int], dict[Hashable, int]]:
    """The starts and the ends of the tokens, each as its offset in the squeezed text and its token number.

    An offset also says which part of a contraction it belongs to, and whether its token is white space.
    """
    ranges, base = [], 0
    for sentence in sentences:
        visible = list(accumulate((not char.isspace() for char in sentence.text), initial=base))
        ranges += [(visible[start], visible[end]) for start, end in sentence.offsets]
        base = visible[-1]
    starts: dict[Hashable, int] = {}
    ends: dict[Hashable, int] = {}
    parts, seen = Counter(ranges), Counter[tuple[int, int]]()
    for token, (start, end) in enumerate(ranges):
        starts[start, start == end, seen[start, end]] = token
        seen[start, end] += 1
        ends[end, start == end, parts[start, end] - seen[start, end]] = token + 1
    return starts, ends


def _matching(old: dict[Hashable, int], new: dict[Hashable, int]) -> dict[int, int]:
    return {token: new[offset] for offset, token in old.items() if offset in new}


def _edges_by_difference(before: list[str], after: list[str]) -> tuple[dict[int, int], dict[int, int]]:
    """Nobody can tell which word of "the the" was deleted.

    So starts are matched from the text's end, and ends from its beginning. A span then keeps its words.
    """
    ends = _ends_by_difference(before, after)
    mirrored = _ends_by_difference(before[::-1], after[::-1])
    return {len(before) - old: len(after) - new for old, new in mirrored.items()}, ends


def _ends_by_difference(before: list[str], after: list[str]) -> dict[int, int]:
    """Where the words differ, only the last end is known, unless they were replaced one for one."""
    head = _common_length(before, after)
    tail = _common_length(before[head:][::-1], after[head:][::-1])
    old_tail, new_tail = len(before) - tail, len(after) - tail
    middle = SequenceMatcher(None, before[head:old_tail], after[head:new_tail], autojunk=False)
    stretches = [
        (0, head, 0, head),
        *([head + edge for edge in opcode[1:]] for opcode in middle.get_opcodes()),
        (old_tail, len(before), new_tail, len(after)),
    ]
    ends: dict[int, int] = {}
    for first, last, new_first, new_last in stretches:
        if last - first == new_last - new_first:
            ends |= {edge: edge - first + new_first for edge in range(first + 1, last + 1)}
        elif first < last:
            ends[last] = new_last
    return ends


def _common_length(a: list[str], b: list[str]) -> int:
    """How many tokens the two lists begin with in common."""
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
