"""Which item should get the next judgement, when it needs no more, and what more of them would buy.

`docs/adaptive.md` gives the reasoning and the measured error of the estimates.
"""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from aggregation.arrays import Floats, codes, total_by, unroll
from spans import Sentence
from spans.span import ScoredSpans

UNJUDGED = 1000.0
# A claim sets priority = min(priority, FIRST_CLAIMED) * AFTER_CLAIM. So an item that was unjudged falls to
# about where a first judgement usually leaves one.
FIRST_CLAIMED, AFTER_CLAIM = 0.04, 0.5
DEFAULT_CONFIDENCE = 0.95
# A lone judgement cannot show that its player overlooked something.
LEAST_JUDGEMENTS = 2

# More players find missing spans, but seldom overturn a wrong one: only this share of those can be mended.
_MENDABLE = 0.4
# So that an item with no doubt still has a priority, and can fall from it.
_LEAST_ERRORS = 1e-3
_POINTS = 40
# The forecast takes together the items whose priorities differ by less than this, in logs.
_ALIKE = 0.05

Amount = TypeVar("Amount", float, Floats)


class Standing(NamedTuple):
    """What one run says of one item."""

    tokens: int
    judgements: int
    doubt: float  # Spans that are expected to be wrong or missing.
    spans: int  # Those that were kept.
    expected_right: float  # The sum of their probabilities.

    @classmethod
    def of(cls, sentence: Sentence, silver_spans: ScoredSpans, doubt: float) -> "Standing":
        judgements = len(sentence.annotations)
        return cls(len(sentence.tokens), judgements, doubt, len(silver_spans), sum(silver_spans.values()))


class Point(NamedTuple):
    """So many further judgements, and tokens read in them, should bring the silver to this F1."""

    judgements: int
    tokens: int
    f1: float


def priority(standing: Standing) -> float:
    """The errors that the next judgement should remove, for each token read."""
    if not standing.judgements:
        return UNJUDGED
    wrong = min(standing.spans - standing.expected_right, standing.doubt)
    mendable = standing.doubt - (1 - _MENDABLE) * wrong + _LEAST_ERRORS
    return min(_share_mended(standing.judgements) * mendable / max(standing.tokens, 1), UNJUDGED / 2)


def after_claim(priority: float) -> float:
    return min(priority, FIRST_CLAIMED) * AFTER_CLAIM


def is_confident(standing: Standing, confidence: float) -> bool:
    """At 0.95, whether the item's estimated F1 is above 95. At 1, never. An empty item counts as one span."""
    estimate = _f1(max(standing.expected_right, 1), standing.doubt)
    return standing.judgements >= LEAST_JUDGEMENTS and estimate > 100 * confidence


def forecast(standings: Iterable[Standing], *, most: int, adaptive: bool) -> list[Point]:
    """The F1 now, and then after more and more judgements. Empty until an item has been judged.

    The first point covers the judged items, and every later one all items. So while some are unjudged, the
    second point gives each of them one judgement, and may be lower than the first. No item is retired.
    """
    columns = np.fromiter(chain.from_iterable(standings), dtype=float).reshape(-1, len(Standing._fields))
    judged = columns[:, 1] > 0
    if not judged.any():
        return []
    tokens, judgements, doubt, spans, right = columns[judged].T
    wrong = np.minimum(spans - right, doubt)
    items = _Items(np.ones(len(tokens)), tokens, judgements, right, doubt - wrong, wrong)
    points = [Point(0, 0, items.f1)]
    if not judged.all() and most > 0:
        first = items.judged_once(count=int((~judged).sum()), tokens=columns[~judged, 0].sum())
        items = _Items(*map(np.concatenate, zip(items, first, strict=True)))
        points.append(Point(int(first.size.sum()), int(first.tokens.sum()), items.f1))
    return points + _further(items.grouped(), points[-1], most, adaptive)


class _Items(NamedTuple):
    """Each row holds the totals of `size` items that have as many judgements."""

    size: Floats
    tokens: Floats
    judgements: Floats
    right: Floats
    missing: Floats
    wrong: Floats

    @property
    def mendable(self) -> Floats:
        return self.missing + _MENDABLE * self.wrong

    @property
    def f1(self) -> float:
        return _f1(float(self.right.sum()), float(self.missing.sum() + self.wrong.sum()))

    def judged_once(self, count: int, tokens: float) -> "_Items":
        """One row for new items, which should be as these were after their first judgement."""
        growth = 1 / _share_left(self.judgements) - 1
        unfound = min(float(self.missing @ growth), float(self.right.sum()))
        right, missing = self.right.sum() - unfound, self.missing.sum() + unfound
        wrong = self.wrong @ (1 + _MENDABLE * growth)
        scale = tokens / max(self.tokens.sum(), 1)
        return _Items(*np.array([[count, tokens, 1, scale * right, scale * missing, scale * wrong]]).T)

    def grouped(self) -> "_Items":
        level = np.log((self.mendable + _LEAST_ERRORS) / np.maximum(self.tokens, 1)) // _ALIKE
        group = codes(((level - level.min()) * (self.judgements.max() + 1) + self.judgements).astype(int))
        totals = _Items(*(total_by(group, column, 0) for column in self))
        return totals._replace(judgements=totals.judgements / np.bincount(group))


def _further(items: _Items, start: Point, most: int, adaptive: bool) -> list[Point]:
    """Lay out every judgement that could still be bought, in the order in which the policy would deal it."""
    row, step = unroll(np.maximum(most - items.judgements, 0).astype(int))
    if not len(row):
        return []
    before = items.judgements[row] + step
    mended = _share_left(before) / _share_left(items.judgements)[row] * _share_mended(before)
    found, removed = mended * items.missing[row], mended * items.mendable[row]
    order = np.argsort(-removed / np.maximum(items.tokens[row], 1) if adaptive else before, kind="stable")

    def running(amounts: Floats) -> Floats:
        return np.concatenate([[0], np.cumsum(amounts[order])])

    bought = running(items.size[row])
    # Without priorities, the items with as many judgements come in no particular order.
    known = np.arange(len(bought)) if adaptive else np.flatnonzero(np.diff([-1, *before[order], -1]))
    # Closer at the start, where the curve bends.
    stops = np.unique(np.ceil(bought[-1] * np.linspace(0, 1, _POINTS + 1)[1:] ** 2))
    tokens, found, removed = (
        np.interp(stops, bought[known], running(amounts)[known])
        for amounts in (items.tokens[row], found, removed)
    )
    right, errors = items.right.sum() + found, items.missing.sum() + items.wrong.sum() - removed
    return [
        Point(start.judgements + int(stop), start.tokens + round(read), _f1(*counts))
        for stop, read, *counts in np.array([stops, tokens, right, errors]).T.tolist()
    ]


def _share_mended(judgements: Amount) -> Amount:
    """By the next judgement, of the errors that can be: 0.3 after one, and 0.15 after four."""
    return 0.9 / (judgements + 2)


def _share_left(judgements: Floats) -> Floats:
    """Of the mendable errors that the first judgement left, once there are so many."""
    left = np.cumprod([1, *(1 - _share_mended(np.arange(1.0, judgements.max())))])
    shares: Floats = left[judgements.astype(int) - 1]
    return shares


def _f1(right: float, errors: float) -> float:
    return 100 * 2 * right / (2 * right + errors) if errors > 0 else 100.0
