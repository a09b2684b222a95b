"""The result of aggregation: the silver spans, and each annotator's error rates against them."""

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
class LearnerOutcome:
    """What came of `aggregate(..., learn=True)`."""

    objection: str | None  # Why the learner did not vote, or None if it did.
    f1: float | None = None  # Of its out-of-fold spans against what it was taught. None if it was not taught.

    @property
    def voted(self) -> bool:
        return self.objection is None


@dataclass(frozen=True)
class Silver:
    """For each sentence given: the spans that were kept, with their probabilities, and the sentence's doubt.

    Doubt is how many spans are expected to be wrong or missing. `discounted` maps each annotator whose
    judgement of the sentence had no weight to the name of their suspect group. `untested_detectors` have
    not yet earned a say in the sentences that people judged. `learner` is set if one was asked for.
    """

    _sentences: Sequence[Sentence] = field(repr=False, compare=False)
    spans: list[ScoredSpans]
    doubt: list[float]
    discounted: list[dict[str, str]] = field(default_factory=list)
    untested_detectors: list[str] = field(default_factory=list)
    learner: LearnerOutcome | None = None

    def __post_init__(self) -> None:
        self.discounted.extend({} for _ in self.spans[len(self.discounted) :])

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
    """Accumulates each annotator's `AnnotatorRates`, one judgement at a time."""

    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, annotator: str, marks: Collection[Span], silver: Collection[Span]) -> None:
        _compare(marks, silver, self._counts[annotator])

    def rates(self) -> dict[str, AnnotatorRates]:
        return {name: _rates(self._counts[name]) for name in sorted(self._counts)}


def _compare(marks: Collection[Span], silver: Collection[Span], counts: Counter[str]) -> None:
    """Pair marks with silver spans one to one, exact matches first and then by overlap, and count them."""
    marked, true = {span[:2] for span in marks}, {span[:2] for span in silver}
    spurious, missed = marked - true, true - marked
    exact = len(marked) - len(spurious)
    near = [(-overlap, a, b) for a in spurious for b in missed if (overlap := _jaccard(a, b)) > 0]
    for _, mark, span in sorted(near):
        if mark in spurious and span in missed:
            spurious.remove(mark)
            missed.remove(span)
            counts["too_short" if mark[1] - mark[0] < span[1] - span[0] else "too_long"] += 1
    counts["judgements"] += 1
    counts["marks"] += len(marked)
    counts["silver"] += len(true)
    counts["exact"] += exact
    counts["wrong_label"] += exact - len({span[:2] for span in marks if span in silver})
    counts["missed"] += len(missed)
    counts["spurious"] += len(spurious)


def _jaccard(a: tuple[int, int], b: tuple[int, int]) -> float:
    return (min(a[1], b[1]) - max(a[0], b[0])) / (max(a[1], b[1]) - min(a[0], b[0]))


def _rates(counts: Counter[str]) -> AnnotatorRates:
    silver, marks = max(counts["silver"], 1), max(counts["marks"], 1)
    return AnnotatorRates(
        judgements=counts["judgements"],
        exact=counts["exact"] / silver if counts["silver"] else 1.0,
        **{name: counts[name] / silver for name in ("too_short", "too_long", "missed")},
        **{name: counts[name] / marks for name in ("spurious", "wrong_label")},
    )
