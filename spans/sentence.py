"""Sentences and documents. The text is kept exactly as given; tokens point into it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from operator import add
from typing import Any

from spans.parse import Parse
from spans.span import ScoredSpans, Span

ROLES = ("evaluation", "training", "tutorial", "check", "adjudicated")

Offsets = list[tuple[int, int]]


@dataclass(slots=True)
class Sentence:
    """A sentence and every layer of spans on it.

    `text` is the sentence's share of its document, up to the next sentence's first token, and `offsets`
    are code points into it. The words of a contraction ("de" and "el" in "del") share one range.
    Given only tokens, the text is the tokens with a space after each.

    `gold` and `spans` are `None` when nobody has said, and empty when the answer is "nothing here".
    """

    tokens: list[str]
    text: str = ""
    offsets: Offsets = field(default_factory=list)
    doc: str = ""
    number: int = 0
    parse: Parse | None = None
    gold: list[Span] | None = None
    role: str = "evaluation"
    annotations: dict[str, list[Span]] = field(default_factory=dict)
    detectors: dict[str, ScoredSpans] = field(default_factory=dict)
    spans: ScoredSpans | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    line: int = field(default=0, compare=False)

    def __post_init__(self) -> None:
        if not self.offsets:
            self.text, self.offsets = lay_out(self.tokens, [" "] * len(self.tokens))

    @property
    def spaces(self) -> list[bool]:
        """For each token, whether anything parts it from what follows."""
        return spaces_after(self.text, self.offsets)

    def text_of(self, span: Span) -> str:
        return self.text[self.offsets[span.start][0] : self.offsets[span.end - 1][1]]


@dataclass(slots=True)
class Document:
    name: str
    sentences: list[Sentence]

    @property
    def text(self) -> str:
        return "".join(sentence.text for sentence in self.sentences)

    @classmethod
    def group(cls, sentences: Iterable[Sentence]) -> Iterator["Document"]:
        """Gather each run of sentences that name the same document."""
        for name, run in groupby(sentences, key=lambda sentence: sentence.doc):
            yield cls(name, list(run))


def lay_out(tokens: Sequence[str], gaps: Sequence[str], lead: str = "") -> tuple[str, Offsets]:
    """The text and offsets that result from following each token with its gap."""
    pieces = list(map(add, tokens, gaps))
    starts = list(accumulate(map(len, pieces), initial=len(lead)))
    return lead + "".join(pieces), list(zip(starts, map(add, starts, map(len, tokens)), strict=False))


def locate(tokens: Sequence[str], text: str) -> Offsets | None:
    """The tokens' offsets, if the text is those tokens with nothing but white space around them."""
    offsets, position = [], 0
    for token in tokens:
        start = text.find(token, position)
        if start < 0 or text[position:start].strip():
            return None
        position = start + len(token)
        offsets.append((start, position))
    return None if text[position:].strip() else offsets


def spaces_after(text: str, offsets: Sequence[Sequence[int]]) -> list[bool]:
    next_starts = [start for start, _ in offsets[1:]] + [len(text)]
    return [end != next_start for (_, end), next_start in zip(offsets, next_starts, strict=True)]
