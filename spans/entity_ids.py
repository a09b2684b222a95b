"""A sentence's field "entity_ids", which says which of its mentions are in which chain of its document."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from spans.sentence import Sentence
from spans.span import Span, in_order

FIELD = "entity_ids"


def as_field(ids: Mapping[Span, str]) -> dict[str, Any]:
    """For `Sentence.extra`. A span with an empty id is in no chain."""
    rows = [[span.start, span.end, ids[span]] for span in in_order(ids) if ids[span]]
    return {FIELD: rows} if rows else {}


def rows_of(sentence: Sentence) -> list[tuple[int, int, str]]:
    """A field of this name that has another shape is the user's own, and names no entity."""
    rows = []
    for row in given if isinstance(given := sentence.extra.get(FIELD), list) else ():
        match row:
            case [int(start), int(end), str() | int() as entity]:
                rows.append((start, end, str(entity)))
    return rows


class EntityNumbers:
    """Numbers the entities that a writer meets. A span in no chain is an entity of its own."""

    def __init__(self, first: int) -> None:
        self._next, self._doc, self._known = first, "", dict[str, int]()

    def of(self, sentence: Sentence, spans: Iterable[Span]) -> dict[Span, int]:
        if sentence.doc != self._doc:
            self._doc, self._known = sentence.doc, {}
        waiting, numbers = defaultdict[tuple[int, int], list[str]](list), {}
        for start, end, entity in reversed(rows_of(sentence)):
            waiting[start, end].append(entity)
        for span in spans:
            ids = waiting[span.start, span.end]
            numbers[span] = self._known.setdefault(ids.pop(), self._next) if ids else self._next
            self._next += numbers[span] == self._next
        return numbers
