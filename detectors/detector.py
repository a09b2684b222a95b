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
# A model gets this many sentences at a time: enough to group by length, few enough to bound memory.
_CHUNK = 512


class TrainingProgress(NamedTuple):
    """What training passes to its `report` callback. `dev_f1` is set only at the end of an epoch."""

    step: int
    steps: int
    epoch: int
    dev_f1: float | None = None


@dataclass(frozen=True)
class Training:
    """The inputs to a kind's `train`. Where `epochs` or `encoder` is None, the kind uses its default."""

    train: Sequence[Sentence]
    dev: Sequence[Sentence]
    scheme: Scheme
    language: str
    seed: int
    epochs: int | None
    encoder: str | None
    report: Callable[[TrainingProgress], None]
    # For each training sentence, the probabilities to learn in place of its gold.
    soft_targets: Sequence[ScoredSpans] | None = None


class Model(Protocol):
    """The part of a detector that each kind implements."""

    def candidates(self, sentences: Sequence[Sentence]) -> list[ScoredSpans]:
        """Return each sentence's plausible spans with their probabilities. They may overlap in any way."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any files into `folder`, and return the JSON data that the kind's `load` will receive."""


@dataclass(frozen=True)
class Detector:
    """A trained model with its scheme and thresholds. Get one from `detectors.load` or `detectors.train`."""

    kind: str
    language: str
    scheme: Scheme
    thresholds: Thresholds
    dev_f1: float | None  # None if it was trained without dev sentences.
    trained_on: Fingerprints
    _model: Model

    def detect(self, sentences: Iterable[Sentence], setting: str = HIGH_F1) -> Iterator[ScoredSpans]:
        """Yield each sentence's spans, in order, with scores from 0 to 1.

        "high-f1" gives those that score 0.5 or more, and "high-recall" adds less likely ones.
        A kind that runs a parser also sets `parse` on each sentence that had none.
        """
        if setting not in SETTINGS:
            raise InputError(f'"{setting}" is not a setting; choose from {", ".join(SETTINGS)}')
        threshold = self.thresholds.high_f1 if setting == HIGH_F1 else self.thresholds.high_recall
        for chunk in batched(sentences, _CHUNK):
            for candidates in self._model.candidates(chunk):
                kept = self.scheme.decode(candidates, threshold)
                yield {span: self.thresholds.centred(score) for span, score in kept.items()}

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the folder completely or not at all. An existing one must be empty or a saved detector."""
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
