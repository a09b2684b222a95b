"""Exact-span precision, recall and F1, from 0 to 100."""

from collections.abc import Iterable
from dataclasses import dataclass

from spans.span import Span


@dataclass(frozen=True)
class Score:
    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return _percent(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return _percent(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return _percent(2 * self.correct, self.predicted + self.gold)


def score(pairs: Iterable[tuple[Iterable[Span], Iterable[Span]]]) -> Score:
    """Micro-average over sentences, each given as (predicted, gold). Bounds and label must match."""
    correct = predicted = gold = 0
    for guesses, answers in pairs:
        guessed, right = set(guesses), set(answers)
        correct += len(guessed & right)
        predicted += len(guessed)
        gold += len(right)
    return Score(correct, predicted, gold)


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
