"""A sentence's exact text, in pieces between which marks open and close. `_marked_text.html` draws them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from spans import Sentence, Span

_COLOURS = 9  # As on the players' boards.
_DEEPEST_DRAWN = 3


class Piece(NamedTuple):
    """Text, or the opening of a mark, or else the close of the innermost open mark."""

    text: str = ""
    opens: bool = False
    around: int = 0  # How many levels of marks it opens around, so that it can be drawn larger.
    colour: int = 0
    label: str = ""  # Given where its span ends.


def pieces(sentence: Sentence, spans: list[Span], labels: Sequence[str]) -> Iterator[Piece]:
    """`spans` come outer first. HTML must nest, so a span that crosses another is drawn in two parts."""
    length = len(sentence.text) - len(gap_after(sentence))
    ranges = {span: (sentence.offsets[span.start][0], sentence.offsets[span.end - 1][1]) for span in spans}
    around, open_now = _levels_inside(spans), list[Span]()
    cuts = sorted({0, length, *(edge for edges in ranges.values() for edge in edges)})
    for start, end in pairwise([*cuts, length]):
        covering = [span for span in spans if ranges[span][0] <= start < ranges[span][1]]
        staying = len(list(takewhile(covering.__contains__, open_now)))
        for span in reversed(open_now[staying:]):
            yield Piece(label="" if span in covering else span.label)
        open_now = open_now[:staying] + [span for span in covering if span not in open_now[:staying]]
        for span in open_now[staying:]:
            colour = colour_of(labels.index(span.label)) if span.label in labels else 0
            yield Piece(opens=True, around=min(around[span], _DEEPEST_DRAWN), colour=colour)
        if start < end:
            yield Piece(sentence.text[start:end])


def colour_of(index: int) -> int:
    return index % _COLOURS + 1


def gap_after(sentence: Sentence) -> str:
    """The white space that `pieces` leaves out."""
    return sentence.text[max(len(sentence.text.rstrip()), sentence.offsets[-1][1]) :]


def _levels_inside(spans: list[Span]) -> dict[Span, int]:
    levels: dict[Span, int] = {}
    for span in reversed(spans):
        levels[span] = max((level + 1 for inner, level in levels.items() if span.overlaps(inner)), default=0)
    return levels
