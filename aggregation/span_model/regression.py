"""Logistic regression with a Gaussian prior, by Newton's method."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from aggregation.arrays import Floats

# Cases are taken this many at a time, which bounds the temporary arrays.
_CHUNK = 1 << 15


class Cases(NamedTuple):
    features: Floats  # (features, cases)
    target: Floats  # A probability.
    offset: Floats
    weight: Floats


def logistic(cases: Cases, centre: Floats, precision: float | Floats, start: Floats, steps: int) -> Floats:
    """The coefficients, after so many steps from `start`."""
    chunks = [
        Cases(*(part[..., first : first + _CHUNK] for part in cases))
        for first in range(0, len(cases.target), _CHUNK)
    ]

    def cost(coefficients: Floats) -> float:
        total = float((precision * (coefficients - centre) ** 2).sum()) / 2
        for features, target, offset, weight in chunks:
            odds = coefficients @ features + offset
            total -= float(weight @ (log_expit(odds) - (1 - target) * odds))
        return total

    coefficients, before = start, cost(start)
    for _ in range(steps):
        gradient, hessian = precision * (centre - coefficients), precision * np.eye(len(centre))
        for stored, target, offset, weight in chunks:
            features = stored.astype(np.float64)
            predicted = expit(coefficients @ features + offset)
            gradient = gradient + features @ (weight * (target - predicted))
            hessian = hessian + (features * (weight * predicted * (1 - predicted))) @ features.T
        step = np.linalg.solve(hessian, gradient)
        while (after := cost(coefficients + step)) > before and np.abs(step).max() > 1e-6:
            step /= 2
        coefficients, before = coefficients + step, after
    return coefficients
