"""The span, and how spans relate to each other."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias


class Span(NamedTuple):
    """The tokens `start` up to but not including `end`. The label is empty when the task has none."""

    start: int
    end: int
    label: str = ""

    @property
    def width(self) -> int:
        return self.end - self.start

    def covers(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def crosses(self, other: "Span") -> bool:
        """Whether the spans overlap without either containing the other."""
        return self.start < other.start < self.end < other.end or (
            other.start < self.start < other.end < self.end
        )

    def unlabelled(self) -> "Span":
        return Span(self.start, self.end)


ScoredSpans: TypeAlias = dict[Span, float]
# A corpus has few distinct spans. Looking one up is faster than making it, and saves memory.
_shared = lru_cache(maxsize=2**14, typed=True)(Span)


def in_order(spans: Iterable[Span]) -> list[Span]:
    """The distinct spans in reading order, outer before inner."""
    return sorted(set(spans), key=lambda span: (span.start, -span.end, span.label))


def scored_to_rows(spans: Mapping[Span, float]) -> list[list[Any]]:
    """Convert to the `[start, end, label, score]` rows that files and the database store."""
    return [[*span, spans[span]] for span in in_order(spans)]


def scored_from_rows(rows: Iterable[Sequence[Any]]) -> ScoredSpans:
    return {_shared(start, end, label): score for start, end, label, score in rows}


def spans_from_rows(rows: Iterable[Sequence[Any]]) -> list[Span]:
    return [_shared(*row[:3]) for row in rows]
