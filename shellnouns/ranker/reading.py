"""What a pretrained question-answering model makes of a case, and when it is asked."""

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
