"""The Bayesian form of Dawid and Skene's (1979) model of categorical votes, fitted by variational EM."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import digamma

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]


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
    *,
    prior: tuple[float, float] = (2.0, 1.0),
    max_iterations: int = 100,
    tolerance: float = 1e-5,
) -> Fit:
    """Infer each item's class from three parallel arrays of codes, each counted from 0.

    `prior` is the Dirichlet weight of a right and of a wrong vote in each row of a confusion matrix.
    """
    items, annotators = int(item.max(initial=-1)) + 1, int(annotator.max(initial=-1)) + 1
    # A column for each (annotator, vote), so that both steps are one sparse product.
    ballots = sparse.csr_array(
        (np.ones(len(item)), (item, annotator * classes + vote)), shape=(items, annotators * classes)
    )
    by_column = ballots.T
    cast = (by_column @ np.ones(items)).reshape(annotators, classes)
    right, wrong = prior
    alpha = wrong + (right - wrong) * np.eye(classes)

    def m_step(posteriors: Floats) -> Floats:
        """The Dirichlet parameters of the confusions, (annotators, true class, vote)."""
        counts = np.empty((annotators, classes, classes))
        for true in range(1, classes):
            counts[:, true] = (by_column @ posteriors[true]).reshape(annotators, classes)
        counts[:, 0] = np.maximum(cast - counts[:, 1:].sum(axis=1), 0)  # The rest, without a product.
        return alpha + counts

    def e_step(confusions: Floats, prevalence: Floats) -> Floats:
        """The posteriors, (classes, items), from log odds against class 0."""
        log_confusions = digamma(confusions) - digamma(confusions.sum(axis=2, keepdims=True))
        log_prevalence = digamma(prevalence)
        odds = np.zeros((classes, items))
        for true in range(1, classes):
            odds[true] = ballots @ (log_confusions[:, true] - log_confusions[:, 0]).ravel()
            odds[true] += log_prevalence[true] - log_prevalence[0]
        odds -= odds.max(axis=0)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=0)
        return odds

    tally = np.bincount(vote * items + item, minlength=classes * items).reshape(classes, items)
    posteriors = tally / np.maximum(tally.sum(axis=0), 1)
    iterations, converged = 0, False
    while iterations < max_iterations and not converged:
        before = posteriors
        posteriors = e_step(m_step(posteriors), wrong + posteriors.sum(axis=1))
        converged = tolerance > 0 and float(np.abs(posteriors - before).max(initial=0)) < tolerance
        iterations += 1
    confusions = m_step(posteriors)
    return Fit(posteriors.T, confusions / confusions.sum(axis=2, keepdims=True), iterations, converged)
