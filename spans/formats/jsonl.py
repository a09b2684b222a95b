"""The native format: one JSON object per sentence. `docs/formats.md` describes each field."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from spans.errors import InputError
from spans.formats import unread
from spans.formats.records import NOT_TEXT, TOO_COMPLEX, Record, holds_non_text, json_records
from spans.formats.source import Source
from spans.formats.writing import Request
from spans.parse import Parse
from spans.sentence import ROLES, Offsets, Sentence, Suggestion, join_tokens, locate
from spans.span import ScoredSpans, Span, in_order, scored_to_rows

_FIELDS = frozenset(
    {"doc", "sent", "tokens", "spaces", "text", "offsets", "parse"}
    | {"gold", "role", "annotations", "detectors", "spans"}
)
# Our commands add these. They may look like spans, and are meant to be passed on unread.
_OUR_EXTRAS = (
    "anaphors",
    "earlier_gold",
    "entity_ids",
    "excluded_annotations",
    "superseded_annotations",
    "chains",
    "mentions",
    "gold_entity_ids",
    "link_annotations",
    "suggested",
    "meta",
)
_PARSE_COLUMNS = {"heads": int, "deps": str, "pos": str, "tags": str, "lemmas": str, "feats": str}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_LARGEST_NUMBER = 2**31 - 1
# Valid in a JSON string, but escaped because many programs treat them as line breaks.
_LINE_SEPARATORS = re.compile("[\x85\u2028\u2029]")
# Equal spans and tokens share one object, which halves the memory of a large crowd.
_shared_span = lru_cache(maxsize=1 << 16)(Span)
_shared_token = lru_cache(maxsize=1 << 16)(str)


def read(source: Source) -> Iterator[Sentence]:
    # Filled only for records without "sent", so a numbered file needs no memory per document.
    next_number: dict[str, int] = {}
    before, checked = None, set(_OUR_EXTRAS)
    for number, record in _records(source):
        try:
            sentence = from_record(record)
        except InputError as error:
            raise source.error(error, number) from None
        if fresh := sentence.extra.keys() - checked:
            filled = {name: sentence.extra[name] for name in sorted(fresh) if sentence.extra[name]}
            unread.check_fields(source, filled, number)
            checked.update(filled)
        sentence.line = number
        sentence.doc = sentence.doc or source.stem
        if record.get("sent") is None:
            follows = before is not None and before.doc == sentence.doc
            sentence.number = before.number + 1 if before and follows else next_number.get(sentence.doc, 0)
            next_number[sentence.doc] = sentence.number + 1
        yield (before := sentence)


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    """Write every layer unchanged, ignoring the request's layer and label."""
    return (as_line(to_record(sentence)) for sentence in sentences)


def as_line(record: Mapping[str, Any]) -> str:
    line = _encode(record)
    return _LINE_SEPARATORS.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"


def to_record(sentence: Sentence) -> Record:
    tokens, spaces = sentence.tokens, sentence.spaces
    record: Record = {"doc": sentence.doc, "sent": sentence.number, "tokens": tokens, "spaces": spaces}
    if _spaced(tokens, spaces) != (sentence.text, sentence.offsets):
        record["text"] = sentence.text
        if locate(tokens, sentence.text) != sentence.offsets:
            record["offsets"] = sentence.offsets
    if sentence.gold is not None:
        record["gold"] = sentence.gold
    if sentence.gold is not None or sentence.role != "evaluation":
        record["role"] = sentence.role
    if sentence.annotations:
        record["annotations"] = sentence.annotations
    if sentence.assisted:
        record["assisted"] = {name: each._asdict() for name, each in sentence.assisted.items()}
    if sentence.detectors:
        record["detectors"] = {name: scored_to_rows(spans) for name, spans in sentence.detectors.items()}
    if sentence.spans is not None:
        record["spans"] = scored_to_rows(sentence.spans)
    if sentence.parse:
        record["parse"] = parse_to_record(sentence.parse)
    return record | sentence.extra


