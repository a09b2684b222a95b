"""A task's documents: their sentences in order, and their progress. For kinds whose items are sentences."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from corpora.models import Document, Item, Task
from corpora.models.items import Items


class DocumentProgress(NamedTuple):
    id: int
    name: str
    sentences: int = 0
    judged: int = 0  # The sentences with at least one judgement.
    complete: int = 0  # The sentences that need no more judgements.


def documents_of(task: Task, name_contains: str = "") -> QuerySet[Document]:
    """In the order in which they were imported."""
    found = Document.objects.filter(
        corpus=task.corpus_id, is_removed=False, source__finished_at__isnull=False
    )
    return (found.filter(name__icontains=name_contains) if name_contains else found).order_by("pk")


def progress_of(task: Task, documents: Sequence[Document]) -> list[DocumentProgress]:
    """It reads only these documents' items, so give it one page of them."""
    needs_none = ~Q(status=Item.Status.IN_PLAY) | Q(confident=True) | Q(counted__gte=task.judgements_wanted)
    items = (
        Item.objects.live()
        .latest_versions()
        .filter(sentence__document__in=[document.pk for document in documents])
    )
    rows = items.values_list("sentence__document").annotate(
        sentences=Count("pk"),
        with_votes=Count("pk", filter=Q(judged__gt=0)),
        complete=Count("pk", filter=needs_none),
    )
    counts = {row[0]: row[1:] for row in rows}
    return [DocumentProgress(each.pk, each.name, *counts.get(each.pk, ())) for each in documents]


def items_of(document_id: int) -> Items:
    """The document's current sentences, in order."""
    return Item.objects.live().filter(sentence__document=document_id).order_by("sentence__number", "position")


def items_after(item: Item) -> Items:
    """The sentences that follow the item in its document."""
    later = items_of(item.sentence.document_id).filter(sentence__number__gte=item.sentence.number)
    return later.exclude(sentence__number=item.sentence.number, position__lte=item.position)


def items_before(item: Item) -> Items:
    """The sentences that precede the item in its document, the nearest first."""
    earlier = items_of(item.sentence.document_id).filter(sentence__number__lte=item.sentence.number)
    return earlier.exclude(sentence__number=item.sentence.number, position__gte=item.position).reverse()
