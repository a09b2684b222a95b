"""Convert the library's input, which may be dicts in the native format, to sentences."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from spans import InputError, Sentence, Span
from spans.formats.jsonl import from_record

SentenceLike: TypeAlias = Sentence | Mapping[str, Any]


def as_sentences(given: Iterable[SentenceLike]) -> list[Sentence]:
    sentences = []
    for index, each in enumerate(given):
        try:
            sentences.append(each if isinstance(each, Sentence) else _from_record(each))
        except InputError as error:
            raise InputError(f"sentence {index}: {error}") from None
    return sentences


def _from_record(record: Mapping[str, Any]) -> Sentence:
    try:
        return from_record(record)
    except InputError:  # Most records hold nothing of NumPy's, so they are not copied first.
        return from_record(_plain(record))


def _plain(value: Any) -> Any:
    """Replace NumPy's arrays, numbers and strings with Python's."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, Span):
        return Span._make(map(_plain, value))
    return list(map(_plain, value)) if isinstance(value, list | tuple | set) else value
