"""The registry of detector kinds. Each module or folder in this package registers one kind when imported."""

import pkgutil
from dataclasses import dataclass
from importlib import import_module

from spans import InputError

DEFAULT = "compact"


@dataclass(frozen=True)
class Kind:
    """The web process lists the kinds, so only `module`, imported on first use, may load torch or spaCy."""

    module: str  # Defines `train(training)` and `load(folder, data, scheme)`, which return a `Model`.
    description: str  # Shown in the console, after the kind's name.
    needs_parse: bool = False  # It cannot detect with neither a parse nor the language's spaCy model.
    takes_encoder: bool = False
    needs_dev: bool = True


KINDS: dict[str, Kind] = {}


def register(name: str, kind: Kind) -> None:
    if KINDS.setdefault(name, kind) != kind:
        raise ValueError(f'another kind of detector is already registered as "{name}"')


def discover() -> None:
    """Import every kind in this package. The default goes first, so that it leads `KINDS`."""
    for name in [DEFAULT, *(found.name for found in pkgutil.iter_modules(__path__))]:
        import_module(f"{__name__}.{name}")


def named(name: str) -> Kind:
    if name not in KINDS:
        raise InputError(f'"{name}" is not a kind of detector; choose from {", ".join(KINDS)}')
    return KINDS[name]