def parse_to_record(parse: Parse) -> Record:
    return {name: value for name in (*_PARSE_COLUMNS, "parser") if (value := getattr(parse, name))}


def from_record(record: Mapping[str, Any]) -> Sentence:
    """Validate one record and build its sentence. Raises `InputError`."""
    if "tokens" not in record:
        raise InputError('"tokens" is missing')
    tokens = _list_of(str, record["tokens"], '"tokens"')
    if not tokens or not all(tokens):
        raise InputError('"tokens" holds an empty string' if tokens else '"tokens" is empty')
    length = len(tokens)
    text, offsets = _layout(record, tokens)
    gold, spans, parse = record.get("gold"), record.get("spans"), record.get("parse")
    assisted = _assisted(record.get("assisted"), length)
    known = _FIELDS | {"assisted"} if assisted else _FIELDS
    return Sentence(
        tokens=list(map(_shared_token, tokens)),
        text=text,
        offsets=offsets,
        doc=_doc(record.get("doc")),
        number=_number(record.get("sent")),
        parse=None if parse is None else _parse(parse, length),
        gold=None if gold is None else in_order(_spans(gold, length, '"gold"')),
        role=_role(record.get("role")),
        annotations={
            name: in_order(_spans(rows, length, f'the annotations of "{name}"'))
            for name, rows in _by_name(record, "annotations")
        },
        detectors={
            name: _spans(rows, length, f'the detector "{name}"')
            for name, rows in _by_name(record, "detectors")
        },
        spans=None if spans is None else _spans(spans, length, '"spans"'),
        extra={name: value for name, value in record.items() if name not in known},
        assisted=assisted,
    )


def _records(source: Source) -> Iterator[tuple[int, Record]]:
    if re.match(r"\s*(\[\s*\{|\{\s*\n)", next(source.pieces(), "")):
        yield from json_records(source)  # One array, or indented objects.
        return
    for number, line in source.lines():
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            cause = f"this is not valid JSON ({error.msg}, column {min(error.pos + 1, len(line))})"
            raise source.error(f"{cause}; each line must hold one whole object", number) from None
        except (RecursionError, ValueError):
            raise source.error(TOO_COMPLEX, number) from None
        if not isinstance(record, dict):
            raise source.error('each line must be a JSON object, such as {"tokens": ["A", "wolf"]}', number)
        if holds_non_text(record, line):
            raise source.error(NOT_TEXT, number)
        yield number, record


def _spaced(tokens: list[str], spaces: list[bool]) -> tuple[str, Offsets]:
    return join_tokens(tokens, [" " if space else "" for space in spaces])


def _layout(record: Mapping[str, Any], tokens: list[str]) -> tuple[str, Offsets]:
    text, offsets, spaces = record.get("text"), record.get("offsets"), record.get("spaces")
    if spaces is None:
        spaces = [True] * len(tokens)
    elif len(_list_of(bool, spaces, '"spaces"')) != len(tokens):
        raise InputError(f'"spaces" has {len(spaces)} entries for {len(tokens)} tokens')
    if text is None:
        return _spaced(tokens, spaces)
    if not isinstance(text, str):
        raise InputError('"text" must be a string')
    if offsets is not None:
        return text, _offsets(offsets, len(tokens), len(text))
    if located := locate(tokens, text):
        return text, located
    raise InputError('"text" is not the tokens with white space between them; add "offsets", or drop "text"')


def _offsets(value: object, count: int, text_length: int) -> Offsets:
    if not isinstance(value, list) or len(value) != count:
        raise InputError('"offsets" must hold one [start, end] pair for each token')
    offsets, before = [], (0, 0)
    for row in value:
        if len(_list_of(int, row, 'each pair in "offsets"')) != 2 or not 0 <= row[0] < row[1] <= text_length:
            raise InputError(f'{_show(row)} in "offsets" is not a range within the text')
        pair = (row[0], row[1])
        if pair != before and pair[0] < before[1]:
            raise InputError(f'{_show(row)} in "offsets" starts before the previous token ends')
        offsets.append(before := pair)
    return offsets


