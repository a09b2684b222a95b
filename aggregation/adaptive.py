"""Which item should get the next judgement, when it needs no more, and what more of them would buy."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from aggregation.span_model.evidence import usable
from spans import Sentence
from spans.span import ScoredSpans

UNJUDGED = 1000.0
# A claim sets priority = min(priority, FIRST_CLAIMED) * AFTER_CLAIM.
FIRST_CLAIMED, AFTER_CLAIM = 0.04, 0.5
DEFAULT_CONFIDENCE = 0.95

_REMOVED = 0.25
_POINTS = 40


class Standing(NamedTuple):
    """What one run says of one item."""

    tokens: int
    judgements: int
    doubt: float
    spans: int
    expected_right: float

    @classmethod
    def of(cls, sentence: Sentence, silver_spans: ScoredSpans, doubt: float) -> "Standing":
        judgements = len(usable(sentence))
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
    return min(_REMOVED * (standing.doubt + 0.01) / max(standing.tokens, 1), UNJUDGED / 2)


def after_claim(priority: float) -> float:
    return min(priority, FIRST_CLAIMED) * AFTER_CLAIM


def is_confident(standing: Standing, confidence: float) -> bool:
    """At 0.95, whether fewer than five errors are expected for each hundred spans."""
    return standing.judgements >= 2 and standing.doubt < (1 - confidence) * max(standing.spans, 1)


def forecast(standings: Iterable[Standing], *, most: int, adaptive: bool) -> list[Point]:
    """The F1 now, and then after more and more judgements. Empty until an item has been judged."""
    tokens, judgements, doubt, spans, _ = np.array(list(standings), dtype=float).reshape(-1, 5).T
    judged = judgements > 0
    if not judged.any():
        return []
    doubt = np.where(judged, doubt, tokens * doubt[judged].sum() / tokens[judged].sum())
    total = 2 * max(spans[judged].sum(), 1) * tokens.sum() / tokens[judged].sum()
    points = [Point(0, 0, float(100 * max(1 - doubt.sum() / total, 0)))]
    for count in range(1, min(most, _POINTS) + 1):
        if (short := judgements < count).any():
            doubt = np.where(short & (count > 1), doubt * (1 - _REMOVED), doubt)
            bought, read, _ = points[-1]
            f1 = float(100 * max(1 - doubt.sum() / total, 0))
            points.append(Point(bought + int(short.sum()), read + int(tokens[short].sum()), f1))
    return points
