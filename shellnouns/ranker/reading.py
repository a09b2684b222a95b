"""Decide for which cases to run the reader, a pretrained question-answering model, and load it."""

import logging
import os
import time
from collections.abc import Callable

from shellnouns.ranker.cases import Case
from shellnouns.ranker.reader_output import Reading
from spans import InputError

SWITCH = "TILEATTACK_READER"
_RETRY_SECONDS = 600

_log = logging.getLogger(__name__)

Reader = Callable[[Case], Reading | None]


def never(case: Case) -> None:
    return None


def always(case: Case) -> Reading | None:
    return PRETRAINED.read(case)


def unless_parsed(case: Case) -> Reading | None:
    """Read only cases that lack a parse, so that parsed input needs no spaCy, torch or download."""
    return None if all(sentence.parse for sentence in case.sentences) else always(case)


def cached(reader: Reader) -> Reader:
    """Cache a reader's outputs by the case's text, whatever its parse. This takes about 400 KB per case."""
    readings: dict[object, Reading | None] = {}

    def read(case: Case) -> Reading | None:
        key = case.anaphor, case.noun, *(sentence.text for sentence in case.sentences)
        if key not in readings:
            readings[key] = reader(case)
        return readings[key]

    return read


def choose_reader(default: Reader) -> Reader:
    """Return the reader that TILEATTACK_READER names, or `default` if the variable is not set."""
    readers: dict[str, Reader] = {"": default, "always": always, "never": never}
    if (setting := os.environ.get(SWITCH, "")) not in readers:
        raise InputError(f'{SWITCH} is "{setting}", but must be "always" or "never", or not set')
    return readers[setting]


class Pretrained:
    """Loads the model when a case first needs it. After a failure, it reads nothing for a while."""

    def __init__(self) -> None:
        self._model: Reader | None = None
        self._next_try = -float("inf")
        self.problem = ""  # Why the last attempt to load it failed.

    def read(self, case: Case) -> Reading | None:
        if self._model is None and time.monotonic() >= self._next_try:
            self._load()
        return self._model(case) if self._model else None

    def try_again(self) -> None:
        """Forget any failure, so that the next case loads the model."""
        self._next_try, self.problem = -float("inf"), ""

    def _load(self) -> None:
        from shellnouns.ranker import roberta

        try:
            self._model = roberta.Roberta(roberta.fetch()).read
        except Exception as error:  # noqa: BLE001 - Hub, network and file errors have no common base class.
            self._next_try = time.monotonic() + _RETRY_SECONDS
            cause = str(error).partition("\n")[0]
            self.problem = f"{roberta.NAME} could not be loaded ({cause})"
            _log.warning(
                "Ranking less accurately, because %s. Set %s=never to stop trying.", self.problem, SWITCH
            )


PRETRAINED = Pretrained()
