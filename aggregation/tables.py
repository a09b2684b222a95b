"""Sums by key, which is how the model remembers words and labels. A key is a stable 64-bit hash."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from aggregation.arrays import Bools, Floats, Ints, total_by

# Sentences are divided into this many folds by their text. A cue is scored from the other folds only.
FOLDS = 32
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@lru_cache(maxsize=1 << 17)
def key_of(text: str) -> int:
    """Unlike Python's `hash`, this is the same in every process."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def keys_of(texts: Iterable[str]) -> Ints:
    return np.fromiter(map(key_of, texts), dtype=np.uint64)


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
    """Cases grouped by a cue's value and their fold, so that no case is evidence about itself."""

    def __init__(self, values: Ints, fold: Ints) -> None:
        self._cells = Groups(values // np.uint64(FOLDS) * np.uint64(FOLDS) + fold.astype(np.uint64))
        value = self._cells.keys // np.uint64(FOLDS)
        self._value = np.cumsum(np.diff(value, prepend=value[:1]) > 0)  # (cells,)

    def sum_elsewhere(self, amounts: Floats) -> Floats:
        """(cases,): the sum of `amounts` over the cases that have the same value in another fold."""
        here = total_by(self._cells.group, amounts, len(self._value))
        return np.maximum(total_by(self._value, here, 0)[self._value] - here, 0)[self._cells.group]

    def table(self, amounts: Floats) -> Table:
        """Running totals by value and fold. Values seen in one fold only are many and say little, so go."""
        here = total_by(self._cells.group, amounts, len(self._value))
        kept = (here > 0) & (total_by(self._value, here > 0, 0)[self._value] > 1)
        return Table(self._cells.keys[kept], np.concatenate([[0], np.cumsum(here[kept])]))

    def look_up(self, table: Table) -> Floats:
        """(cases,): what `sum_elsewhere` gives, but over the cases from which the table was made."""
        cell = self._cells.keys
        first = cell // np.uint64(FOLDS) * np.uint64(FOLDS)

        def between(low: Ints, high: Ints) -> Floats:
            ends = np.searchsorted(table.keys, low), np.searchsorted(table.keys, high, "right")
            sums: Floats = table.sums[ends[1]] - table.sums[ends[0]]
            return sums

        elsewhere = between(first, first + np.uint64(FOLDS - 1)) - between(cell, cell)
        return np.maximum(elsewhere, 0)[self._cells.group]
