"""What every method returns."""

from dataclasses import dataclass
from typing import NamedTuple

from spans.span import ScoredSpans


class Voter(NamedTuple):
    name: str
    is_detector: bool = False


@dataclass(frozen=True)
class Silver:
    """`spans` holds, for each sentence given, the spans that were kept and their probabilities."""

    spans: list[ScoredSpans]