def _spans(rows: object, length: int, where: str) -> ScoredSpans:
    if isinstance(rows, Mapping) and all(isinstance(span, Span) for span in rows):
        rows = scored_to_rows(rows)
    if not isinstance(rows, list | tuple | set):
        raise InputError(f"{where} must be a list of spans")
    spans: ScoredSpans = {}
    for row in rows:
        shaped = isinstance(row, list | tuple) and 2 <= len(row) <= 4
        start, end, label, score = (*row, *("", 1.0)[len(row) - 2 :]) if shaped else (None,) * 4
        if type(start) is not int or type(end) is not int or not isinstance(label, str):
            raise InputError(f"{_show(row)} in {where} is not a span; write [start, end, label]")
        if not 0 <= start < end:
            raise InputError(f"the span {_show(row)} in {where} must start at 0 or later and end after that")
        if end > length:
            raise InputError(f"the span {_show(row)} in {where} ends past the sentence's {length} tokens")
        if not isinstance(score, int | float) or not 0 <= score <= 1:
            raise InputError(f"the score of {_show(row)} in {where} must be a number from 0 to 1")
        spans[_shared_span(start, end, label.strip())] = float(score)
    return spans


def _assisted(value: object, length: int) -> dict[str, Suggestion]:
    """A field of this name that has another shape is the user's own, and is kept like any unknown field."""
    if not isinstance(value, Mapping) or not all(
        isinstance(each, Mapping) and isinstance(each.get("detector"), str) and "spans" in each
        for each in value.values()
    ):
        return {}
    return {
        name: Suggestion(each["detector"], in_order(_spans(each["spans"], length, f'"assisted" of "{name}"')))
        for name, each in value.items()
    }


def _parse(value: object, length: int) -> Parse:
    if not isinstance(value, dict) or not {"heads", "deps", "pos"} <= value.keys():
        raise InputError('"parse" must be an object with "heads", "deps" and "pos"')
    columns = {
        name: _list_of(kind, value.get(name, []), f'"{name}" in "parse"')
        for name, kind in _PARSE_COLUMNS.items()
    }
    parse = Parse(**columns, parser=str(value.get("parser", "")))
    parse.check(length)
    return parse


def _by_name(record: Mapping[str, Any], name: str) -> Iterable[tuple[str, object]]:
    value = record.get(name)
    if value is None:
        return ()
    if not isinstance(value, Mapping) or "" in value:
        raise InputError(f'"{name}" must be an object that maps each name to a list of spans')
    return ((str(key), rows) for key, rows in value.items())


def _doc(value: object) -> str:
    if value is not None and type(value) not in (str, int):
        raise InputError('"doc" must be a string')
    return "" if value is None else str(value)


def _number(value: object) -> int:
    if value is None:
        return 0
    if type(value) is float and value.is_integer():
        value = int(value)  # pandas writes 3 as 3.0.
    if type(value) is not int or not 0 <= value <= _LARGEST_NUMBER:
        raise InputError(f'"sent" must be a whole number from 0 to {_LARGEST_NUMBER}, not {_show(value)}')
    return value


def _role(value: object) -> str:
    if value is not None and value not in ROLES:
        raise InputError(f'"role" is {_show(value)}, but must be one of {", ".join(ROLES)}')
    return str(value or "evaluation")


def _list_of(kind: type, value: object, what: str) -> list[Any]:
    if not isinstance(value, list | tuple) or not set(map(type, value)) <= {kind}:
        names = {str: "strings", int: "whole numbers", bool: "true and false"}
        raise InputError(f"{what} must be a list of {names[kind]}")
    return list(value)


def _show(value: object) -> str:
    shown = json.dumps(value, ensure_ascii=False, default=str)
    return shown if len(shown) <= 60 else shown[:57] + "..."
