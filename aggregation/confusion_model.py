"""The Bayesian form of Dawid and Skene's (1979) model of categorical votes, fitted by variational EM."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import digamma

from aggregation.arrays import Floats, Ints

PRIOR = (1.5, 0.5)


@dataclass(frozen=True)
class Fit:
    posteriors: Floats  # (items, classes)
    confusions: Floats  # (annotators, true class, vote)
    iterations: int
    converged: bool


def fit(
    item: Ints,
    annotator: Ints,
    vote: Ints,
    classes: int,
    prior: tuple[float, float] = PRIOR,
    max_iterations: int = 100,
    tolerance: float = 1e-4,
) -> Fit:
    """Infer each item's class from three parallel arrays of codes, each counted from 0.

    `prior` is the Dirichlet weight of a right and of a wrong vote in each row of a confusion matrix.
    """
    items, annotators = int(item.max(initial=-1)) + 1, int(annotator.max(initial=-1)) + 1
    # A column for each (annotator, vote), so that both steps are one sparse product.
    ballots = _ballots(item, annotator * classes + vote, (items, annotators * classes))
    by_column = ballots.T
    voted = (by_column @ np.ones(items, dtype=np.float32)).reshape(annotators, classes)
    right, wrong = prior
    alpha = wrong + (right - wrong) * np.eye(classes)

    def m_step(posteriors: Floats) -> Floats:
        """The Dirichlet parameters of the confusions, (annotators, true class, vote)."""
        counts = np.empty((annotators, classes, classes))
        for true in range(1, classes):
            counts[:, true] = (by_column @ posteriors[true]).reshape(annotators, classes)
        counts[:, 0] = np.maximum(voted - counts[:, 1:].sum(axis=1), 0)  # Saves one sparse product.
        return alpha + counts

    def e_step(confusions: Floats, prevalence: Floats) -> Floats:
        """The posteriors, (classes, items), from log odds against class 0."""
        log_confusions = digamma(confusions) - digamma(confusions.sum(axis=2, keepdims=True))
        log_prevalence = digamma(prevalence)
        odds = np.zeros((classes, items), dtype=np.float32)
        for true in range(1, classes):
            odds[true] = ballots @ (log_confusions[:, true] - log_confusions[:, 0]).astype(np.float32).ravel()
            odds[true] += np.float32(log_prevalence[true] - log_prevalence[0])
        odds -= odds.max(axis=0)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=0)
        return odds

    # Start from each class's share of the item's votes.
    tally = (ballots @ np.tile(np.eye(classes, dtype=np.float32), (annotators, 1))).T
    posteriors = np.ascontiguousarray(tally / np.maximum(tally.sum(axis=0), 1))
    iterations, converged = 0, False
    while iterations < max_iterations and not converged:
        before = posteriors
        posteriors = e_step(m_step(posteriors), wrong + posteriors.sum(axis=1))
        converged = tolerance > 0 and float(np.abs(posteriors - before).max(initial=0)) < tolerance
        iterations += 1
    confusions = m_step(posteriors)
    return Fit(posteriors.T, confusions / confusions.sum(axis=2, keepdims=True), iterations, converged)


def _ballots(row: Ints, column: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """Build a sparse matrix with a 1 per vote. Sorting packed keys is several times faster than SciPy."""
    bits = shape[1].bit_length()
    keys = (row.astype(np.int64, copy=False) << bits) | column
    keys = keys.astype(np.int32) if shape[0] << bits < 2**31 else keys
    keys.sort()
    starts = np.searchsorted(keys, np.arange(shape[0] + 1, dtype=keys.dtype) << bits).astype(np.int32)
    columns = (keys & ((1 << bits) - 1)).astype(np.int32, copy=False)
    return sparse.csr_array((np.ones(len(keys), dtype=np.float32), columns, starts), shape=shape)
