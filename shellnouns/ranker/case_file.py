"""Cases as JSON Lines: `sentences`, `anaphor`, and optionally `spaces`, `noun` and `antecedent`."""

import json
from collections.abc import Iterator
from typing import Any

from shellnouns.ranker.cases import Case, Place
from spans import InputError, Sentence
from spans.formats import Source, jsonl
from spans.formats.records import json_records

Record = dict[str, Any]


def read_cases(source: Source, *, answered: bool = False) -> Iterator[tuple[Record, Case]]:
    """Yield each JSON record with its case. "antecedent" is required if `answered`, and otherwise ignored.

    An export has null there for an anaphor that is not settled. Such a line is no answered case.
    """
    case, has_unsettled = None, False
    for line, record in json_records(source):
        if answered and "antecedent" in record and record["antecedent"] is None:
            source.notice("an anaphor has no antecedent yet, so it is left out", line)
            has_unsettled = True
            continue
        try:
            case = _case(record, answered)
        except InputError as error:
            raise source.error(error, line) from None
        yield record, case
    if case is None:
        raise source.error("no anaphor has an antecedent yet" if has_unsettled else "the file holds no cases")


def _case(record: Record, answered: bool) -> Case:
    sentences = _sentences(record)
    anaphor = _place(record, "anaphor", sentences)
    noun = record.get("noun")
    if noun is not None and not isinstance(noun, str):
        raise InputError('"noun" must be a string')
    noun = (noun or "").strip() or sentences[anaphor.sentence].tokens[anaphor.end - 1]
    return Case(sentences, anaphor, noun, _place(record, "antecedent", sentences) if answered else None)


def _sentences(record: Record) -> list[Sentence]:
    if "sentences" not in record:
        raise InputError('"sentences" is missing')
    rows, spaces = record["sentences"], record.get("spaces")
    if not isinstance(rows, list) or not rows or not all(isinstance(row, list) for row in rows):
        raise InputError('"sentences" must be a list of sentences, each a list of tokens')
    if spaces is None:
        spaces = [None] * len(rows)
    if not isinstance(spaces, list) or len(spaces) != len(rows):
        raise InputError(f'"spaces" must hold a list for each of the {len(rows)} sentences')
    sentences = []
    for index, (tokens, sentence_spaces) in enumerate(zip(rows, spaces, strict=True)):
        try:
            sentences.append(jsonl.from_record({"tokens": tokens, "spaces": sentence_spaces}))
        except InputError as error:
            raise InputError(f"in sentence {index}, {error}") from None
    return sentences


def _place(record: Record, name: str, sentences: list[Sentence]) -> Place:
    if (value := record.get(name)) is None:
        raise InputError(f'"{name}" is missing')
    if not isinstance(value, list) or len(value) != 3 or not all(map(_is_whole, value)):
        raise InputError(f'"{name}" must be three whole numbers: [sentence, start, end]')
    place = Place(*map(int, value))
    given = f'"{name}" is {json.dumps(place)}'
    if not 0 <= place.sentence < len(sentences):
        raise InputError(f"{given}, but the sentences are numbered 0 to {len(sentences) - 1}")
    if not 0 <= place.start < place.end:
        raise InputError(f"{given}, but must start at 0 or later and end after that")
    if place.end > (length := len(sentences[place.sentence].tokens)):
        raise InputError(f"{given}, which ends past its sentence's {length} tokens")
    return place


def _is_whole(value: object) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())
