"""The English linker scores each earlier mention as the antecedent, with one hidden layer."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from linking.answers import Mention
from linking.linker.english.features import cases
from linking.text import Text

SHIPPED = Path(__file__).with_name("linker.npz")
# A mention's features have other weights as the later of a pair, as the earlier one, and as a new entity.
LATER, EARLIER, ALONE = ROLES = ("later ", "earlier ", "alone ")


class Model:
    def __init__(
        self, names: Sequence[str], hidden: NDArray[np.floating], output: NDArray[np.floating]
    ) -> None:
        """`hidden` has a row for each feature's name. The first row is all zeros, for unknown features."""
        self._rows = {name: row for row, name in enumerate(names)}
        self._hidden, self._output = hidden.astype(np.float32), output.astype(np.float32)

    def rank(self, text: Text, mentions: Sequence[Mention]) -> list[dict[int, float]]:
        """As for `linker.decide`."""
        as_earlier, ranked = np.zeros((len(mentions), len(self._output)), np.float32), []
        for index, (features, candidates, pairs) in enumerate(cases(text, mentions)):
            later, as_earlier[index], alone = self._sums([role + each for each in features] for role in ROLES)
            linked = [self._sums(pairs) + later + as_earlier[candidates]] if pairs else []
            scores = np.vstack([alone, *linked]).clip(min=0) @ self._output
            odds = np.exp(scores - scores.max())
            ranked.append(dict(zip([index, *candidates], (odds / odds.sum()).tolist(), strict=True)))
        return ranked

    def _sums(self, groups: Iterable[list[str]]) -> NDArray[np.float32]:
        rows = [[self._rows.get(name, 0) for name in names] for names in groups]
        sums: NDArray[np.float32] = self._hidden[rows].sum(axis=1)
        return sums


@cache
def shipped() -> Model:
    with np.load(SHIPPED) as stored:
        return Model(stored["names"].tolist(), stored["hidden"], stored["output"])
