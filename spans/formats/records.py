"""Stream JSON objects with their line numbers, whether they are concatenated or in one array."""

import json
import re
from collections.abc import Iterator
from typing import Any

from spans.formats import limits
from spans.formats.source import Source

Record = dict[str, Any]

TOO_COMPLEX = "this JSON is nested too deeply or holds too long a number"
NOT_TEXT = "a string holds a NUL or half of a surrogate pair, which is not text"

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_SUSPECT_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_decode = json.JSONDecoder().raw_decode


def holds_non_text(record: object, written: str) -> bool:
    if not _SUSPECT_ESCAPE.search(written):
        return False
    plain = json.dumps(record, ensure_ascii=False).replace("\\\\", "")
    return bool(re.search("[\ud800-\udfff]|\\\\u0000", plain))


def json_records(source: Source) -> Iterator[tuple[int, Record]]:
    window, in_array = _Window(source), False
    while char := window.skip_to_next():
        if char == "[]"[in_array]:
            in_array = not in_array
            window.advance(window.at + 1)
        elif char == "{":
            yield window.line, window.take_object()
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

    def take_object(self) -> Record:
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
        return dict(record)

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
