"""Aggregation of votes among categories."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import fsum, isclose
from typing import Any, NamedTuple

import numpy as np

from aggregation import confusion_model
from aggregation.arrays import Floats, Ints
from spans import InputError


@dataclass(frozen=True)
class Consensus:
    """The result of `dawid_skene`. The arrays' axes follow `items`, `annotators` and `labels`."""

    items: list[Any]
    annotators: list[Any]
    labels: list[Any]
    posteriors: Floats  # (items, labels)
    confusions: Floats  # (annotators, true label, vote)
    iterations: int
    converged: bool

    @property
    def answers(self) -> dict[Any, Any]:
        """Each item's likeliest label."""
        if not self.items:
            return {}
        best = self.posteriors.round(5).argmax(axis=1).tolist()
        return {item: self.labels[code] for item, code in zip(self.items, best, strict=True)}


class Verdict(NamedTuple):
    answer: Any  # `None` when there is no vote or a tie.
    confidence: float


def dawid_skene(
    votes: Iterable[tuple[Hashable, Hashable, Hashable]] | Ints,
    *,
    prior: tuple[float, float] = confusion_model.PRIOR,
    max_iterations: int = 100,
    tolerance: float = 1e-4,
) -> Consensus:
    """Fit the Bayesian Dawid-Skene model to (item, annotator, label) rows, or to an array of such rows.

    `prior` is the Dirichlet weight of a right and of a wrong vote. A `tolerance` of 0 runs every iteration.
    """
    if min(prior) <= 0:
        raise InputError("the prior's weights must be above 0")
    columns: Any = votes.T if isinstance(votes, np.ndarray) else list(zip(*votes, strict=True)) or [()] * 3
    if len(columns) != 3:
        raise InputError("each vote is three things: an item, an annotator and a label")
    (items, item), (annotators, annotator), (labels, vote) = map(_encode, columns)
    classes = max(len(labels), 1)
    fit = confusion_model.fit(item, annotator, vote, classes, prior, max_iterations, tolerance)
    return Consensus(items, annotators, labels, fit.posteriors, fit.confusions, fit.iterations, fit.converged)


def weighted_vote(votes: Iterable[tuple[Hashable, float]]) -> Verdict:
    """The trust-weighted vote of Kolhatkar et al. (2013), from (answer, trust) pairs.

    The confidence is the winner's share of all the trust: 0.75 no, 0.75 yes and 1.0 yes give yes at 0.7.
    """
    trusts: dict[Hashable, list[float]] = defaultdict(list)
    for answer, trust in votes:
        if not 0 <= trust < float("inf"):
            raise InputError(f"trust must be 0 or more, not {trust}")
        trusts[answer].append(trust)
    totals = {answer: fsum(some) for answer, some in trusts.items()}
    if not any(totals.values()):
        return Verdict(None, 0.0)
    top = max(totals.values())
    leaders = [answer for answer, total in totals.items() if isclose(total, top)]
    return Verdict(leaders[0] if len(leaders) == 1 else None, top / fsum(totals.values()))


def _encode(column: Any) -> tuple[list[Any], Ints]:
    """Return the distinct values, sorted so that row order cannot matter, and each row's index among them."""
    if isinstance(column, np.ndarray) and column.dtype.kind == "i" and len(column):
        column = np.ascontiguousarray(column)
        if column.min() >= 0 and column.max() < 4 * len(column):  # Dense ids need no sort.
            present = np.bincount(column) > 0
            codes = column if present.all() else (np.cumsum(present) - 1)[column]
            return np.flatnonzero(present).tolist(), codes
    rows = column.tolist() if isinstance(column, np.ndarray) else column
    try:
        values = sorted(set(rows))
    except TypeError:
        values = sorted(set(rows), key=repr)
    code = {value: index for index, value in enumerate(values)}
    return values, np.fromiter(map(code.__getitem__, rows), dtype=np.int64, count=len(rows))
