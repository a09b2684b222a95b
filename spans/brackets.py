"""Human-readable bracket notation: `[[Alice] and [Bob]] left`, or `[Paris]LOC` with a label."""

import re
from collections.abc import Iterable, Sequence

from spans.errors import InputError
from spans.span import Span, in_order

_PIECE = re.compile(r"(?P<open>\[)|\](?P<label>\w*)|(?P<token>(?:\\.|[^\s\[\]\\])+)")


def from_brackets(notation: str) -> tuple[list[str], list[Span]]:
    """Parse the notation. White space separates tokens, and a backslash escapes the next character."""
    tokens: list[str] = []
    spans: list[Span] = []
    open_at: list[int] = []
    for piece in _PIECE.finditer(notation):
        if piece["token"]:
            tokens.append(re.sub(r"\\(.)", r"\1", piece["token"]))
        elif piece["open"]:
            open_at.append(len(tokens))
        elif open_at and open_at[-1] < len(tokens):
            spans.append(Span(open_at.pop(), len(tokens), piece["label"]))
        else:
            raise InputError(f"the bracket at column {piece.start() + 1} closes no words")
    if open_at:
        raise InputError("a bracket is never closed")
    return tokens, in_order(spans)


def to_brackets(tokens: Sequence[str], spans: Iterable[Span]) -> str:
    """Write the spans in bracket notation. Raises `InputError` if any of them cross."""
    words = [re.sub(r"([\s\[\]\\])", r"\\\1", token) for token in tokens]
    ordered = in_order(spans)
    for index, span in enumerate(ordered):
        if any(span.crosses(later) for later in ordered[index:]):
            raise InputError("brackets cannot show spans that cross")
    for span in reversed(ordered):
        words[span.start] = "[" + words[span.start]
        words[span.end - 1] += "]" + span.label
    return " ".join(words)
