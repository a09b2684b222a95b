"""Turn many noisy judgements into one silver standard, without Django."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from aggregation import heads
from aggregation.result import Silver
from spans import InputError, Sentence

__all__ = ["Silver", "aggregate"]


class Method(NamedTuple):
    run: Callable[[Sequence[Sentence], int], Silver]
    needs_parse: bool


METHODS = {
    "madge": Method(heads.madge, needs_parse=True),
    "majority": Method(heads.majority, needs_parse=True),
}
DEFAULT = "madge"


def aggregate(sentences: Iterable[Sentence], method: str = DEFAULT, *, seed: int = 0) -> Silver:
    """Aggregate each sentence's `annotations` and `detectors`. `seed` breaks ties."""
    return method_named(method).run(list(sentences), seed)


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f'"{name}" is not an aggregation method; choose from {", ".join(METHODS)}')
    return METHODS[name]
