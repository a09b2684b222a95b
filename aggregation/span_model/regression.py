"""Logistic regression with a Gaussian prior, by Newton's method."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from aggregation.arrays import Bools, Floats

# Cases are taken this many at a time, which bounds the temporary arrays.
_CHUNK = 1 << 12
_SAFE_STEP = 0.1


class Cases(NamedTuple):
    features: Floats  # (features, cases)
    target: Floats  # A probability.
    offset: Floats
    weight: Floats


def logistic(cases: Cases, mean: Floats, precision: float | Floats, start: Floats, steps: int) -> Floats:
    """Take `steps` Newton steps from the coefficients `start`. `mean` and `precision` are the prior's."""
    chunks = [
        Cases(*(part[..., first : first + _CHUNK] for part in cases))
        for first in range(0, len(cases.target), _CHUNK)
    ]

    def cost(coefficients: Floats) -> float:
        total = float((precision * (coefficients - mean) ** 2).sum()) / 2
        for features, target, offset, weight in chunks:
            odds = coefficients @ features + offset
            total -= float(weight @ (log_expit(odds) - (1 - target) * odds))
        return total

    coefficients = start
    for _ in range(steps):
        gradient, hessian = precision * (mean - coefficients), precision * np.eye(len(mean))
        for stored, target, offset, weight in chunks:
            features = stored.astype(np.float64)
            predicted = expit(coefficients @ features + offset)
            gradient = gradient + features @ (weight * (target - predicted))
            hessian = hessian + (features * (weight * predicted * (1 - predicted))) @ features.T
        step = np.linalg.solve(hessian, gradient)
        # Only a long step can overshoot, and checking that costs as much as the step.
        while np.abs(step).max() > _SAFE_STEP and cost(coefficients + step) > cost(coefficients):
            step /= 2
        coefficients = coefficients + step
    return coefficients


def weighted_sum(weights: Floats, rows: Iterable[Floats | Bools], start: Floats) -> Floats:
    """Return `start + weights @ rows`, one row at a time so that no large temporary array is needed."""
    return sum((weight * row for weight, row in zip(weights, rows, strict=True)), start)
