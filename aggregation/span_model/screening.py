"""Find the judgements that deserve no weight."""

from collections.abc import Sequence
from dataclasses import dataclass

from spans import Sentence


@dataclass(frozen=True)
class Screen:
    @classmethod
    def fit(cls, sentences: Sequence[Sentence]) -> "Screen":
        return cls()

    def apply(self, sentence: Sentence) -> tuple[Sentence, dict[str, str]]:
        return sentence, {}
