"""What the reader and the writer share: sentence ids, escaped white space and the brackets of `Entity=`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spans.errors import InputError
from spans.formats.writing import unquote_label

ENTITY_FIELDS = ("eid", "etype", "head", "other")
PARAGRAPH_GAP = "\n\n"

_ESCAPES = {" ": "s", "\t": "t", "\r": "r", "\n": "n", "|": "p", "\\": "\\"}
_UNESCAPES = {letter: char for char, letter in _ESCAPES.items()}
_BRACKET = re.compile(r"\(([^()]+)(\))?|(?<![^()])([^()]+)\)")


class Bracket(NamedTuple):
    entity: str
    label: str
    opens: bool
    closes: bool


def usual_id(doc: str, number: int) -> str:
    """The `sent_id` of a sentence that has not brought its own."""
    return f"{'_'.join(doc.replace('/', '_').split())}-{number + 1}"


def attributes(column: str) -> dict[str, str]:
    return {} if column == "_" else dict(pair.partition("=")[::2] for pair in column.split("|"))


def escape(text: str) -> str:
    return re.sub(r"[\s|\\=]", lambda c: "\\" + _ESCAPES.get(c[0], f"u{ord(c[0]):04X}"), text)


def unescape(text: str) -> str:
    def restore(found: re.Match[str]) -> str:
        return _UNESCAPES.get(found[1]) or chr(int(found[1][1:], 16))

    return re.sub(r"\\([strnp\\]|u(?!0000|[dD][89a-fA-F])[0-9a-fA-F]{4})", restore, text)


def brackets(value: str, fields: Sequence[str]) -> Iterator[Bracket]:
    """Parse one `Entity=` value. `fields` names the hyphen-separated parts of an opening bracket."""
    if _BRACKET.sub("", value):
        raise InputError(f'"Entity={value}" is not a series of brackets such as (e1-person or e1)')
    for opening, single, closing in _BRACKET.findall(value):
        parts = dict(zip(fields, opening.split("-"), strict=False))
        entity = closing or parts.get("eid") or parts.get("GRP") or opening.split("-")[0]
        label = unquote_label(parts.get("etype") or parts.get("entity") or "").strip()
        yield Bracket(entity, label, opens=bool(opening), closes=bool(single or closing))
