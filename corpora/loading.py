"""Read a task back out of the database as the libraries' sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import spans
from corpora.batches import pages
from corpora.models import Detection, Item, Judgement, Sentence, Silver, Task
from spans.span import scored_from_rows, spans_from_rows


@dataclass(slots=True)
class LoadedItem:
    item_id: int
    sentence: spans.Sentence
    judgement_ids: list[int] = field(default_factory=list)


def load_items(task: Task, *, run_id: int | None = None, judged_only: bool = False) -> Iterator[LoadedItem]:
    """The items in corpus order, with gold, judgements, detections and the given run's silver."""
    items = Item.objects.filter(task=task, live=True).select_related("sentence__document")
    for page in pages(items.filter(judged__gt=0) if judged_only else items):
        loaded = {item.pk: LoadedItem(item.pk, _with_gold(item)) for item in page}
        judgements = Judgement.objects.filter(item__in=loaded).order_by("pk")
        for pk, item_id, name, rows in judgements.values_list("pk", "item", "player__pseudonym", "spans"):
            loaded[item_id].judgement_ids.append(pk)
            loaded[item_id].sentence.annotations[name] = spans_from_rows(rows)
        detections = Detection.objects.filter(item__in=loaded).order_by("pk")
        for item_id, name, rows in detections.values_list("item", "detector", "spans"):
            loaded[item_id].sentence.detectors[name] = scored_from_rows(rows)
        if run_id:
            for item_id, rows in Silver.objects.filter(run=run_id, item__in=loaded).values_list(
                "item", "spans"
            ):
                loaded[item_id].sentence.spans = scored_from_rows(rows)
        yield from loaded.values()


def plain(row: Sentence) -> spans.Sentence:
    return spans.Sentence(
        tokens=row.tokens,
        text=row.text,
        offsets=[(start, end) for start, end in row.offsets],
        number=row.number,
        parse=spans.Parse(**row.parse) if row.parse else None,
        extra=row.extra,
    )


def _with_gold(item: Item) -> spans.Sentence:
    sentence = plain(item.sentence)
    sentence.doc = item.sentence.document.name
    sentence.gold = None if item.gold is None else spans_from_rows(item.gold)
    sentence.role = item.role
    return sentence
