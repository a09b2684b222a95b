"""Sums by key, which is how the model remembers words and labels. A key is a stable 64-bit hash."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from aggregation.arrays import Bools, Floats, Ints, numbered, total_by

# Sentences are divided into this many folds by their text. A cue is scored from the other folds only.
FOLDS = 32
_INDICES = 1 << 26  # More than the cases of any cue. That leaves 33 bits for its value.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@lru_cache(maxsize=1 << 17)
def key_of(text: str) -> int:
    """Unlike Python's `hash`, this is the same in every process."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def keys_of(texts: Iterable[str]) -> Ints:
    names, index = numbered(list(texts))
    return np.fromiter(map(key_of, names), dtype=np.uint64)[index]


def joined(*parts: Ints | Floats | Bools) -> Ints:
    """One key for each tuple of keys or small numbers. The arrays are broadcast."""
    key: Ints = np.zeros(1, dtype=np.uint64)
    for part in parts:
        key = (key + part.astype(np.uint64, copy=False) + _MULTIPLIER) * _MULTIPLIER
        key ^= key >> np.uint64(29)
    return key


@dataclass(frozen=True)
class Table:
    keys: Ints  # Sorted.
    sums: Floats

    def at(self, keys: Ints) -> Floats:
        """The sum for each key, or 0 if the table lacks it. Sorted keys are found fastest."""
        if not len(self.keys):
            return np.zeros(len(keys))
        index = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[index] == keys, self.sums[index], 0.0).astype(np.float64)


class Groups:
    """Cases grouped by key."""

    def __init__(self, keys: Ints) -> None:
        self.keys, self.group = np.unique(keys, return_inverse=True)

    def table(self, amounts: Floats) -> Table:
        return Table(self.keys, total_by(self.group, amounts, len(self.keys)).astype(np.float32))

    def look_up(self, table: Table) -> Floats:
        """(cases,): the table's sum for each case's key."""
        sums = table.sums.astype(np.float64) if table.keys is self.keys else table.at(self.keys)
        return sums[self.group]


class Cue:
    """Cases grouped into *cells* by a cue's value and their fold, so that none is evidence about itself."""

    def __init__(self, values: Ints, fold: Ints) -> None:
        # A case's index fills the low bits of its cell's key, as `sort` is much faster than `argsort`.
        index = np.arange(len(values), dtype=np.uint64)
        packed = np.sort((values // _INDICES // FOLDS * FOLDS + fold) * _INDICES + index)
        cell = packed // _INDICES
        is_first = np.diff(cell, prepend=~cell[:1]) != 0
        self._keys, self._cell = cell[is_first], np.empty(len(values), dtype=np.intp)
        self._cell[(packed - cell * _INDICES).astype(np.intp)] = np.cumsum(is_first) - 1
        value = self._keys // FOLDS
        self._value = np.cumsum(np.diff(value, prepend=value[:1]) > 0)  # (cells,)

    def sum_elsewhere(self, amounts: Floats) -> Floats:
        """(cases,): the sum of `amounts` over the cases that have the same value in another fold."""
        here = total_by(self._cell, amounts, len(self._value))
        elsewhere: Floats = np.maximum(total_by(self._value, here, 0)[self._value] - here, 0)
        return elsewhere[self._cell]

    def table(self, *amounts: Floats) -> Table:
        """Running totals by cell, (amounts, 1 + cells). Values seen in one fold only are left out."""
        here = np.array([total_by(self._cell, each, len(self._value)) for each in amounts])
        is_seen = here.sum(axis=0) > 0
        kept = is_seen & (total_by(self._value, is_seen, 0)[self._value] > 1)
        return Table(self._keys[kept], np.pad(np.cumsum(here[:, kept], axis=1), [(0, 0), (1, 0)]))

    def look_up(self, table: Table) -> list[Floats]:
        """For each of the table's amounts, what `sum_elsewhere` gives over the cases that made the table."""
        cell, first = self._keys, self._keys // FOLDS * FOLDS
        before, after, start, end = (
            np.searchsorted(table.keys, key) for key in (first, first + FOLDS, cell, cell + 1)
        )
        return [
            np.maximum(row[after] - row[before] - (row[end] - row[start]), 0)[self._cell]
            for row in table.sums
        ]
