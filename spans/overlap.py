"""A task's overlap rule: which spans may appear together in one answer."""

from collections.abc import Iterable
from enum import StrEnum

from spans.errors import InputError
from spans.span import Span


class Overlap(StrEnum):
    FLAT = "flat"  # No two spans share a token.
    NESTED = "nested"  # A span may lie wholly inside another.
    CROSSING = "crossing"  # Spans may overlap in any way.

    @classmethod
    def named(cls, name: str) -> "Overlap":
        if name not in list(cls):
            raise InputError(f'"{name}" is not an overlap rule; choose from {", ".join(cls)}')
        return cls(name)

    def forbids(self, a: Span, b: Span) -> bool:
        """Whether the two spans conflict. Spans on exactly the same tokens conflict under every rule."""
        if a[:2] == b[:2]:
            return True
        return a.overlaps(b) if self is Overlap.FLAT else self is Overlap.NESTED and a.crosses(b)

    def keep_compatible(self, spans: Iterable[Span]) -> list[Span]:
        """Take the spans in the order given, and skip each one that conflicts with one already taken."""
        kept: list[Span] = []
        for span in spans:
            if not any(self.forbids(span, other) for other in kept):
                kept.append(span)
        return kept
