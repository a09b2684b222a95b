"""Tools count characters in different ways. This turns a file's offsets into code points, or refuses them."""

import re
from collections.abc import Callable, Sequence

from spans.formats.source import Source
from spans.formats.standoff import Mark, Marked

# Each gives, for every position as the tool counted it, ours; `None` is the middle of a character.
Positions = Sequence[int | None]


def utf16_positions(text: str) -> Positions:
    positions: list[int | None] = []
    for index, char in enumerate(text):
        positions += (index, None) if char > "\uffff" else (index,)
    return [*positions, len(text)]


def _short_line_ends(text: str) -> Positions:
    return [*(found.start() for found in re.finditer("\r\n|.", text, re.DOTALL)), len(text)]


def _long_line_ends(text: str) -> Positions:
    return [*(i for i, char in enumerate(text) for _ in range(1 + (char == "\n"))), len(text)]


_OTHER_COUNTS: dict[str, Callable[[str], Positions]] = {
    "in UTF-16 units": utf16_positions,
    "with a CRLF as one character": _short_line_ends,
    "with each line end as two characters": _long_line_ends,
    "from a byte order mark": lambda text: [0, *range(len(text) + 1)],
}


def settle(source: Source, marked: Marked) -> Marked:
    """Check the marks against the text. Quotes may prove another way of counting; nothing else is guessed."""
    text, marks = marked.text, [mark for layer in marked.layers for mark in layer]
    for mark in marks:
        if not 0 <= mark.start <= mark.end:
            raise source.error(
                f"the span from {mark.start} to {mark.end} is negative or ends first", mark.line
            )
    positions = utf16_positions(text) if source.offsets == "utf-16" else range(len(text) + 1)
    if wrong := next((mark for mark in marks if not _fits(mark, text, positions)), None):
        quoted = source.offsets is None and any(mark.quote for mark in marks)
        for name, count in _OTHER_COUNTS.items() if quoted else ():
            positions = count(text)
            if all(_fits(mark, text, positions) for mark in marks):
                source.notice(f"the quoted spans show that offsets were counted {name}", marked.line)
                break
        else:
            raise source.error(_explain(wrong, text, source), wrong.line)
    elif source.offsets is None and _look_like_utf16(marks, text):
        source.notice(
            "these offsets fit the words better as UTF-16; if so, use --offsets utf-16", marked.line
        )
    for layer in marked.layers:
        layer[:] = (m._replace(start=positions[m.start] or 0, end=positions[m.end] or 0) for m in layer)
    return marked


def _fits(mark: Mark, text: str, positions: Positions) -> bool:
    if mark.end >= len(positions) or None in (positions[mark.start], positions[mark.end]):
        return False
    words = text[positions[mark.start] : positions[mark.end]]
    if mark.quote is None or words == mark.quote:
        return True
    # Tools flatten a quote's line ends. An edge in white space would hide a shift by one.
    edges = (words[:1].isspace(), words[-1:].isspace()) == (
        mark.quote[:1].isspace(),
        mark.quote[-1:].isspace(),
    )
    return _letters(words) == _letters(mark.quote) and (edges or positions == range(len(text) + 1))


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
    found = text[mark.start : mark.end]
    return (
        f'the span from {mark.start} to {mark.end} is "{found:.60}", but the file quotes "{mark.quote:.60}"'
    )
