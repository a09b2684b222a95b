"""Read a task back out of the database as the libraries' sentences."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

import spans
from corpora.db.bulk import SIZE
from corpora.models import Detection, Item, Judgement, Sentence, Silver, Task
from corpora.models.items import KNOWN_ANSWER, Items
from spans.span import ScoredSpans, in_order, scored_from_rows, spans_from_rows

_SENTENCE_COLUMNS = ("document__name", "number", "text", "tokens", "offsets", "parse", "extra")
_COLUMNS = ("gold", "role", *(f"sentence__{column}" for column in _SENTENCE_COLUMNS))


@dataclass(slots=True)
class LoadedItem:
    """An item's layers. The sentence holds the gold as it was imported, and the judgements that count."""

    item_id: int
    sentence: spans.Sentence
    status: str
    known_answer: list[spans.Span] | None
    judgement_ids: dict[str, int] = field(default_factory=dict)  # Of those that count, by pseudonym.
    excluded: dict[str, list[spans.Span]] = field(default_factory=dict)
    doubt: float = 0.0

    def for_aggregation(self) -> spans.Sentence:
        """A check's gold includes any expert's correction. Evaluation gold stays as it was imported."""
        return (
            replace(self.sentence, gold=self.known_answer) if self.sentence.role == "check" else self.sentence
        )


def load_items(task: Task, *, run_id: int | None = None, among: Items | None = None) -> Iterator[LoadedItem]:
    """The items in corpus order, with gold, judgements, detectors' votes and the given run's silver.

    Every span has its label's present name.
    """
    for loaded in item_pages(Item.objects.live().filter(task=task) if among is None else among, run_id):
        judgements = Judgement.objects.filter(item__in=loaded).order_by("pk")
        columns = judgements.values_list("pk", "item", "player__pseudonym", "spans", "left_out")
        for pk, item_id, name, rows, left_out in columns:
            if left_out:
                loaded[item_id].excluded[name] = spans_from_rows(rows)
            else:
                loaded[item_id].judgement_ids[name] = pk
                loaded[item_id].sentence.annotations[name] = spans_from_rows(rows)
        detections = Detection.objects.voting().filter(item__in=loaded).order_by("pk")
        for item_id, name, rows in detections.values_list("item", "detector", "spans"):
            loaded[item_id].sentence.detectors[name] = scored_from_rows(rows)
        for each in loaded.values():
            if task.former_labels:
                _relabel_layers(task, each)
            yield each


def item_pages(items: Items, run_id: int | None = None) -> Iterator[dict[int, LoadedItem]]:
    """Pages of items by id, without their votes, and with the labels' names as they were stored.

    Reading model objects would double an export's time.
    """
    columns = items.order_by("position", "pk").values_list(
        "pk", "position", "status", "hint", KNOWN_ANSWER, *_COLUMNS
    )
    rest = columns
    while rows := list(rest[:SIZE]):
        last, position = rows[-1][:2]
        rest, page = columns.filter(position__gte=position).exclude(position=position, pk__lte=last), {}
        for pk, _, status, hint, known, *text in rows:
            page[pk] = LoadedItem(
                pk, _sentence(*text), status, None if known is None else spans_from_rows(known)
            )
            page[pk].sentence.extra |= {"hint": hint} if hint else {}
        silver = Silver.objects.filter(run=run_id, item__in=page) if run_id else Silver.objects.none()
        for item_id, scored, doubt in silver.values_list("item", "spans", "doubt"):
            page[item_id].sentence.spans, page[item_id].doubt = scored_from_rows(scored), doubt
        yield page


def texts_of(rows: QuerySet[Sentence]) -> Iterator[tuple[int, spans.Sentence]]:
    """Each stored sentence with its id, in corpus order, without any gold or judgements."""
    last = 0
    while page := list(rows.filter(pk__gt=last).order_by("pk").values_list("pk", *_SENTENCE_COLUMNS)[:SIZE]):
        last = page[-1][0]
        yield from ((row[0], _sentence(None, "evaluation", *row[1:])) for row in page)


def stored_sentences(task: Task) -> QuerySet[Sentence]:
    return Sentence.objects.filter(
        document__corpus=task.corpus_id, source__finished_at__isnull=False, state=Sentence.State.CURRENT
    )


def relabelled(task: Task, marks: Iterable[spans.Span]) -> list[spans.Span]:
    """The spans under their labels' present names. A stored span keeps the name that it was marked with."""
    return in_order(span._replace(label=task.present_label(span.label)) for span in marks)


def relabelled_scores(scored: ScoredSpans, name_of: Callable[[str], str]) -> ScoredSpans:
    """Give each span the label `name_of(label)`. Two spans that become one keep the higher score."""
    merged: ScoredSpans = {}
    for (start, end, label), score in scored.items():
        span = spans.Span(start, end, name_of(label))
        merged[span] = max(score, merged.get(span, score))
    return merged


def as_played(task: Task, rows: Iterable[Sequence[Any]]) -> list[spans.Span]:
    """The spans as this task compares them; see `Task.played_label`."""
    return in_order(spans.Span(row[0], row[1], task.played_label(row[2])) for row in rows)


def sentence_of(item: Item) -> spans.Sentence:
    return _sentence(*attrgetter(*(column.replace("__", ".") for column in _COLUMNS))(item))


def _relabel_layers(task: Task, item: LoadedItem) -> None:
    sentence = item.sentence
    item.known_answer = item.known_answer and relabelled(task, item.known_answer)
    sentence.gold = sentence.gold and relabelled(task, sentence.gold)
    sentence.spans = sentence.spans and relabelled_scores(sentence.spans, task.present_label)
    for judgements in (sentence.annotations, item.excluded):
        for name, marks in judgements.items():
            judgements[name] = relabelled(task, marks)
    for name, scored in sentence.detectors.items():
        sentence.detectors[name] = relabelled_scores(scored, task.present_label)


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
