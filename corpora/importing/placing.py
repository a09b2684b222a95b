"""Put a file's new sentences in reading order among those that their document already has.

While the import is hidden, a new sentence may share a stored one's number, which means "just before it".
Finishing the import then makes room.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import NamedTuple

from django.db.models import F

import spans
from corpora.db.bulk import id_list
from corpora.models import Item, Sentence
from spans.batches import batched
from spans.matching import Match, Sorted


class Anchor(NamedTuple):
    """Text that the file shares with the stored document."""

    given: int  # Its last sentence number in the file.
    first: int  # Its first and last stored numbers.
    last: int


def anchors_in(found: Sorted) -> dict[str, list[Anchor]]:
    """The anchors of each document that has new sentences, in the file's order."""
    anchors: dict[str, list[Anchor]] = {sentence.doc: [] for sentence in found.new}
    for given, known in [*found.matches, *(Match([each], [old]) for each, old in found.changed)]:
        first, last = known[0].sentence, known[-1].sentence
        if given[0].doc == first.doc and first.doc in anchors:
            anchors[first.doc].append(Anchor(given[-1].number, first.number, last.number))
    return {name: sorted(each) for name, each in anchors.items()}


def runs(new: Sequence[spans.Sentence], anchors: list[Anchor]) -> dict[int, list[spans.Sentence]]:
    """Each run of consecutive new sentences, by the stored number at which it should start.

    A run is as far from the anchor before it as in the file, but never passes the anchor after it.
    """
    found, start, previous = defaultdict(list), 0, -2
    for sentence in sorted(new, key=attrgetter("number")):
        if sentence.number > previous + 1:
            index = bisect_right(anchors, sentence.number, key=attrgetter("given"))
            start = sentence.number
            if index:
                start = anchors[index - 1].last + max(1, sentence.number - anchors[index - 1].given)
            if index < len(anchors):
                start = min(start, anchors[index].first)
        found[start].append(sentence)
        previous = sentence.number
    return found


def make_room(waiting: dict[int, set[int]]) -> None:
    """Give each waiting sentence a number of its own, and move the later ones up as far as that takes.

    `waiting` holds sentence ids by their document's id. The caller has locked the items.
    """
    moves = defaultdict(list)  # Sentence ids, by how far they move.
    for document_id, new in waiting.items():
        for pk, distance in _moves(document_id, new).items():
            moves[distance].append(pk)
    for distance, ids in moves.items():
        for chunk in map(id_list, batched(ids)):
            Sentence.objects.filter(pk__in=chunk).update(number=F("number") + distance)
            Item.objects.filter(sentence__in=chunk).update(position=F("position") + distance)


def _moves(document_id: int, new: Collection[int]) -> dict[int, int]:
    rows = Sentence.objects.filter(document=document_id, state=Sentence.State.CURRENT)
    moves, free = {}, 0
    for number, _, pk in sorted((n, pk not in new, pk) for n, pk in rows.values_list("number", "pk")):
        if number < free:
            moves[pk] = free - number
        if number < free or pk in new:
            free = max(free, number) + 1
    return moves
