"""Convert a file's character offsets, which tools count in different ways, to code points."""

import re
from collections.abc import Callable, Sequence

from spans.formats.source import Source
from spans.formats.standoff import Mark, Marked

# Maps each offset, as a tool counted it, to a code point offset. `None` is the middle of a character.
Positions = Sequence[int | None]
_EDGES = (slice(1), slice(-1, None))


def utf16_positions(text: str) -> Positions:
    positions: list[int | None] = []
    for index, char in enumerate(text):
        positions += (index, None) if char > "\uffff" else (index,)
    return [*positions, len(text)]


def _crlf_as_one(text: str) -> Positions:
    return [*(found.start() for found in re.finditer("\r\n|.", text, re.DOTALL)), len(text)]


def _newline_as_two(text: str) -> Positions:
    return [*(i for i, char in enumerate(text) for _ in range(1 + (char == "\n"))), len(text)]


_OTHER_UNITS: dict[str, Callable[[str], Positions]] = {
    "in UTF-16 units": utf16_positions,
    "with a CRLF as one character": _crlf_as_one,
    "with each line end as two characters": _newline_as_two,
    "from a byte order mark": lambda text: [0, *range(len(text) + 1)],
}


def to_code_points(source: Source, marked: Marked) -> Marked:
    """Check the marks and convert them in place. Another unit is inferred only if the quotes prove it."""
    text, marks = marked.text, [mark for layer in marked.layers for mark in layer]
    for mark in marks:
        if not 0 <= mark.start <= mark.end:
            cause = f"the span from {mark.start} to {mark.end} is negative or ends first"
            raise source.error(cause, mark.line)
    if source.offsets == "inclusive":
        for layer in marked.layers:
            layer[:] = (mark._replace(end=mark.end + 1) for mark in layer)
        marks = [mark for layer in marked.layers for mark in layer]
    positions = utf16_positions(text) if source.offsets == "utf-16" else range(len(text) + 1)
    if wrong := next((mark for mark in marks if not _fits(mark, text, positions)), None):
        quoted = source.offsets is None and any(mark.quote for mark in marks)
        for name, count in _OTHER_UNITS.items() if quoted else ():
            positions = count(text)
            if all(_fits(mark, text, positions) for mark in marks):
                source.notice(f"the quoted spans show that offsets were counted {name}", marked.line)
                break
        else:
            raise source.error(_explain(wrong, text, source), wrong.line)
    elif source.offsets is None and _look_like_utf16(marks, text):
        message = "these offsets fit the words better as UTF-16; if so, use --offsets utf-16"
        source.notice(message, marked.line)
    for layer in marked.layers:
        layer[:] = (m._replace(start=positions[m.start] or 0, end=positions[m.end] or 0) for m in layer)
    return marked


def _fits(mark: Mark, text: str, positions: Positions) -> bool:
    if mark.end >= len(positions) or None in (positions[mark.start], positions[mark.end]):
        return False
    words = text[positions[mark.start] : positions[mark.end]]
    if mark.quote is None or words == mark.quote:
        return True
    # Tools flatten line breaks in quotes, so ignore white space, except at the edges: a shift shows there.
    same_edges = all(words[edge].isspace() == mark.quote[edge].isspace() for edge in _EDGES)
    return _letters(words) == _letters(mark.quote) and (same_edges or positions == range(len(text) + 1))


def _letters(text: str) -> str:
    return re.sub(r"\s|\\n", "", text)


def _look_like_utf16(marks: list[Mark], text: str) -> bool:
    if text.isascii() or max(text) <= "\uffff" or any(mark.quote for mark in marks):
        return False
    edges = {position for word in re.finditer(r"\w+|\S", text) for position in word.span()}
    positions = utf16_positions(text)
    bounds = [bound for mark in marks for bound in (mark.start, mark.end)]
    return sum(positions[bound] in edges for bound in bounds) > sum(bound in edges for bound in bounds)


def _explain(mark: Mark, text: str, source: Source) -> str:
    units = len(utf16_positions(text)) - 1
    if source.offsets == "utf-16" and mark.end <= units:
        return f"the span from {mark.start} to {mark.end} does not fit the text in UTF-16 units"
    if mark.end > len(text):
        hint = "; the offsets look like UTF-16, so try --offsets utf-16" if mark.end <= units else ""
        return f"span end {mark.end} is past the text length {len(text)}{hint}"
    span, found = f"the span from {mark.start} to {mark.end}", text[mark.start : mark.end]
    is_inclusive = text[mark.start : mark.end + 1] == mark.quote
    hint = "; if each end is a span's last character, use --offsets inclusive" * is_inclusive
    return f'{span} is "{found:.60}", but the file quotes "{mark.quote:.60}"{hint}'
