"""Records with their line numbers: JSON objects, concatenated or in one array, and the rows of tables."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from spans.formats import limits, names
from spans.formats.source import Source

Record = dict[str, Any]

TOO_COMPLEX = "this JSON is nested too deeply or holds too long a number"
NOT_TEXT = "a string holds a NUL or half of a surrogate pair, which is not text"

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_PAIR = re.compile(r'\[\s*"')
_SUSPECT_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_ARRAY = re.compile(rf"\[(?:\s*+(?:{_ITEM}))++\s*\]")  # NumPy prints no commas.
_decode = json.JSONDecoder().raw_decode


class Cells(dict[str, Any]):
    """A record that is a table's row, so that all its values are text."""


def column_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').strip().casefold())


def structured(value: Any) -> Any:
    """The list or object that a cell spells out in JSON or Python. Other values stay as they are."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text.startswith("```"):  # A language model often fences its JSON.
        text = text.strip("`").removeprefix("json").strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return value
    if _ARRAY.fullmatch(text):
        text = f"[{','.join(re.findall(_ITEM, text))}]"
    for decode in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                decoded = json.loads(json.dumps(decode(text)))  # Tuples become lists.
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return value if holds_non_text(decoded, json.dumps(decoded)) else decoded
    return value


def holds_non_text(record: object, written: str) -> bool:
    if not _SUSPECT_ESCAPE.search(written):
        return False
    plain = json.dumps(record, ensure_ascii=False).replace("\\\\", "")
    return bool(re.search("[\ud800-\udfff]|\\\\u0000", plain))


def json_records(source: Source) -> Iterator[tuple[int, Record]]:
    for line, value in _values(source):
        if not isinstance(value, dict):
            raise source.error("a JSON object should start here", line)
        yield line, value


def json_rows(source: Source) -> Iterator[tuple[int, Record]]:
    """Like `json_records`, but also reads [text, spans] pairs, and an object around all the records."""
    for line, value in _values(source):
        for each in _unwrapped(value):
            match each:
                case dict():
                    yield line, each
                case [str(text), dict(fields)]:
                    yield line, {**fields, "text": text}
                case [str(text), list(spans)]:
                    yield line, {"text": text, "entities": spans}
                case _:
                    raise source.error(
                        "a JSON object, or a pair of a text and its spans, should start here", line
                    )


def _unwrapped(value: Any) -> list[Any]:
    def has_text(record: Any) -> bool:
        if isinstance(record, list):
            return len(record) == 2 and isinstance(record[0], str) and isinstance(record[1], list | dict)
        return isinstance(record, dict) and bool(names.usual("text", record) or names.usual("tokens", record))

    if (
        not isinstance(value, dict)
        or has_text(value)
        or any(isinstance(value.get(n), str) for n in names.usual("maybe text", value))
    ):
        return [value]
    lists = [each for each in value.values() if isinstance(each, list) and any(map(has_text, each[:5]))]
    return [record for each in lists for record in each if record is not None] or [value]


def _values(source: Source) -> Iterator[tuple[int, Any]]:
    window, in_array = _Window(source), False
    while char := window.skip_to_next():
        if char == "[]"[in_array] and not window.is_at_a_pair():
            in_array = not in_array
            window.advance(window.at + 1)
        elif char in "{[":
            yield window.line, window.take_value()
        else:
            raise source.error("a JSON object should start here", window.line)
    if in_array:
        raise source.error("the array is never closed; the file may be cut short", window.line)


class _Window:
    """A sliding buffer over the file's text. `at` is the read position in it, and `line` the file's line."""

    def __init__(self, source: Source) -> None:
        self._source, self._pieces = source, source.pieces()
        self._text, self.at, self.line = "", 0, 1

    def advance(self, to: int) -> None:
        self.line += self._text.count("\n", self.at, to)
        self.at = to

    def skip_to_next(self) -> str:
        """The first character of whatever comes next, or "" at the end."""
        while True:
            if gap := _BETWEEN.match(self._text, self.at):
                self.advance(gap.end())
            if self.at < len(self._text) or not self._grow():
                return self._text[self.at : self.at + 1]

    def is_at_a_pair(self) -> bool:
        if len(self._text) - self.at < 100:
            self._grow()
        return bool(_PAIR.match(self._text, self.at))

    def take_value(self) -> Any:
        while True:
            try:
                record, end = _decode(self._text, self.at)
                break
            except json.JSONDecodeError as error:
                cause, before = error.msg, self._text[self.at : error.pos].rstrip()
            except (RecursionError, ValueError):
                raise self._source.error(TOO_COMPLEX, self.line) from None
            # Reading more text helps only if the error is near the buffer's end or in an unterminated string.
            near_end = len(self._text[self.at + len(before) :].strip()) < 16
            if not ((near_end or cause.startswith("Unterminated")) and self._grow()):
                line = self.line + before.count("\n")
                raise self._source.error(f"this is not valid JSON ({cause.removesuffix(' at')})", line)
        if holds_non_text(record, self._text[self.at : end]):
            raise self._source.error(NOT_TEXT, self.line)
        self.advance(end)
        return record

    def _grow(self) -> bool:
        """Double the unread text, so that a long record needs few attempts. Returns False at end of file."""
        unread = self._text[self.at :]
        if len(unread) > limits.RECORD_CHARACTERS:
            raise self._source.too_long("record", self.line)
        more, added = [], 0
        while added <= len(unread) and (piece := next(self._pieces, "")):
            more.append(piece)
            added += len(piece)
        self._text, self.at = unread + "".join(more), 0
        return added > 0
