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
    """The keys renumbered from 0."""
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def compact(indices: Ints) -> Ints:
    """The same indices in as few bytes as hold them. Widen them again before any arithmetic."""
    return indices.astype(np.min_scalar_type(indices.max(initial=0)))


def unroll(counts: Ints) -> tuple[Ints, Ints]:
    """For counts 2, 0, 1: the owners 0, 0, 2 and the steps 0, 1, 0."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def normalised(weights: Floats) -> Floats:
    """Each row divided by its sum."""
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares
