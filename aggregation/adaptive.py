"""Adaptive collection: which item to judge next, when to retire one, and what more judgements would gain.

`docs/adaptive.md` gives the reasoning and the measured error of the estimates.
"""

from collections.abc import Iterable
from itertools import chain
from math import sqrt
from typing import NamedTuple, TypeVar

import numpy as np

from aggregation.arrays import Floats, codes, total_by, unroll
from spans import Sentence
from spans.span import ScoredSpans

UNJUDGED = 1000.0  # The priority of an item with no judgement, which is above any other.
# Dealing an item to a player (a claim) caps its priority at FIRST_CLAIMED and multiplies it by AFTER_CLAIM.
# So an unjudged item falls to about the priority that a first judgement usually gives it.
FIRST_CLAIMED, AFTER_CLAIM = 0.04, 0.5
DEFAULT_CONFIDENCE = 0.95
# A single judgement cannot show that its player overlooked something.
MIN_JUDGEMENTS = 2
# A range of F1 needs this many spans in the checks, and in the silver.
FEWEST_SPANS = 30
# The range's half width is in points of F1. Crowds gain between these shares of what is forecast.
_LEAST_MARGIN, _MARGIN, _SHARES_OF_GAIN = 2, 80, (0.45, 1.0)

# More players find missing spans but seldom overturn a wrong one. This share of the wrong ones can be fixed.
_FIXABLE = 0.4
# Keeps the priority of an item with no doubt above 0, so that a claim can still lower it.
_MIN_ERRORS = 1e-3
_POINTS = 40
# For speed, the forecast groups the items whose log priorities fall in the same interval of this width.
_GROUP_WIDTH = 0.05

Amount = TypeVar("Amount", float, Floats)


class Standing(NamedTuple):
    """What an aggregation found for one item."""

    tokens: int
    judgements: int
    doubt: float  # Spans that are expected to be wrong or missing.
    spans: int  # How many were kept.
    expected_right: float  # The sum of their probabilities.

    @classmethod
    def of(cls, sentence: Sentence, silver_spans: ScoredSpans, doubt: float) -> "Standing":
        judgements = len(sentence.annotations)
        return cls(len(sentence.tokens), judgements, doubt, len(silver_spans), sum(silver_spans.values()))


class Point(NamedTuple):
    """A point of the forecast: the expected F1 after this many further judgements, and tokens read."""

    judgements: int
    tokens: int
    f1: float


class Range(NamedTuple):
    low: float
    high: float


def f1_range(present: float, gain: float = 0, *, check_spans: int, kept_spans: int) -> Range | None:
    """Where the true F1 lies, given the estimate and the forecast's `gain`, or `None` if it is too soon.

    `check_spans` counts the gold spans of the answered checks, and `kept_spans` those of the silver.
    Without checks, nothing reveals the mistakes that all players share.
    """
    if min(check_spans, kept_spans) < FEWEST_SPANS:
        return None
    margin = _LEAST_MARGIN + _MARGIN * sqrt(1 / check_spans + 0.25 / kept_spans)
    least, most = sorted(share * gain for share in _SHARES_OF_GAIN)
    return Range(max(present + least - margin, 0), min(present + most + margin, 100))


def priority(standing: Standing) -> float:
    """The errors that the next judgement is expected to remove, per token read."""
    if not standing.judgements:
        return UNJUDGED
    wrong = min(standing.spans - standing.expected_right, standing.doubt)
    fixable = standing.doubt - (1 - _FIXABLE) * wrong + _MIN_ERRORS
    return min(_share_fixed(standing.judgements) * fixable / max(standing.tokens, 1), UNJUDGED / 2)


def after_claim(priority: float) -> float:
    return min(priority, FIRST_CLAIMED) * AFTER_CLAIM


def is_confident(standing: Standing, confidence: float) -> bool:
    """Whether the item's estimated F1 is above `100 * confidence`. An empty item counts as one span."""
    estimate = _f1(max(standing.expected_right, 1), standing.doubt)
    return standing.judgements >= MIN_JUDGEMENTS and estimate > 100 * confidence


def forecast(standings: Iterable[Standing], *, most: int, adaptive: bool) -> list[Point]:
    """Estimate the F1 now and as each item goes up to `most` judgements. Empty if no item has been judged.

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
    return points + _future_points(items.grouped(), points[-1], most, adaptive)


class _Items(NamedTuple):
    """Each row holds the totals of `size` items that have the same number of judgements."""

    size: Floats
    tokens: Floats
    judgements: Floats
    right: Floats
    missing: Floats
    wrong: Floats

    @property
    def fixable(self) -> Floats:
        return self.missing + _FIXABLE * self.wrong

    @property
    def f1(self) -> float:
        return _f1(float(self.right.sum()), float(self.missing.sum() + self.wrong.sum()))

    def judged_once(self, count: int, tokens: float) -> "_Items":
        """Predict one row for unjudged items, assuming they will be as these were after one judgement."""
        growth = 1 / _share_left(self.judgements) - 1
        unfound = min(float(self.missing @ growth), float(self.right.sum()))
        right, missing = self.right.sum() - unfound, self.missing.sum() + unfound
        wrong = self.wrong @ (1 + _FIXABLE * growth)
        scale = tokens / max(self.tokens.sum(), 1)
        return _Items(*np.array([[count, tokens, 1, scale * right, scale * missing, scale * wrong]]).T)

    def grouped(self) -> "_Items":
        interval = np.log((self.fixable + _MIN_ERRORS) / np.maximum(self.tokens, 1)) // _GROUP_WIDTH
        key = (interval - interval.min()) * (self.judgements.max() + 1) + self.judgements
        group = codes(key.astype(int))
        totals = _Items(*(total_by(group, column, 0) for column in self))
        return totals._replace(judgements=totals.judgements / np.bincount(group))


def _future_points(items: _Items, start: Point, most: int, adaptive: bool) -> list[Point]:
    """Order every judgement still to be collected as the policy would, and sample the cumulative F1 curve."""
    row, step = unroll(np.maximum(most - items.judgements, 0).astype(int))
    if not len(row):
        return []
    before = items.judgements[row] + step
    fixed = _share_left(before) / _share_left(items.judgements)[row] * _share_fixed(before)
    found, removed = fixed * items.missing[row], fixed * items.fixable[row]
    order = np.argsort(-removed / np.maximum(items.tokens[row], 1) if adaptive else before, kind="stable")

    def cumulative(amounts: Floats) -> Floats:
        return np.concatenate([[0], np.cumsum(amounts[order])])

    collected = cumulative(items.size[row])
    # The even policy has no order among items with equally many judgements, so interpolate across them.
    known = np.arange(len(collected)) if adaptive else np.flatnonzero(np.diff([-1, *before[order], -1]))
    # The points are closer together at the start, where the curve bends.
    stops = np.unique(np.ceil(collected[-1] * np.linspace(0, 1, _POINTS + 1)[1:] ** 2))
    curves = (cumulative(amounts)[known] for amounts in (items.tokens[row], found, removed))
    tokens, found, removed = (np.interp(stops, collected[known], curve) for curve in curves)
    right, errors = items.right.sum() + found, items.missing.sum() + items.wrong.sum() - removed
    return [
        Point(start.judgements + int(stop), start.tokens + round(read), _f1(*counts))
        for stop, read, *counts in np.array([stops, tokens, right, errors]).T.tolist()
    ]


def _share_fixed(judgements: Amount) -> Amount:
    """The share of the fixable errors that the next judgement fixes: 0.3 after one, and 0.15 after four."""
    return 0.9 / (judgements + 2)


def _share_left(judgements: Floats) -> Floats:
    """The share of the first judgement's fixable errors that remain after this many judgements."""
    left = np.cumprod([1, *(1 - _share_fixed(np.arange(1.0, judgements.max())))])
    shares: Floats = left[judgements.astype(int) - 1]
    return shares


def _f1(right: float, errors: float) -> float:
    return 100 * 2 * right / (2 * right + errors) if errors > 0 else 100.0
