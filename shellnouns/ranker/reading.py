"""What a pretrained question-answering model makes of a case, and when it is asked."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from shellnouns.ranker.cases import Case, Place
from shellnouns.ranker.constituents import Constituent
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.fitting import Floats
from spans import InputError

SWITCH = "TILEATTACK_READER"

# Below this log probability, the model's doubts say nothing more.
_FLOOR = -12.0

_log = logging.getLogger(__name__)


@dataclass
class Reading:
    """`pieces` gives the first and last word piece of each (sentence, token) that the model saw."""

    pieces: dict[tuple[int, int], tuple[int, int]]
    answer_starts: Floats  # (pieces,) log probabilities
    answer_ends: Floats  # (pieces,)
    likeness: Floats  # (pieces,) the cosine with the noun
    attention: NDArray[np.float32]  # (pieces, 2 * heads), paid by the determiner and then by the noun

    def names(self) -> list[str]:
        columns = range(self.attention.shape[1])
        attention = (f"attention {column} {part}" for part in ("to its head", "to it") for column in columns)
        return ["starts the answer", "ends the answer", "its head is like the noun", *attention]

    def features(self, case: Case, spans: dict[Place, Constituent]) -> Floats:
        """(spans, names). They are scaled to share one prior, and are zero for a span that was not seen."""
        seen, located = [], []
        for row, (place, span) in enumerate(spans.items()):
            start, end = core(case.sentences[place.sentence].tokens, place.start, place.end)
            opening, closing, heading = (
                self.pieces.get((place.sentence, token)) for token in (start, end - 1, span.head)
            )
            if opening and closing and heading:
                seen.append(row)
                located.append((opening[0], closing[1], heading[0]))
        first, last, head = np.array(located, int).reshape(-1, 3).T
        running = self.attention.cumsum(axis=0, dtype=float)
        features = np.zeros((len(spans), len(self.names())))
        features[seen] = np.column_stack(
            [
                (self.answer_starts[first] - _FLOOR).clip(0) / 3,
                (self.answer_ends[last] - _FLOOR).clip(0) / 3,
                8 * self.likeness[head],
                3 * np.sqrt(self.attention[head]),
                2 * np.sqrt(running[last] - running[first] + self.attention[first]),
            ]
        )
        return features


Reader = Callable[[Case], Reading | None]


def never(case: Case) -> None:
    return None


def always(case: Case) -> Reading | None:
    return _pretrained()(case)


def unless_parsed(case: Case) -> Reading | None:
    """Whoever brings parses needs no model at all: neither spaCy's, nor torch, nor a download."""
    return None if all(sentence.parse for sentence in case.sentences) else always(case)


def remembering(reader: Reader) -> Reader:
    """For cases that are met again, whatever their parse. It keeps about 400 KB a case."""
    readings: dict[object, Reading | None] = {}

    def read(case: Case) -> Reading | None:
        key = case.anaphor, case.noun, *(sentence.text for sentence in case.sentences)
        if key not in readings:
            readings[key] = reader(case)
        return readings[key]

    return read


def chosen(default: Reader) -> Reader:
    """The environment has the last word."""
    readers: dict[str, Reader] = {"": default, "always": always, "never": never}
    if (setting := os.environ.get(SWITCH, "")) not in readers:
        raise InputError(f'{SWITCH} is "{setting}", but must be "always" or "never", or not set')
    return readers[setting]


@cache
def _pretrained() -> Reader:
    from shellnouns.ranker import roberta

    try:
        return roberta.Roberta(roberta.fetch()).read
    except Exception as error:  # noqa: BLE001 - The hub, the network and a damaged file each raise their own.
        _log.warning(
            "Ranking less accurately, because %s could not be loaded (%s). Set %s=never to stop trying.",
            roberta.NAME,
            str(error).partition("\n")[0],
            SWITCH,
        )
        return never
