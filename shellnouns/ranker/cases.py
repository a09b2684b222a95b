"""The ranker's input, a `Case`, and its output, a list of `Candidate`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from shellnouns.ranker.equivalence import core
from spans import Sentence

SHOWN = 10


class Place(NamedTuple):
    """A half-open range of tokens in one of a case's sentences."""

    sentence: int
    start: int
    end: int


class Candidate(NamedTuple):
    """`score` is the ranker's probability; a case's scores sum to one."""

    sentence: int
    start: int
    end: int
    score: float


@dataclass
class Case:
    """An anaphor among consecutive sentences. Only training and scoring read `antecedent`."""

    sentences: list[Sentence]
    anaphor: Place
    noun: str
    antecedent: Place | None = None

    def is_answered_by(self, span: Place | Candidate) -> bool:
        if self.antecedent is None or self.antecedent.sentence != span.sentence:
            return False
        tokens = self.sentences[span.sentence].tokens
        return core(tokens, span.start, span.end) == core(tokens, self.antecedent.start, self.antecedent.end)


def shown(candidates: Iterable[Candidate], sentence: int) -> list[Candidate]:
    """Return the candidates that annotators see for one sentence: its ten best, best first."""
    within = (candidate for candidate in candidates if candidate.sentence == sentence)
    return sorted(within, key=lambda candidate: -candidate.score)[:SHOWN]
