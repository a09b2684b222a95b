"""Agreement within the judgements of a corpus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aggregation.agreement.alpha import DISTANCES, Alpha, Unit, alpha, unitizing_over
from aggregation.arrays import Floats
from aggregation.inputs import SentenceLike, as_sentences
from spans import InputError, Span
from spans.span import in_order

DEEPEST = 3  # Spans that are nested deeper are counted at this depth.


class Estimate(NamedTuple):
    """F1 from 0 to 100, its 95% bootstrap interval over sentences, and the number of marks behind it."""

    f1: float
    low: float
    high: float
    marks: int


@dataclass(frozen=True)
class Agreement:
    """`pairwise` is `None` if nobody marked anything. Depth 0 is outermost."""

    sentences: int
    annotators: int
    pairwise: Estimate | None
    by_depth: dict[int, Estimate]
    alphas: dict[str, Alpha]


def measure(sentences: Iterable[SentenceLike], *, resamples: int = 1000, seed: int = 0) -> Agreement:
    """Agreement on the sentences that have two judgements or more."""
    shared = [sentence for sentence in as_sentences(sentences) if len(sentence.annotations) > 1]
    if not shared:
        raise InputError(
            'no sentence has "annotations" from two annotators, so there is no agreement to measure'
        )
    # Sorted by content, so that the figures depend neither on names nor on the input's order.
    answers = sorted((s.tokens, sorted(in_order(marks) for marks in s.annotations.values())) for s in shared)

    tallies = np.array([_tally(judgements) for _, judgements in answers])  # (sentences, 3, depths)
    tallies = np.concatenate([tallies, tallies.sum(axis=2, keepdims=True)], axis=2)
    *by_depth, overall = _estimates(tallies, resamples, seed)

    units = [[{(row, span) for span in marks} for marks in judged] for row, (_, judged) in enumerate(answers)]
    alphas = {distance: alpha(units, distance) for distance in DISTANCES}
    stretches = ((len(tokens), [_layered(marks) for marks in judged]) for tokens, judged in answers)
    alphas["unitizing"] = unitizing_over(stretches)
    return Agreement(
        sentences=len(shared),
        annotators=len({name for sentence in shared for name in sentence.annotations}),
        pairwise=overall,
        by_depth={depth: estimate for depth, estimate in enumerate(by_depth) if estimate},
        alphas=alphas,
    )


def _tally(judgements: Sequence[list[Span]]) -> Floats:
    """(3, depths): count the matches and the comparisons over all pairs of judges, and the marks.

    A mark's depth is how many of the same judge's marks lie around it. It matches the other judge's equal
    span at any depth, so missing an outer mention does not also count against the inner one.
    """
    votes = Counter(span for marks in judgements for span in marks)
    tally = np.zeros((3, DEEPEST + 1))
    for marks in judgements:
        for index, span in enumerate(marks):
            depth = sum(outer.end >= span.end and outer.width > span.width for outer in marks[:index])
            tally[:, min(depth, DEEPEST)] += votes[span] - 1, len(judgements) - 1, 1
    return tally


def _estimates(tallies: Floats, resamples: int, seed: int) -> list[Estimate | None]:
    """Bootstrap over sentences, giving one estimate per depth, or `None` where there is no mark."""
    rng, flat, size = np.random.default_rng(seed), tallies.reshape(len(tallies), -1), len(tallies)
    picks = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(resamples))
    samples = np.array([flat.sum(axis=0), *(pick @ flat for pick in picks)]).reshape(-1, *tallies.shape[1:])
    estimates: list[Estimate | None] = []
    for matches, comparisons, marks in samples.transpose(2, 1, 0):
        f1 = 100 * matches[comparisons > 0] / comparisons[comparisons > 0]
        if marks[0]:
            low, high = np.percentile(f1, [2.5, 97.5]).tolist()
            estimates.append(Estimate(float(f1[0]), low, high, int(marks[0])))
        else:
            estimates.append(None)
    return estimates


def _layered(marks: list[Span]) -> list[Unit]:
    """Unitizing allows no overlap within a category, so each layer of nesting is a category of its own."""
    units: list[Unit] = []
    for start, end, label in marks:
        taken = {layer for _, before, (other, layer) in units if other == label and before > start}
        units.append((start, end, (label, min(set(range(len(taken) + 1)) - taken))))
    return units
