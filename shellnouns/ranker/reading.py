"""Decide for which cases to run the reader, a pretrained question-answering model, and load it."""

import logging
import os
from collections.abc import Callable
from functools import cache

from shellnouns.ranker.cases import Case
from shellnouns.ranker.reader_output import Reading
from spans import InputError

SWITCH = "TILEATTACK_READER"

_log = logging.getLogger(__name__)

Reader = Callable[[Case], Reading | None]


def never(case: Case) -> None:
    return None


def always(case: Case) -> Reading | None:
    return _pretrained()(case)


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


@cache
def _pretrained() -> Reader:
    from shellnouns.ranker import roberta

    try:
        return roberta.Roberta(roberta.fetch()).read
    except Exception as error:  # noqa: BLE001 - Hub, network and file errors have no common base class.
        message = "Ranking less accurately, because %s could not be loaded (%s). Set %s=never to stop trying."
        _log.warning(message, roberta.NAME, str(error).partition("\n")[0], SWITCH)
        return never
