"""The reader's output for one case, and the candidates' features that are computed from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shellnouns.ranker.cases import Case, Place
from shellnouns.ranker.constituents import Constituent
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.fitting import Floats

# Log probabilities are clipped here, because differences below it carry no information.
_FLOOR = -12.0


@dataclass
class Reading:
    """`pieces` gives the first and last word piece of each (sentence, token) that the model saw."""

    pieces: dict[tuple[int, int], tuple[int, int]]
    answer_starts: Floats  # (pieces,) log probabilities
    answer_ends: Floats  # (pieces,)
    similarity: Floats  # (pieces,) cosine similarity to the noun
    attention: NDArray[np.float32]  # (pieces, 2 * heads), from the determiner, then from the noun

    def names(self) -> list[str]:
        columns = range(self.attention.shape[1])
        attention = (f"attention {column} {part}" for part in ("to its head", "to it") for column in columns)
        return ["starts the answer", "ends the answer", "its head is like the noun", *attention]

    def features(self, case: Case, spans: dict[Place, Constituent]) -> Floats:
        """Return (spans, names) values, scaled to suit one prior. Spans that the model did not see get 0."""
        seen, located = [], []
        for row, (place, span) in enumerate(spans.items()):
            start, end = core(case.sentences[place.sentence].tokens, place.start, place.end)
            pieces = [self.pieces.get((place.sentence, token)) for token in (start, end - 1, span.head)]
            at_start, at_end, at_head = pieces
            if at_start and at_end and at_head:
                seen.append(row)
                located.append((at_start[0], at_end[1], at_head[0]))
        first, last, head = np.array(located, int).reshape(-1, 3).T
        cumulative = self.attention.cumsum(axis=0, dtype=float)
        features = np.zeros((len(spans), len(self.names())))
        features[seen] = np.column_stack(
            [
                (self.answer_starts[first] - _FLOOR).clip(0) / 3,
                (self.answer_ends[last] - _FLOOR).clip(0) / 3,
                8 * self.similarity[head],
                3 * np.sqrt(self.attention[head]),
                2 * np.sqrt(cumulative[last] - cumulative[first] + self.attention[first]),
            ]
        )
        return features
