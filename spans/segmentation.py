"""Guess where sentences end in raw text.

Rules, not a model, so that a text splits the same way on every installation.
"""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from spans.sentence import Offsets

_UNSPACED_STOPS = frozenset("。！？｡")
_STOPS = frozenset(".!?…‼⁇⁈⁉؟۔।॥։።។။") | _UNSPACED_STOPS
_WRAP_WIDTHS = range(45, 133)


def split_paragraph(text: str, tokens: Offsets) -> Iterator[Offsets]:
    """Divide a paragraph's tokens into sentences."""
    widest = max(map(len, text.split("\n")))
    first = 0
    stop = ""  # The full stop, or its like, that the tokens so far end with, closing quotes aside.
    for index, ((start, end), (next_start, _)) in enumerate(pairwise(tokens), start=1):
        word, gap, following = text[start:end], text[end:next_start], text[next_start]
        if set(word) <= _STOPS:
            stop = word[-1]
        elif not _closes(word):
            stop = ""
        after_stop = stop and (gap or (stop in _UNSPACED_STOPS and not _closes(following)))
        after_line = "\n" in gap and not _was_wrapped(text, end, widest)
        continues = following.islower() or following in _STOPS or following in ",;:»"
        if (after_stop or after_line) and not (continues and not (stop and "\n" in gap)):
            yield tokens[first:index]
            first, stop = index, ""
    if tokens:
        yield tokens[first:]


def _closes(word: str) -> bool:
    return all(char in "\"'“" or unicodedata.category(char) in ("Pe", "Pf") for char in word)


def _was_wrapped(text: str, line_end: int, widest: int) -> bool:
    """Whether the line broke because it was full, unlike a heading or a list item."""
    length = line_end - text.rfind("\n", 0, line_end) - 1
    return widest in _WRAP_WIDTHS and length > 0.7 * widest
