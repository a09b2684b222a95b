"""Carry spans from one version of a text to another that has other tokens, sentence ends or a typo fixed."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from spans.errors import Notices
from spans.sentence import Sentence
from spans.span import ScoredSpans, Span, in_order

DOES_NOT_FIT = "has a span that does not fit the tokens or the sentence's ends, so it is left out"


def squeezed(text: str) -> str:
    """The text without white space, in which two versions are compared and offsets counted."""
    return "".join(text.split())


class SpanMap:
    """Where each token edge of some consecutive sentences lies in their new version."""

    def __init__(self, old: Sequence[Sentence], new: Sequence[Sentence]) -> None:
        self._old_firsts, self._new_firsts = (
            [0, *accumulate(len(s.tokens) for s in some)] for some in (old, new)
        )
        before, after = ([token for sentence in some for token in sentence.tokens] for some in (old, new))
        if before == after:
            self._starts = self._ends = {edge: edge for edge in range(len(before) + 1)}
        elif squeezed("".join(s.text for s in old)) == squeezed("".join(s.text for s in new)):
            self._starts, self._ends = map(_matching, _edges(old), _edges(new))
        else:
            self._starts, self._ends = _edges_by_difference(before, after)

    def answer(self, given: Sequence[Collection[Span] | None]) -> list[list[Span]] | None:
        """One person's answer for each new sentence. `None` if one is missing or does not fit."""
        carried: list[list[Span]] = [[] for _ in self._new_firsts[1:]]
        for index, spans in enumerate(given):
            moved = [self._move(index, span) for span in spans or ()]
            if spans is None or None in moved:
                return None
            for sentence, span in filter(None, moved):
                carried[sentence].append(span)
        return list(map(in_order, carried))

    def scores(self, given: Sequence[ScoredSpans]) -> list[ScoredSpans]:
        """A detector's spans for each new sentence, without any that do not fit."""
        carried: list[ScoredSpans] = [{} for _ in self._new_firsts[1:]]
        for index, spans in enumerate(given):
            for span, score in spans.items():
                if moved := self._move(index, span):
                    carried[moved[0]][moved[1]] = score
        return carried

    def _move(self, index: int, span: Span) -> tuple[int, Span] | None:
        first = self._old_firsts[index]
        start, end = self._starts.get(first + span.start), self._ends.get(first + span.end)
        if start is None or end is None or start >= end:
            return None
        sentence = bisect_right(self._new_firsts, start) - 1
        first = self._new_firsts[sentence]
        return (
            (sentence, Span(start - first, end - first, span.label))
            if end <= self._new_firsts[sentence + 1]
            else None
        )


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
    for name in dict.fromkeys(name for sentence in old for name in sentence.detectors):
        given = [each.detectors.get(name, {}) for each in old]
        if sum(map(len, scores := moves.scores(given))) < sum(map(len, given)):
            notices.add(
                "a detector's span that does not fit the tokens or the sentence's ends is left out", where
            )
        for sentence, found in zip(carried, scores, strict=True):
            sentence.detectors[name] = found
    return carried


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
    """Where the words differ, only the outer edges are known, unless they were replaced one for one."""
    starts, ends = dict[int, int](), dict[int, int]()
    for _, first, last, new_first, new_last in SequenceMatcher(
        None, before, after, autojunk=False
    ).get_opcodes():
        if last - first == new_last - new_first:
            starts |= {edge: edge - first + new_first for edge in range(first, last)}
            ends |= {edge: edge - first + new_first for edge in range(first + 1, last + 1)}
        elif first < last:
            starts[first], ends[last] = new_first, new_last
    return starts, ends
