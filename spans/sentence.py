"""Sentences and documents. The text is kept exactly as given; tokens point into it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from operator import add
from typing import Any, NamedTuple

from spans.parse import Parse
from spans.span import ScoredSpans, Span

ROLES = ("evaluation", "training", "tutorial", "check", "adjudicated")
MAX_TOKENS = 2000  # In a sentence that a task stores.

Offsets = list[tuple[int, int]]


class Suggestion(NamedTuple):
    """The spans of a detector that were filled in for an annotator, who then accepted or corrected them."""

    detector: str
    spans: list[Span]


@dataclass(slots=True)
class Sentence:
    """A sentence and every layer of spans on it.

    `text` is the sentence's slice of the document, up to the next sentence's first token, and `offsets`
    index it in code points. The words of a contraction ("de" and "el" in "del") share one range.
    Given only tokens, the text is the tokens with a space after each.

    `gold` and `spans` are `None` when unknown, and empty when the sentence is known to have no spans.
    `assisted` has the suggestion that each annotator started from, if they had one.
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
    assisted: dict[str, Suggestion] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.offsets:
            self.text, self.offsets = join_tokens(self.tokens, [" "] * len(self.tokens))

    @property
    def is_check(self) -> bool:
        """Whether aggregation may read the gold."""
        return self.role == "check" and self.gold is not None

    @property
    def independent_detectors(self) -> dict[str, ScoredSpans]:
        """Those that may vote beside the judgements. One that assisted an annotator has had its say there."""
        if not self.assisted:
            return self.detectors
        heard = {each.detector for name, each in self.assisted.items() if name in self.annotations}
        return {name: spans for name, spans in self.detectors.items() if name not in heard}

    @property
    def spaces(self) -> list[bool]:
        """For each token, whether a gap (usually a space) follows it."""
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
        """Group consecutive sentences that have the same `doc` into documents."""
        for name, consecutive in groupby(sentences, key=lambda sentence: sentence.doc):
            yield cls(name, list(consecutive))


def join_tokens(tokens: Sequence[str], gaps: Sequence[str], lead: str = "") -> tuple[str, Offsets]:
    """Build a text from `lead` and each token followed by its gap. Returns it and the tokens' offsets."""
    pieces = list(map(add, tokens, gaps))
    starts = list(accumulate(map(len, pieces), initial=len(lead)))
    return lead + "".join(pieces), list(zip(starts, map(add, starts, map(len, tokens)), strict=False))


def locate(tokens: Sequence[str], text: str) -> Offsets | None:
    """Find the tokens' offsets. Returns `None` unless the text is just these tokens and white space."""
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
