"""Coreference chains, and the CoNLL score that compares two sets of them."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

import numpy as np

M = TypeVar("M", bound=Hashable)


class ChainScore(NamedTuple):
    """F1 from 0 to 100, by each of the three metrics of the CoNLL-2012 shared task."""

    muc: float
    b_cubed: float
    ceaf_e: float

    @property
    def conll(self) -> float:
        return fmean(self)


def joined(groups: Iterable[Iterable[M]]) -> list[list[M]]:
    """Merge the groups that share a mention. Mentions keep the order in which they first came."""
    chain_of: dict[M, list[M]] = {}
    for group in groups:
        chains = [chain_of.setdefault(mention, [mention]) for mention in group]
        largest = max(chains, key=len, default=[])
        for chain in chains:
            if chain_of[chain[0]] is not largest:
                largest += chain
                chain_of.update(dict.fromkeys(chain, largest))
    in_order: dict[int, list[M]] = {}
    for mention, chain in chain_of.items():
        in_order.setdefault(id(chain), []).append(mention)
    return list(in_order.values())


def score(documents: Iterable[tuple[Sequence[Collection[M]], Sequence[Collection[M]]]]) -> ChainScore:
    """Pool the (found, gold) chains of each document. Chains of one mention are left out."""
    totals = np.zeros((3, 4))  # For each metric: precision's numerator and denominator, and then recall's.
    for pair in documents:
        found, gold = ([chain for chain in chains if len(chain) > 1] for chains in pair)
        totals += _counts(found, gold)
    precision, recall = (totals[:, at] / np.maximum(totals[:, at + 1], 1) for at in (0, 2))
    return ChainScore(*map(float, 200 * precision * recall / np.maximum(precision + recall, 1e-12)))


def _counts(found: Sequence[Collection[M]], gold: Sequence[Collection[M]]) -> list[list[float]]:
    from scipy.optimize import linear_sum_assignment

    in_gold = {mention: index for index, chain in enumerate(gold) for mention in chain}
    shared = np.zeros((len(found), len(gold)))
    for row, chain in zip(shared, found, strict=True):
        for index, count in Counter(in_gold[each] for each in chain if each in in_gold).items():
            row[index] = count
    rows, columns = (np.array([len(chain) for chain in chains], dtype=float) for chains in (found, gold))
    links = np.maximum(shared - 1, 0).sum()
    similarity = 2 * shared / np.add.outer(rows, columns)
    aligned = similarity[linear_sum_assignment(similarity, maximize=True)].sum()
    return [
        [links, (rows - 1).sum(), links, (columns - 1).sum()],
        [(shared**2 / rows[:, None]).sum(), rows.sum(), (shared**2 / columns).sum(), columns.sum()],
        [aligned, len(found), aligned, len(gold)],
    ]
