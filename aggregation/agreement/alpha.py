"""Krippendorff's alpha, for coding and for unitizing."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import fsum, sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from aggregation.arrays import Floats, Ints
from spans import InputError

Unit = tuple[int, int, Any]  # Start, end and category.
_Units = dict[Hashable, list[tuple[int, int]]]  # One rater's units, by category.
_Similarity = Callable[[Floats, Floats, Floats], Floats]

_CHUNK = 512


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


# One minus the distance between two overlapping sets, from the sizes of their intersection and of each.
_SIMILARITIES: dict[str, _Similarity] = {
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

    # Tagged with their unit, values overlap only within it. Each pair there weighs 1 / (its values - 1).
    within: dict[frozenset[Hashable], float] = {
        frozenset((index, thing) for thing in value): count / sqrt(len(unit) - 1)
        for index, unit in enumerate(pairable)
        for value, count in Counter(unit).items()
    }
    pairs = fsum(len(unit) ** 2 / (len(unit) - 1) for unit in pairable)
    is_unanimous = len(within) == len(pairable)  # Then rounding must not leave a trace of disagreement.
    observed = 0.0 if is_unanimous else (pairs - _total_similarity(within, similarity)) / values
    is_nominal = distance == "nominal"
    alike = fsum(n * n for n in counts.values()) if is_nominal else _total_similarity(counts, similarity)
    return Alpha(observed, (values * values - alike) / (values * (values - 1)))


def unitizing_alpha(raters: Sequence[Iterable[Unit]], length: int, begin: int = 0) -> Alpha:
    """The coefficient of 1995 as corrected in 2004, over all the categories, on one continuum.

    One rater's units of one category must not overlap.
    """
    shifted = [[(start - begin, end - begin, c) for start, end, c in units] for units in raters]
    return unitizing_over([(length, shifted)])


def unitizing_over(stretches: Iterable[tuple[int, Sequence[Iterable[Unit]]]]) -> Alpha:
    """Unitizing alpha over consecutive stretches of text, each with its length and its own raters' units.

    A stretch's disagreement is divided by its number of raters minus one, as in coding. With the same number
    of raters throughout, this is the 2004 coefficient.
    """
    rated = [(n, [_by_category(units, n) for units in raters]) for n, raters in stretches if len(raters) > 1]
    continuum, read = sum(n for n, _ in rated), sum(n * len(raters) for n, raters in rated)
    squares = fsum(2 * _differences(raters) / (len(raters) - 1) for _, raters in rated)
    expected = fsum(_expected(sizes, gaps, continuum, read) for sizes, gaps in _sizes_and_gaps(rated))
    return Alpha(squares / (read * continuum) if read else 0.0, expected)


def _sizes_and_gaps(stretches: list[tuple[int, list[_Units]]]) -> Iterator[tuple[Counter[int], Ints]]:
    """Yield the lengths of each category's units, and of its gaps. All the nth raters form one track."""
    tracks: Counter[int] = Counter()  # Each track's length so far.
    last_end: dict[Hashable, Counter[int]] = defaultdict(Counter)
    sizes: dict[Hashable, Counter[int]] = defaultdict(Counter)
    gaps: dict[Hashable, list[int]] = defaultdict(list)
    for length, raters in stretches:
        for track, by_category in enumerate(raters):
            for category, units in by_category.items():
                for start, end in units:
                    gaps[category].append(tracks[track] + start - last_end[category][track])
                    sizes[category][end - start] += 1
                    last_end[category][track] = tracks[track] + end
            tracks[track] += length
    for category, ends in last_end.items():
        yield sizes[category], np.array(gaps[category] + [tracks[track] - ends[track] for track in tracks])


def _expected(sizes: Counter[int], gaps: Ints, continuum: int, read: int) -> float:
    """The expected disagreement in one category. `read` is the summed length of all the tracks."""
    terms = []
    for n, count in sizes.items():
        against_units = (sizes.total() - 1) / 3 * (2 * n**3 - 3 * n**2 + n)
        terms.append(count * (against_units + n**2 * float(np.maximum(gaps - n + 1, 0).sum())))
    pairs = read * (read - 1) - sum(count * n * (n - 1) for n, count in sizes.items())
    return 2 / continuum * fsum(terms) / pairs


def _as_set(value: Any) -> frozenset[Hashable]:
    """Turn a category into a set of one. An empty set becomes a set of one too, and matches only itself."""
    things = frozenset(value) if isinstance(value, list | set | frozenset | range) else frozenset([value])
    return things or frozenset([frozenset()])


def _total_similarity(counts: Mapping[frozenset[Hashable], float], similarity: _Similarity) -> float:
    """Sum the similarity of all ordered pairs of values. Disjoint sets add 0, so the product stays sparse."""
    column: dict[Hashable, int] = {}
    cells = [(row, column.setdefault(x, len(column))) for row, value in enumerate(counts) for x in value]
    members = sparse.csr_array((np.ones(len(cells)), tuple(np.array(cells).T)))
    transposed, sizes = members.T.tocsr(), members.sum(axis=1)
    weights, total = np.array(list(counts.values()), dtype=float), 0.0
    for first in range(0, len(counts), _CHUNK):
        shared = (members[first : first + _CHUNK] @ transposed).tocoo()
        a, b = shared.row + first, shared.col
        total += float(weights[a] * weights[b] @ similarity(shared.data, sizes[a], sizes[b]))
    return total


def _by_category(units: Iterable[Unit], length: int) -> _Units:
    grouped: _Units = defaultdict(list)
    for start, end, category in sorted(units, key=lambda unit: unit[:2]):
        if not 0 <= start < end <= length:
            raise InputError(f"a unit of the category {category!r} is empty or lies outside the continuum")
        grouped[category].append((start, end))
    if any(start < end for some in grouped.values() for (_, end), (start, _) in pairwise(some)):
        raise InputError("one rater's units of one category overlap")
    return grouped


def _differences(raters: list[_Units]) -> int:
    """Over all pairs of raters, sum the squares of unmatched ends, and of whole units that face a gap.

    Equal units are handled together, so the work grows with the distinct units and not with the pairs.
    """
    owners: dict[Hashable, dict[tuple[int, int], int]] = defaultdict(Counter)  # One bit for each rater.
    for rater, by_category in enumerate(raters):
        for category, units in by_category.items():
            for unit in units:
                owners[category][unit] |= 1 << rater
    total = 0
    for owned in owners.values():
        facing, ordered = dict(owned), sorted(owned)
        for index, a in enumerate(ordered):
            for b in ordered[index + 1 : bisect_left(ordered, (a[1], 0))]:
                total += (
                    owned[a].bit_count() * owned[b].bit_count() * ((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)
                )
                facing[a] |= owned[b]
                facing[b] |= owned[a]
            total += owned[a].bit_count() * (len(raters) - facing[a].bit_count()) * (a[1] - a[0]) ** 2
    return total
