"""A stretch of a document for reading: its exact text, in pieces between which the marks open and close."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from corpora.items.loading import as_played, item_pages
from corpora.models import Item, Task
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


class Line(NamedTuple):
    item_id: int
    source: str  # Of its marks: "expert", "silver" or "unmarked".
    pieces: list[Piece]
    gap: str  # The white space after it.


def lines_of(task: Task, item_ids: Sequence[int]) -> Iterator[Line]:
    """As in exports, an expert's answer replaces a sentence's silver."""
    items = Item.objects.filter(pk__in=item_ids)
    decided = set(items.exclude(decision=None).values_list("pk", flat=True))
    loaded = {pk: each for page in item_pages(items, task.published_run_id) for pk, each in page.items()}
    for each in filter(None, map(loaded.get, item_ids)):
        sentence = each.sentence
        if each.known_answer is not None and (each.item_id in decided or sentence.role == "adjudicated"):
            source, spans = "expert", each.known_answer
        else:
            source, spans = "unmarked" if sentence.spans is None else "silver", list(sentence.spans or ())
        end = max(len(sentence.text.rstrip()), sentence.offsets[-1][1])
        pieces = _pieces(sentence, end, as_played(task, spans), task.labels)
        yield Line(each.item_id, source, list(pieces), sentence.text[end:])


def _pieces(sentence: Sentence, length: int, spans: list[Span], labels: Sequence[str]) -> Iterator[Piece]:
    """`spans` come outer first. HTML must nest, so a span that crosses another is drawn in two parts."""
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
            colour = labels.index(span.label) % _COLOURS + 1 if span.label in labels else 0
            yield Piece(opens=True, around=min(around[span], _DEEPEST_DRAWN), colour=colour)
        if start < end:
            yield Piece(sentence.text[start:end])


def _levels_inside(spans: list[Span]) -> dict[Span, int]:
    levels: dict[Span, int] = {}
    for span in reversed(spans):
        levels[span] = max((level + 1 for inner, level in levels.items() if span.overlaps(inner)), default=0)
    return levels
