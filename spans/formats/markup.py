"""Stream XML as events with line numbers. No DTD or entity is ever loaded."""

import re
from collections.abc import Iterator
from html.entities import html5
from itertools import chain
from typing import Literal, NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from spans.formats.source import Source

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

_ILLEGAL = re.compile("[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]")

Kind = Literal["start", "end", "text"]


class Event(NamedTuple):
    kind: Kind
    value: str  # The element's name, or the text.
    attributes: dict[str, str]
    line: int


def events(source: Source) -> Iterator[Event]:
    parser, found = expat.ParserCreate(), list[Event]()
    blank_lines = 0

    def add(kind: Kind, value: str, attributes: dict[str, str] | None = None) -> None:
        found.append(Event(kind, value, attributes or {}, blank_lines + parser.CurrentLineNumber))

    def refuse_declaration(name: str, *_: object) -> None:
        cause = f'the file declares the entity "{name}", which could load other files; write its text inline'
        raise source.error(cause, blank_lines + parser.CurrentLineNumber)

    def resolve_html_entity(name: str, _: object) -> None:
        """The DTD that defines this entity is not loaded, and dropping the entity would change the text."""
        if f"{name};" not in html5:
            raise source.error(f'the entity "&{name};" is not known', blank_lines + parser.CurrentLineNumber)
        add("text", html5[f"{name};"])

    parser.StartElementHandler = lambda name, attributes: add("start", name, attributes)
    parser.EndElementHandler = lambda name: add("end", name)
    parser.CharacterDataHandler = lambda text: add("text", text)
    parser.EntityDeclHandler, parser.SkippedEntityHandler = refuse_declaration, resolve_html_entity
    pieces = source.pieces()
    first = next(pieces, "")
    blank_lines = first.count("\n", 0, len(first) - len(first.lstrip()))
    for piece in chain([first.lstrip()], pieces, [None]):
        try:
            parser.Parse(piece or "", piece is None)
        except expat.ExpatError as error:
            cause = f"this is not well-formed XML ({expat.ErrorString(error.code)})"
            raise source.error(cause, blank_lines + error.lineno) from None
        yield from found
        found.clear()


def root_element(opening: str) -> str:
    """The name of the first element."""
    found = re.search(r"<([A-Za-z_][\w:.-]*)", re.sub(r"<!--.*?-->", "", opening, flags=re.DOTALL))
    return found[1] if found else ""


def attribute(name: str, value: str) -> str:
    """Format an attribute, or "" for an empty value. Control characters, illegal in XML, become "_"."""
    return f" {name}={quoteattr(_ILLEGAL.sub('_', value))}" if value else ""
