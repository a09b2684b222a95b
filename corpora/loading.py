"""Read a task back out of the database as the libraries' sentences."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

import spans
from corpora.bulk import SIZE
from corpora.models import Detection, Item, Judgement, Sentence, Silver, Task
from spans.span import in_order, scored_from_rows, spans_from_rows

_SENTENCE_COLUMNS = ("document__name", "number", "text", "tokens", "offsets", "parse", "extra")
_COLUMNS = ("gold", "role", *(f"sentence__{column}" for column in _SENTENCE_COLUMNS))


@dataclass(slots=True)
class LoadedItem:
    item_id: int
    sentence: spans.Sentence
    judgement_ids: dict[str, int] = field(default_factory=dict)  # By pseudonym, of those that count.
    excluded: dict[str, list[spans.Span]] = field(default_factory=dict)
    doubt: float = 0.0


def load_items(
    task: Task, *, run_id: int | None = None, among: QuerySet[Item] | None = None
) -> Iterator[LoadedItem]:
    """The items in corpus order, with gold, judgements, detectors' votes and the given run's silver."""
    items = Item.objects.live().filter(task=task) if among is None else among
    for page in _sentence_pages(items):
        loaded = {pk: LoadedItem(pk, sentence) for pk, sentence in page.items()}
        judgements = Judgement.objects.filter(item__in=loaded).order_by("pk")
        columns = judgements.values_list("pk", "item", "player__pseudonym", "spans", "left_out")
        for pk, item_id, name, rows, left_out in columns:
            if left_out:
                loaded[item_id].excluded[name] = spans_from_rows(rows)
            else:
                loaded[item_id].judgement_ids[name] = pk
                loaded[item_id].sentence.annotations[name] = spans_from_rows(rows)
        detections = Detection.objects.filter(item__in=loaded, votes=True).order_by("pk")
        for item_id, name, rows in detections.values_list("item", "detector", "spans"):
            loaded[item_id].sentence.detectors[name] = scored_from_rows(rows)
        for item_id, rows, doubt in _silver(run_id, page).values_list("item", "spans", "doubt"):
            loaded[item_id].sentence.spans, loaded[item_id].doubt = scored_from_rows(rows), doubt
        yield from loaded.values()


def sentences_of(
    task: Task, items: QuerySet[Item], gold_from: int | None = None
) -> Iterator[tuple[int, spans.Sentence]]:
    """Each item's id and sentence, with its gold, or a run's silver as gold, in the task's own terms."""
    for page in _sentence_pages(items):
        silver = dict(_silver(gold_from, page).values_list("item", "spans"))
        for pk, sentence in page.items():
            sentence.gold = as_played(task, silver.get(pk, sentence.gold or []))
            yield pk, sentence


def texts_of(rows: QuerySet[Sentence]) -> Iterator[tuple[int, spans.Sentence]]:
    """Each stored sentence's id and text, in corpus order, with nothing that an item adds to it."""
    last = 0
    while page := list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", *_SENTENCE_COLUMNS)[:SIZE]):
        last = page[-1][0]
        yield from ((row[0], _sentence(None, "evaluation", *row[1:])) for row in page)


def stored_sentences(task: Task) -> QuerySet[Sentence]:
    return Sentence.objects.filter(
        document__corpus=task.corpus_id, document__source__finished_at__isnull=False
    )


def as_played(task: Task, rows: Iterable[Sequence[Any]]) -> list[spans.Span]:
    """Gold keeps the labels that it came with, but a task without labels ignores them."""
    return in_order(span if task.labels else span.unlabelled() for span in spans_from_rows(rows))


def sentence_of(item: Item) -> spans.Sentence:
    return _sentence(*attrgetter(*(column.replace("__", ".") for column in _COLUMNS))(item))


def _sentence_pages(items: QuerySet[Item]) -> Iterator[dict[int, spans.Sentence]]:
    """Sentences by item id. Plain rows are read, as model objects would double the time of an export."""
    last = 0
    while rows := list(items.filter(pk__gt=last).order_by("pk").values_list("pk", *_COLUMNS)[:SIZE]):
        last = rows[-1][0]
        yield {row[0]: _sentence(*row[1:]) for row in rows}


def _sentence(*columns: Any) -> spans.Sentence:
    gold, role, doc, number, text, tokens, offsets, parse, extra = columns
    return spans.Sentence(
        tokens=tokens,
        text=text,
        offsets=list(map(tuple, offsets)),
        doc=doc,
        number=number,
        parse=spans.Parse(**parse) if parse else None,
        gold=None if gold is None else spans_from_rows(gold),
        role=role,
        extra=json.loads(extra),
    )


def _silver(run_id: int | None, item_ids: Iterable[int]) -> QuerySet[Silver]:
    return Silver.objects.filter(run=run_id, item__in=item_ids) if run_id else Silver.objects.none()
