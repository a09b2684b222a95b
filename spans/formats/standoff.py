"""Convert a text with character spans to sentences with token spans, without losing any span.

A span that ends inside a token splits the token, and one that crosses a sentence end joins the sentences.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from spans import entity_ids
from spans.formats.source import Source
from spans.sentence import Offsets, Sentence
from spans.span import ScoredSpans, Span, in_order

BLANK_TOKEN = "a token that is empty or white space is left out"


class Mark(NamedTuple):
    """A span in characters. `quote` is its text as the file states it, if the format has that."""

    start: int
    end: int
    label: str = ""
    line: int = 0
    quote: str | None = None
    score: float = 1.0
    entity: str = ""  # The id of its coreference chain, if it is in one.


@dataclass
class Marked:
    """A document, or a passage of one, with its marks. Without `sentences`, the text is segmented."""

    doc: str
    text: str
    line: int = 0
    gold: list[Mark] | None = None
    silver: list[Mark] | None = None
    annotations: dict[str, list[Mark]] = field(default_factory=dict)
    detectors: dict[str, list[Mark]] = field(default_factory=dict)
    sentences: list[Offsets] | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def layers(self) -> list[list[Mark]]:
        return [self.gold or [], self.silver or [], *self.annotations.values(), *self.detectors.values()]


class Words:
    """Builds a `Marked` for a format that has tokens but no text, by joining the tokens with spaces."""

    def __init__(self) -> None:
        self.offsets: Offsets = []
        self._pieces: list[str] = []
        self._starts = {0}

    def add(self, token: str, gap: str = " ") -> None:
        start = self.offsets[-1][1] + len(gap) if self.offsets else 0
        self._pieces += [gap, token] if self.offsets else [token]
        self.offsets.append((start, start + len(token)))

    def end_sentence(self, after: int | None = None) -> None:
        self._starts.add(len(self.offsets) if after is None else after)

    def mark(self, first: int, last: int, label: str, line: int) -> Mark:
        return Mark(self.offsets[first][0], self.offsets[last][1], label, line)

    def marked(self, doc: str, gold: list[Mark] | None, line: int, ending: str = "") -> Marked:
        cuts = sorted({*self._starts, len(self.offsets)})
        sentences = [self.offsets[a:b] for a, b in pairwise(cuts)]
        return Marked(doc, "".join(self._pieces) + ending, line, gold, sentences=sentences)


def token_marks(
    source: Source, tokens: Sequence[str], offsets: Offsets, spans: Iterable[Span], lines: Sequence[int]
) -> list[Mark]:
    """Convert spans on `tokens`, which are on these `lines`. `offsets` has only those that are not blank."""
    before = list(accumulate((bool(token.strip()) for token in tokens), initial=0))
    marks = []
    for start, end, label in spans:
        if before[start] < before[end]:
            marks.append(Mark(offsets[before[start]][0], offsets[before[end] - 1][1], label, lines[start]))
        else:
            source.notice("a span with no characters is left out", lines[start])
    return marks


class DocumentNames:
    """Gives each record of a file a unique name, so that two records never merge into one document."""

    def __init__(self, source: Source) -> None:
        self._source, self._count = source, 0
        self._given: set[int] = set()

    def next(self, given: object, line: int) -> str:
        self._count += 1
        name = "" if given is None else str(given).strip()
        if not name:
            return f"{self._source.stem}-{self._count}"
        if hash(name) in self._given:
            self._source.notice("an id that was used before has its record's number added", line)
            return f"{name} ({self._count})"
        self._given.add(hash(name))
        return name


def to_sentences(source: Source, texts: Iterable[Marked]) -> Iterator[Sentence]:
    """Convert each text. Consecutive passages with the same `doc` are numbered as one document."""
    doc, number = None, 0
    for marked in texts:
        if marked.doc != doc:
            doc, number = marked.doc, 0
        for sentence in _sentences(source, marked):
            sentence.number, number = number, number + 1
            yield sentence


def _sentences(source: Source, marked: Marked) -> Iterator[Sentence]:
    text = marked.text
    for layer in marked.layers:
        layer[:] = filter(None, (_check_edges(source, text, mark) for mark in layer))
    marks = [mark for layer in marked.layers for mark in layer]
    guessed = marked.sentences or source.segment(text)
    tokens = _align_tokens(source, [token for sentence in guessed for token in sentence], marks)
    if not tokens:
        source.notice("a text without words is left out", marked.line)
        return
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
    cuts = _sentence_cuts(source, [sentence[0][0] for sentence in guessed[1:]], marks, len(text))

    entities: dict[int, dict[Span, str]] = defaultdict(dict)

    def by_sentence(layer: list[Mark]) -> dict[int, ScoredSpans]:
        spans: dict[int, ScoredSpans] = defaultdict(dict)
        for mark in layer:
            index = bisect_right(cuts, mark.start) - 1
            base = bisect_left(starts, cuts[index])
            start, end = bisect_left(starts, mark.start), bisect_right(ends, mark.end)
            span = Span(start - base, end - base, mark.label.strip())
            if span in spans[index]:
                source.notice("a span that was given twice is kept once", mark.line)
            spans[index][span] = mark.score
            if mark.entity:
                entities[index][span] = mark.entity
        return spans

    gold, silver = (None if layer is None else by_sentence(layer) for layer in (marked.gold, marked.silver))
    annotations = {name: by_sentence(layer) for name, layer in marked.annotations.items()}
    detectors = {name: by_sentence(layer) for name, layer in marked.detectors.items()}
    for index, (begin, finish) in enumerate(pairwise(cuts)):
        own = tokens[bisect_left(starts, begin) : bisect_left(starts, finish)]
        yield Sentence(
            tokens=[text[start:end] for start, end in own],
            text=text[begin:finish],
            offsets=[(start - begin, end - begin) for start, end in own],
            doc=marked.doc,
            gold=None if gold is None else in_order(gold[index]),
            spans=None if silver is None else silver[index],
            annotations={name: in_order(spans[index]) for name, spans in annotations.items()},
            detectors={name: spans[index] for name, spans in detectors.items()},
            extra=({} if index else marked.extra) | entity_ids.as_field(entities.pop(index, {})),
            line=marked.line,
        )


def _check_edges(source: Source, text: str, mark: Mark) -> Mark | None:
    words = text[mark.start : mark.end]
    if not (words.strip() if source.trim_spaces else words):
        source.notice("a span with no characters is left out", mark.line)
        return None
    if words == words.strip():
        return mark
    if not source.trim_spaces:
        source.notice("a span starts or ends in white space, which gets a tile; see --trim-spaces", mark.line)
        return mark
    source.notice("white space was trimmed from a span's edge", mark.line)
    return mark._replace(start=mark.end - len(words.lstrip()), end=mark.start + len(words.rstrip()))


def _align_tokens(source: Source, tokens: Offsets, marks: Sequence[Mark]) -> Offsets:
    """Split tokens, and add white space tokens, until every mark starts and ends at a token boundary."""
    starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}
    new_starts = {mark.start: mark.line for mark in marks if mark.start not in starts}
    new_ends = {mark.end: mark.line for mark in marks if mark.end not in ends}
    if not new_starts and not new_ends:
        return tokens

    def is_in_token(position: int) -> bool:
        index = bisect_right(tokens, position, key=lambda token: token[0]) - 1
        return index >= 0 and position < tokens[index][1]

    for position, line in (new_starts | new_ends).items():
        if is_in_token(position) and position not in starts:
            source.notice("a span starts or ends inside a token, so the token was split", line)
    pieces = pairwise(sorted({*starts, *ends, *new_starts, *new_ends}))
    return [(a, b) for a, b in pieces if is_in_token(a) or a in new_starts or b in new_ends]


def _sentence_cuts(
    source: Source, sentence_starts: list[int], marks: Sequence[Mark], length: int
) -> list[int]:
    """The offsets at which to cut the text: its two ends, and each sentence start that no mark crosses."""
    ordered = sorted(marks, key=lambda mark: mark.start)
    furthest = list(accumulate(((mark.end, mark.line) for mark in ordered), max))
    cuts = [0]
    for start in sentence_starts:
        before = bisect_left(ordered, start, key=lambda mark: mark.start)
        if before and furthest[before - 1][0] > start:
            _, line = furthest[before - 1]
            source.notice("a span runs over a sentence end, so the sentences were joined", line)
        else:
            cuts.append(start)
    return [*cuts, length]
