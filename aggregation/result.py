"""What every method returns."""

from dataclasses import dataclass
from typing import NamedTuple

from spans.span import ScoredSpans


class Voter(NamedTuple):
    name: str
    is_detector: bool = False


@dataclass(frozen=True)
class Silver:
    """For each sentence given: the spans that were kept, with their probabilities, and the sentence's doubt.

    Doubt is how many spans are expected to be wrong or missing.
    """

    spans: list[ScoredSpans]
    doubt: list[float]

    @classmethod
    def of_winners(cls, spans: list[ScoredSpans]) -> "Silver":
        """For a method that knows nothing of the spans that it did not keep."""
        return cls(spans, [sum(1 - probability for probability in kept.values()) for kept in spans])
