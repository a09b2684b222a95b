"""Read a task back out of the database as the libraries' sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import QuerySet

import spans
from corpora.batches import pages
from corpora.models import Detection, Item, Judgement, Silver, Task
from spans.span import in_order, scored_from_rows, spans_from_rows


@dataclass(slots=True)
class LoadedItem:
    item_id: int
    sentence: spans.Sentence
    judgement_ids: list[int] = field(default_factory=list)


def load_items(task: Task, *, run_id: int | None = None, judged_only: bool = False) -> Iterator[LoadedItem]:
    """The items in corpus order, with gold, judgements, detectors' votes and the given run's silver."""
    items = Item.objects.live().filter(task=task).select_related("sentence__document")
    for page in pages(items.filter(judged__gt=0) if judged_only else items):
        loaded = {item.pk: LoadedItem(item.pk, sentence_of(item)) for item in page}
        judgements = Judgement.objects.filter(item__in=loaded).order_by("pk")
        for pk, item_id, name, rows in judgements.values_list("pk", "item", "player__pseudonym", "spans"):
            loaded[item_id].judgement_ids.append(pk)
            loaded[item_id].sentence.annotations[name] = spans_from_rows(rows)
        detections = Detection.objects.filter(item__in=loaded, votes=True).order_by("pk")
        for item_id, name, rows in detections.values_list("item", "detector", "spans"):
            loaded[item_id].sentence.detectors[name] = scored_from_rows(rows)
        for item_id, rows in _silver(run_id, page).items():
            loaded[item_id].sentence.spans = scored_from_rows(rows)
        yield from loaded.values()


def sentences_of(
    task: Task, items: QuerySet[Item], gold_from: int | None = None
) -> Iterator[tuple[int, spans.Sentence]]:
    """Each item's id and sentence, with its gold, or a run's silver as gold, in the task's own terms."""
    for page in pages(items.select_related("sentence__document")):
        silver = _silver(gold_from, page)
        for item in page:
            sentence = sentence_of(item)
            sentence.gold = as_played(task, silver.get(item.pk, item.gold or []))
            yield item.pk, sentence


def as_played(task: Task, rows: list[list[object]]) -> list[spans.Span]:
    """Gold keeps the labels that it came with, but a task without labels ignores them."""
    return in_order(span if task.labels else span.unlabelled() for span in spans_from_rows(rows))


def sentence_of(item: Item) -> spans.Sentence:
    row = item.sentence
    return spans.Sentence(
        tokens=row.tokens,
        text=row.text,
        offsets=[(start, end) for start, end in row.offsets],
        doc=row.document.name,
        number=row.number,
        parse=spans.Parse(**row.parse) if row.parse else None,
        gold=None if item.gold is None else spans_from_rows(item.gold),
        role=item.role,
        extra=row.extra,
    )


def _silver(run_id: int | None, items: list[Item]) -> dict[int, list[list[object]]]:
    return (
        dict(Silver.objects.filter(run=run_id, item__in=items).values_list("item", "spans")) if run_id else {}
    )
