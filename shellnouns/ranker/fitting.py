"""A conditional logit: each choice is a softmax over the summed weights of its options' features."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, float]
Floats = NDArray[np.float64]


class Choice(NamedTuple):
    options: list[dict[str, float]]
    right: int  # The index of the correct option.


def score(weights: Weights, option: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in option.items())


def fit(choices: Iterable[Choice], centre: Weights, precision: float) -> Weights:
    """Return the MAP weights under a Gaussian prior with mean `centre`. Unseen features keep their mean."""
    from scipy.sparse import csr_array

    columns: dict[str, int] = {}
    blocks, sizes, rights = [], [], []
    for options, right in choices:
        indices = [columns.setdefault(name, len(columns)) for option in options for name in option]
        values = [value for option in options for value in option.values()]
        blocks.append((np.array(values), np.array(indices, np.int32), np.array([len(o) for o in options])))
        sizes.append(len(options))
        rights.append(right)
    if not blocks:
        return dict(centre)
    data, indexed, widths = map(np.concatenate, zip(*blocks, strict=True))
    features = csr_array((data, indexed, np.r_[0, widths.cumsum()]))  # (options, features)
    return _optimise(features, list(columns), sizes, rights, centre, precision)


def fit_dense(
    choices: Iterable[tuple[Floats, int]], names: list[str], centre: Weights, precision: float
) -> Weights:
    """Like `fit`, but each choice's options are an array (options, names). It needs at least one choice."""
    blocks, rights = zip(*choices, strict=True)
    return _optimise(np.vstack(blocks), names, list(map(len, blocks)), list(rights), centre, precision)


def _optimise(
    features: Any, names: list[str], sizes: list[int], rights: list[int], centre: Weights, precision: float
) -> Weights:
    """Fit by L-BFGS. Choice i has the next `sizes[i]` rows of `features`, of which `rights[i]` is correct."""
    from scipy.optimize import minimize

    starts = np.cumsum([0, *sizes[:-1]])  # (choices,)
    right_rows = starts + rights
    prior = np.array([centre.get(name, 0.0) for name in names])

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        scores = features @ weights
        scores -= np.maximum.reduceat(scores, starts).repeat(sizes)
        totals = np.add.reduceat(np.exp(scores), starts)
        errors = np.exp(scores) / totals.repeat(sizes)
        errors[right_rows] -= 1
        shift = weights - prior
        loss = np.log(totals).sum() - scores[right_rows].sum() + precision / 2 * shift @ shift
        return loss, features.T @ errors + precision * shift

    best = minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B").x
    return centre | {name: round(float(weight), 4) for name, weight in zip(names, best, strict=True)}
