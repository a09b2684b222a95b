"""Mention detectors, without Django."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from detectors.dep import DepDetector
from spans import InputError, Sentence
from spans.span import ScoredSpans

__all__ = ["Detector", "load"]

DEFAULT = "dep"


class Detector(Protocol):
    name: str
    needs_parse: bool

    def detect(self, sentences: Iterable[Sentence]) -> Iterator[ScoredSpans]:
        """For each sentence, in order, its spans with a score from 0 to 1. Spans may nest."""


def load(name: str = DEFAULT) -> Detector:
    if name != DepDetector.name:
        raise InputError(f'there is no detector called "{name}"; choose {DepDetector.name}')
    return DepDetector()
