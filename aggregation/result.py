"""What every method returns."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from spans import Sentence, Span
from spans.overlap import Overlap
from spans.span import ScoredSpans


@dataclass(frozen=True)
class AnnotatorRates:
    """One annotator against the silver standard.

    `exact`, `too_short`, `too_long` and `missed` are shares of the silver spans in the sentences that they
    judged, and add up to 1. `spurious` and `wrong_label` are shares of their own marks.
    """

    judgements: int
    exact: float
    too_short: float
    too_long: float
    missed: float
    spurious: float
    wrong_label: float


@dataclass(frozen=True)
class Silver:
    """For each sentence given: the spans that were kept, with their probabilities, and the sentence's doubt.

    Doubt is how many spans are expected to be wrong or missing.
    """

    _sentences: Sequence[Sentence] = field(repr=False, compare=False)
    spans: list[ScoredSpans]
    doubt: list[float]

    @cached_property
    def annotators(self) -> dict[str, AnnotatorRates]:
        counter = RateCounter()
        for sentence, silver in zip(self._sentences, self.spans, strict=True):
            for name, marks in sentence.annotations.items():
                counter.add(name, marks, silver)
        return counter.rates()


def within_rule(spans: ScoredSpans, overlap: Overlap | None) -> ScoredSpans:
    """Drop the spans that the rule forbids. The more probable span wins a conflict, and then the longer."""
    if overlap is None:
        return spans
    best_first = sorted(spans, key=lambda span: (-spans[span], -span.width, span))
    return {span: spans[span] for span in overlap.keep_compatible(best_first)}


class RateCounter:
    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, annotator: str, marks: Collection[Span], silver: Collection[Span]) -> None:
        self._counts[annotator].update(_compare(marks, silver))

    def rates(self) -> dict[str, AnnotatorRates]:
        return {name: _rates(self._counts[name]) for name in sorted(self._counts)}


def _compare(marks: Collection[Span], silver: Collection[Span]) -> dict[str, int]:
    """Pair marks with silver spans one to one: the exact ones, and then by how much they overlap."""
    mine, theirs = {span.unlabelled() for span in marks}, {span.unlabelled() for span in silver}
    exact = len(mine & theirs)
    counts = {
        "judgements": 1,
        "marks": len(mine),
        "silver": len(theirs),
        "exact": exact,
        "too_short": 0,
        "too_long": 0,
    }
    counts["wrong_label"] = exact - len({span[:2] for span in marks if span in silver})
    mine, theirs = mine - theirs, theirs - mine
    near = [(-_jaccard(mark, span), mark, span) for mark in mine for span in theirs if mark.overlaps(span)]
    for _, mark, span in sorted(near):
        if mark in mine and span in theirs:
            mine.remove(mark)
            theirs.remove(span)
            counts["too_short" if mark.width < span.width else "too_long"] += 1
    return counts | {"missed": len(theirs), "spurious": len(mine)}


def _jaccard(a: Span, b: Span) -> float:
    return (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))


def _rates(counts: Counter[str]) -> AnnotatorRates:
    silver, marks = max(counts["silver"], 1), max(counts["marks"], 1)
    return AnnotatorRates(
        judgements=counts["judgements"],
        exact=counts["exact"] / silver if counts["silver"] else 1.0,
        **{name: counts[name] / silver for name in ("too_short", "too_long", "missed")},
        **{name: counts[name] / marks for name in ("spurious", "wrong_label")},
    )
