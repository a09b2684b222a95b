"""A stretch of a document for reading, with its silver or an expert's marks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corpora.items.loading import as_played, item_pages
from corpora.models import Item, Task
from research.console.marked_text import Piece, gap_after, pieces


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
        marked = pieces(sentence, as_played(task, spans), task.labels)
        yield Line(each.item_id, source, list(marked), gap_after(sentence))
