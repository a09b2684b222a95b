"""Lists of spans as flat arrays."""

from collections.abc import Collection, Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from aggregation.arrays import Ints
from spans import Span


class Rows(NamedTuple):
    """The spans of some answers, one row each."""

    answer: Ints
    extent: Ints  # (sentence * size + start) * size + end, where size exceeds any sentence's length
    labels: list[str]

    @classmethod
    def of(cls, answers: Sequence[Collection[Span]], sentence: Ints, size: int) -> "Rows":
        spans = list(chain.from_iterable(answers))
        answer = np.repeat(np.arange(len(answers)), np.fromiter(map(len, answers), dtype=int))
        start, end = (np.fromiter(map(itemgetter(edge), spans), dtype=int) for edge in (0, 1))
        return cls(answer, (sentence[answer] * size + start) * size + end, list(map(itemgetter(2), spans)))
