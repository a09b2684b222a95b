"""Convert the library's input, which may be dicts in the native format, to sentences."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from spans import InputError, Sentence
from spans.formats.jsonl import from_record

SentenceLike: TypeAlias = Sentence | Mapping[str, Any]


def as_sentences(given: Iterable[SentenceLike]) -> list[Sentence]:
    sentences = []
    for index, each in enumerate(given):
        try:
            sentences.append(each if isinstance(each, Sentence) else from_record(each))
        except InputError as error:
            raise InputError(f"sentence {index}: {error}") from None
    return sentences
