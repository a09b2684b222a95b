"""Array types and operations that the models share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def total_by(group: Ints, values: Floats | Ints | Bools | None, groups: int) -> Floats:
    """The sum of the values in each group; without values, the group's size."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def codes(keys: Ints) -> Ints:
    """Renumber the distinct keys from 0, in sorted order."""
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def distinct(keys: Ints) -> Ints:
    """The same as `np.unique`, which hashes and is several times slower."""
    ordered = np.sort(keys, axis=None)
    is_first: Bools = np.append(True, ordered[1:] != ordered[:-1])
    return ordered[is_first[: len(ordered)]]


def numbered(names: list[str]) -> tuple[list[str], Ints]:
    """The distinct names in order of first use, and each given name's index among them."""
    code = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return list(code), np.fromiter(map(code.__getitem__, names), dtype=np.intp, count=len(names))


def compact(indices: Ints) -> Ints:
    """Store indices in the smallest unsigned type that holds them. Widen them before any arithmetic."""
    return indices.astype(np.min_scalar_type(indices.max(initial=0)))


def widened(array: NDArray[Any]) -> NDArray[Any]:
    """Undo `compact`, as native integers also index much faster. Any other array is left as it is."""
    return array.astype(np.intp) if array.dtype.kind == "u" else array


def unroll(counts: Ints) -> tuple[Ints, Ints]:
    """Repeat each index by its count, and number the repeats: 2, 0, 1 gives (0, 0, 2) and (0, 1, 0)."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def pairs_in_group(wanted: Ints, group: Ints, groups: int) -> tuple[Ints, Ints]:
    """Every (i, j) with `wanted[i] == group[j]`. `group` must be sorted."""
    sizes = np.bincount(group, minlength=groups)
    i, step = unroll(sizes[wanted])
    return i, (np.cumsum(sizes) - sizes)[wanted][i] + step


def is_among(keys: Ints, known: Ints) -> Bools:
    """Like `np.isin`, but faster, as `known` must be sorted and not negative."""
    found: Bools = np.append(known, -1)[np.searchsorted(known, keys)] == keys
    return found


def normalised(weights: Floats) -> Floats:
    """Each row divided by its sum."""
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares
