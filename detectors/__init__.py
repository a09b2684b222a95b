"""Trainable mention detectors, without Django. spaCy and torch load on first use."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path

from detectors import kinds, storage
from detectors.decoding import UNTUNED, Scheme, Thresholds, tune
from detectors.detector import Detector, Training, TrainingProgress
from detectors.fingerprints import Fingerprints
from detectors.kinds import KINDS
from spans import InputError, Sentence

__all__ = ["KINDS", "Detector", "Report", "load", "train"]

Report = TrainingProgress  # Its public name.

# The detectors for English noun phrases that come with the package, the more accurate first.
SHIPPED = {name: Path(__file__).with_name("english") / name for name in ("compact", "dep")}

kinds.discover()


def load(model: str | PathLike[str] = "compact") -> Detector:
    """Load a shipped detector by name ("compact" or "dep"), or a saved one from its folder."""
    folder = SHIPPED[model] if isinstance(model, str) and model in SHIPPED else Path(model)
    if not folder.is_dir():
        raise InputError(f'there is no detector "{model}"; give a folder, or one of {", ".join(SHIPPED)}')
    saved = storage.read(folder)
    try:
        scheme, thresholds = Scheme(**saved["scheme"]), Thresholds(**saved["thresholds"])
        loaded = import_module(kinds.named(saved["kind"]).module).load(folder, saved["model"], scheme)
        seen = Fingerprints.decode(saved["trained_on"])
        return Detector(saved["kind"], saved["language"], scheme, thresholds, saved["dev_f1"], seen, loaded)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, RuntimeError, OSError) as error:
        cause = f"{storage.FORMAT.file} does not describe it ({error!r:.100})"
        raise storage.FORMAT.damaged(folder, cause) from None


def train(
    kind: str,
    sentences: Iterable[Sentence],
    dev: Iterable[Sentence] | None = None,
    *,
    language: str = "en",
    seed: int = 0,
    epochs: int | None = None,
    encoder: str | None = None,
    report: Callable[[TrainingProgress], None] = lambda progress: None,
) -> Detector:
    """Train a detector on the sentences' `gold`. `dev` is used for early stopping and to tune thresholds.

    The kind "quick" does without it, and then has fixed thresholds and no `dev_f1`.
    """
    chosen = kinds.named(kind)
    if encoder and not chosen.takes_encoder:
        takers = " or ".join(name for name, other in KINDS.items() if other.takes_encoder)
        raise InputError(f"only the kind {takers} takes an encoder")
    if dev is None and chosen.needs_dev:
        raise InputError(f"the kind {kind} needs dev sentences (--dev), to stop its training")
    examples, held_out = _with_gold(sentences, "training"), [] if dev is None else _with_gold(dev, "dev")
    scheme = Scheme.of(examples)
    if held_out and not {span.label for sentence in held_out for span in sentence.gold or ()} & set(
        scheme.labels
    ):
        raise InputError("the training and dev sentences have no label in common")
    training = Training(examples, held_out, scheme, language, seed, epochs, encoder, report)
    model = import_module(chosen.module).train(training)
    seen = Fingerprints.of(examples + held_out)
    if not held_out:
        return Detector(kind, language, scheme, UNTUNED, None, seen, model)
    thresholds, dev_f1 = tune(scheme, model.candidates(held_out), held_out)
    return Detector(kind, language, scheme, thresholds, round(dev_f1, 2), seen, model)


def train_on_silver(
    sentences: Sequence[Sentence],
    thresholds: Thresholds,
    *,
    language: str = "en",
    encoder: str | None = None,
    report: Callable[[TrainingProgress], None] = lambda progress: None,
) -> Detector:
    """Train a detector of the kind "quick" on the probabilities in the sentences' `spans`, not on gold."""
    examples = [replace(sentence, gold=list(sentence.spans or ())) for sentence in sentences]
    scheme, targets = Scheme.of(examples), [sentence.spans or {} for sentence in sentences]
    training = Training(examples, [], scheme, language, 0, None, encoder, report, targets)
    model = import_module(kinds.named("quick").module).train(training)
    return Detector("quick", language, scheme, thresholds, None, Fingerprints.of(examples), model)


def _with_gold(sentences: Iterable[Sentence], purpose: str) -> list[Sentence]:
    kept = [sentence for sentence in sentences if sentence.gold is not None]
    if not any(sentence.gold for sentence in kept):
        raise InputError(f'the {purpose} sentences have no "gold" spans')
    return kept
