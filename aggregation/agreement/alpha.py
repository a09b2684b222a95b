"""Krippendorff's alpha, for coding and for unitizing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations, pairwise
from math import fsum
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from aggregation.arrays import Floats
from spans import InputError

Unit = tuple[int, int, Any]  # Start, end and category.

_ROWS_AT_ONCE = 512


class Alpha(NamedTuple):
    """The observed and the expected disagreement. `value` is `None` when no disagreement was possible."""

    observed: float
    expected: float

    @property
    def value(self) -> float | None:
        return 1 - self.observed / self.expected if self.expected > 1e-15 else None


def _masi(shared: Floats, a: Floats, b: Floats) -> Floats:
    monotonicity = np.where(shared == np.maximum(a, b), 1, np.where(shared == np.minimum(a, b), 2 / 3, 1 / 3))
    return shared / (a + b - shared) * monotonicity


# One minus the distance between two sets that share something, from their sizes and what they share.
_SIMILARITIES: dict[str, Callable[[Floats, Floats, Floats], Floats]] = {
    "nominal": lambda shared, a, b: 1.0 * (shared == np.maximum(a, b)),
    "jaccard": lambda shared, a, b: shared / (a + b - shared),
    "dice": lambda shared, a, b: 2 * shared / (a + b),
    "masi": _masi,
}
DISTANCES = tuple(_SIMILARITIES)


def alpha(units: Iterable[Iterable[Any]], distance: str = "nominal") -> Alpha:
    """Each unit lists its coders' values: categories, or collections of things. `None` is a missing value."""
    if distance not in _SIMILARITIES:
        raise InputError(f'"{distance}" is not a distance; choose from {", ".join(DISTANCES)}')
    similarity = _SIMILARITIES[distance]
    valued = ([_as_set(value) for value in unit if value is not None] for unit in units)
    pairable = [unit for unit in valued if len(unit) > 1]
    counts = Counter(value for unit in pairable for value in unit)
    values = counts.total()
    if not values:
        return Alpha(0.0, 0.0)

    # Pairs that differ in nothing but their place are counted together.
    pairs: dict[tuple[int, int, int], float] = defaultdict(float)
    for unit in pairable:
        for a, b in combinations(unit, 2):
            pairs[len(a & b), len(a), len(b)] += 2 / (len(unit) - 1)
    shared, a_size, b_size = np.array(list(pairs), dtype=float).T
    observed = fsum(np.array(list(pairs.values())) * (1 - similarity(shared, a_size, b_size))) / values
    alike = (
        fsum(n * n for n in counts.values())
        if distance == "nominal"
        else _total_similarity(counts, similarity)
    )
    return Alpha(observed, (values * values - alike) / (values * (values - 1)))


def unitizing_alpha(raters: Sequence[Iterable[Unit]], length: int, begin: int = 0) -> Alpha:
    """The coefficient of 1995 as corrected in 2004, over all the categories, on one continuum.

    One rater's units of one category must not overlap.
    """
    return unitizing_over(
        [(length, [[(start - begin, end - begin, c) for start, end, c in units] for units in raters])]
    )


def unitizing_over(stretches: Iterable[tuple[int, Sequence[Iterable[Unit]]]]) -> Alpha:
    """The same for stretches that lie end to end, each with its length and its own raters' units.

    A stretch's disagreement is divided by its raters less one, as in coding. For chance, the nth raters of
    the stretches form one track. With the same number of raters throughout, this is the 2004 coefficient.
    """
    squares: list[float] = []
    tracks: list[int] = []  # Each track's length so far.
    last_end: dict[Hashable, dict[int, int]] = defaultdict(dict)
    lengths: dict[Hashable, Counter[int]] = defaultdict(Counter)
    gaps: dict[Hashable, list[int]] = defaultdict(list)
    continuum = 0
    for length, raters in stretches:
        if len(raters) < 2:
            continue
        sorted_units = [_by_category(units, length) for units in raters]
        tracks += [0] * (len(raters) - len(tracks))
        for track, by_category in enumerate(sorted_units):
            for category, units in by_category.items():
                for start, end in units:
                    gaps[category].append(tracks[track] + start - last_end[category].get(track, 0))
                    lengths[category][end - start] += 1
                    last_end[category][track] = tracks[track] + end
            tracks[track] += length
        continuum += length
        for a, b in combinations(sorted_units, 2):
            difference = sum(_difference(a.get(c, []), b.get(c, [])) for c in a.keys() | b.keys())
            squares.append(2 * difference / (len(raters) - 1))

    read, expected = sum(tracks), []
    for category, sizes in lengths.items():
        ends = [total - last_end[category].get(track, 0) for track, total in enumerate(tracks)]
        room = np.array(gaps[category] + ends)
        chance = fsum(
            count
            * (
                (sizes.total() - 1) / 3 * (2 * n**3 - 3 * n**2 + n)
                + n**2 * float(np.maximum(room - n + 1, 0).sum())
            )
            for n, count in sizes.items()
        )
        expected.append(
            2 / continuum * chance / (read * (read - 1) - sum(c * n * (n - 1) for n, c in sizes.items()))
        )
    return Alpha(fsum(squares) / (read * continuum) if read else 0.0, fsum(expected))


def _as_set(value: Any) -> frozenset[Hashable]:
    """A category is a set of one. So is the empty set, which then matches itself and nothing else."""
    things = frozenset(value) if isinstance(value, list | set | frozenset | range) else frozenset([value])
    return things or frozenset([frozenset()])


def _total_similarity(
    counts: Counter[frozenset[Hashable]], similarity: Callable[[Floats, Floats, Floats], Floats]
) -> float:
    """Over all ordered pairs of values. Only sets that share something count, so the product stays sparse."""
    column: dict[Hashable, int] = {}
    cells = [
        (row, column.setdefault(thing, len(column))) for row, value in enumerate(counts) for thing in value
    ]
    members = sparse.csr_array((np.ones(len(cells)), tuple(np.array(cells).T)))
    transposed, sizes, weights = (
        members.T.tocsr(),
        members.sum(axis=1),
        np.array(list(counts.values()), dtype=float),
    )
    total = 0.0
    for first in range(0, len(counts), _ROWS_AT_ONCE):
        shared = (members[first : first + _ROWS_AT_ONCE] @ transposed).tocoo()
        a, b = shared.row + first, shared.col
        total += float(weights[a] * weights[b] @ similarity(shared.data, sizes[a], sizes[b]))
    return total


def _by_category(units: Iterable[Unit], length: int) -> dict[Hashable, list[tuple[int, int]]]:
    grouped: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for start, end, category in sorted(units, key=lambda unit: unit[:2]):
        if not 0 <= start < end <= length:
            raise InputError(f"a unit of the category {category!r} is empty or lies outside the continuum")
        grouped[category].append((start, end))
    if any(start < end for some in grouped.values() for (_, end), (start, _) in pairwise(some)):
        raise InputError("one rater's units of one category overlap")
    return grouped


def _difference(ours: list[tuple[int, int]], theirs: list[tuple[int, int]]) -> int:
    """The squares of the unmatched ends of units that overlap, and of whole units that face a gap."""
    facing = [(a, b) for a in ours for b in theirs if a[0] < b[1] and b[0] < a[1]]
    alone = [*(set(ours) - {a for a, _ in facing}), *(set(theirs) - {b for _, b in facing})]
    return sum((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 for a, b in facing) + sum(
        (end - start) ** 2 for start, end in alone
    )
