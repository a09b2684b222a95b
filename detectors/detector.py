"""What every kind of detector has in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from detectors import storage
from detectors.decoding import Scheme, Thresholds
from detectors.fingerprints import Fingerprints
from spans import InputError, Sentence
from spans.batches import batched
from spans.span import ScoredSpans

HIGH_F1, HIGH_RECALL = SETTINGS = ("high-f1", "high-recall")
# Sentences are sorted by length within this many, which bounds both padding and memory.
_CHUNK = 512


class Report(NamedTuple):
    """How far training has come. `dev_f1` is given at the end of each epoch."""

    step: int
    steps: int
    epoch: int
    dev_f1: float | None = None


@dataclass(frozen=True)
class Training:
    """One training run's inputs. `epochs` and `encoder` default to the kind's own."""

    train: Sequence[Sentence]
    dev: Sequence[Sentence]
    scheme: Scheme
    language: str
    seed: int
    epochs: int | None
    encoder: str | None
    report: Callable[[Report], None]


class Model(Protocol):
    """The part that differs between kinds."""

    def candidates(self, sentences: Sequence[Sentence]) -> list[ScoredSpans]:
        """Each sentence's plausible spans with their probabilities. They may clash."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any files, and return the rest as JSON data."""


@dataclass(frozen=True)
class Detector:
    """Get one from `detectors.load` or `detectors.train`."""

    kind: str
    language: str
    scheme: Scheme
    thresholds: Thresholds
    dev_f1: float
    trained_on: Fingerprints
    _model: Model

    def detect(self, sentences: Iterable[Sentence], setting: str = HIGH_F1) -> Iterator[ScoredSpans]:
        """For each sentence, in order, its spans with scores from 0 to 1.

        "high-f1" gives those that score 0.5 or more, and "high-recall" adds less likely ones.
        A kind that has to parse leaves its parse on a sentence that had none.
        """
        if setting not in SETTINGS:
            raise InputError(f'"{setting}" is not a setting; choose from {", ".join(SETTINGS)}')
        threshold = self.thresholds.high_f1 if setting == HIGH_F1 else self.thresholds.high_recall
        for chunk in batched(sentences, _CHUNK):
            for candidates in self._model.candidates(chunk):
                kept = self.scheme.decode(candidates, threshold)
                yield {span: self.thresholds.centred(score) for span, score in kept.items()}

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the folder whole or not at all. Only an earlier model is ever replaced."""
        with storage.writing(Path(folder)) as (draft, description):
            description |= {
                "kind": self.kind,
                "language": self.language,
                "scheme": asdict(self.scheme),
                "thresholds": asdict(self.thresholds),
                "dev_f1": self.dev_f1,
                "trained_on": self.trained_on.encode(),
                "model": self._model.save(draft),
            }
