"""Every span that anyone proposed for one sentence, as in Figure 6 of Madge et al. (2019)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from corpora.items.loading import LoadedItem
from corpora.results.adjudication import doubt_about
from spans import Span
from spans.span import in_order


@dataclass
class Proposal:
    span: Span
    before: str
    words: str
    after: str
    judges: int
    probability: float | None = None  # If silver kept it.
    players: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    detectors: dict[str, float] = field(default_factory=dict)
    appeals: int = 0  # How many players are waiting for an expert's view of it.

    @property
    def doubt(self) -> float:
        return doubt_about(self.probability, len(self.players), self.judges)


def proposals(loaded: LoadedItem, also: list[Span], appealed: Sequence[Span] = ()) -> list[Proposal]:
    sentence = loaded.sentence
    layers = [
        also,
        appealed,
        sentence.spans or (),
        *sentence.annotations.values(),
        *loaded.excluded.values(),
        *sentence.detectors.values(),
    ]

    def proposal(span: Span) -> Proposal:
        start, end = sentence.offsets[span.start][0], sentence.offsets[span.end - 1][1]
        return Proposal(
            span,
            *(sentence.text[:start], sentence.text[start:end], sentence.text[end:]),
            judges=len(sentence.annotations),
            probability=(sentence.spans or {}).get(span),
            players=[name for name, marks in sentence.annotations.items() if span in marks],
            excluded=[name for name, marks in loaded.excluded.items() if span in marks],
            detectors={name: found[span] for name, found in sentence.detectors.items() if span in found},
            appeals=appealed.count(span),
        )

    return [proposal(span) for span in in_order(span for layer in layers for span in layer)]
