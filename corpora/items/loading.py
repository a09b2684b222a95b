"""Read a task back out of the database as the libraries' sentences."""

import json
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

import spans
from corpora.db.bulk import SIZE, decoded, id_list, plain_rows
from corpora.models import Detection, Item, Judgement, Sentence, Silver, Task
from corpora.models.items import KNOWN_ANSWER, Items
from corpora.models.people import suggestion_from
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
    basis: int | None = None  # Of its silver; see `Silver.basis`.

    def for_aggregation(self) -> spans.Sentence:
        """A check's gold includes any expert's correction. Evaluation gold stays as it was imported."""
        return (
            replace(self.sentence, gold=self.known_answer) if self.sentence.role == "check" else self.sentence
        )


def load_items(
    task: Task, *, run_id: int | None = None, among: Items | None = None, only: Container[int] | None = None
) -> Iterator[LoadedItem]:
    """The items in corpus order, with gold, judgements, detectors' votes and the given run's silver.

    Every span has its label's present name. `only` holds the ids of the judgements that count, for reading
    the task as a run read it. Any later judgement is then omitted, unless it is left out.
    """
    for loaded in item_pages(Item.objects.live().filter(task=task) if among is None else among, run_id):
        ids = id_list(loaded)
        judgements = Judgement.objects.filter(item__in=ids).order_by("pk")
        for rows, pk, item_id, name, left_out, shown in _with_spans(
            judgements, "pk", "item", "player__pseudonym", "left_out", "suggestion"
        ):
            if not left_out if only is None else pk in only:
                loaded[item_id].judgement_ids[name] = pk
                loaded[item_id].sentence.annotations[name] = spans_from_rows(rows)
            elif left_out:
                loaded[item_id].excluded[name] = spans_from_rows(rows)
            else:
                continue
            if shown and (suggestion := suggestion_from(json.loads(shown))):
                loaded[item_id].sentence.assisted[name] = suggestion
        detections = Detection.objects.voting().filter(item__in=ids).order_by("pk")
        for rows, item_id, name in _with_spans(detections, "item", "detector"):
            loaded[item_id].sentence.detectors[name] = scored_from_rows(rows)
        for each in loaded.values():
            if task.former_labels:
                _relabel_layers(task, each)
            yield each


def item_pages(items: Items, run_id: int | None = None) -> Iterator[dict[int, LoadedItem]]:
    """Pages of items by id, without their votes, and with the labels' names as they were stored."""
    for rows in row_pages(items, "status", "hint", KNOWN_ANSWER, *_COLUMNS):
        ids, _, statuses, hints, known, gold, roles, *texts = zip(*rows, strict=True)
        sentences = map(_sentence, decoded(gold), roles, *_decoded_texts(texts))
        page = {}
        for pk, sentence, status, hint, answer in zip(
            ids, sentences, statuses, hints, decoded(known), strict=True
        ):
            page[pk] = LoadedItem(pk, sentence, status, None if answer is None else spans_from_rows(answer))
            if hint:
                sentence.extra["hint"] = hint
        if run_id:
            silver = Silver.objects.filter(run=run_id, item__in=id_list(ids))
            for scored, item_id, doubt, basis in _with_spans(silver, "item", "doubt", "basis"):
                each = page[item_id]
                each.sentence.spans, each.doubt, each.basis = scored_from_rows(scored), doubt, basis
        yield page


def row_pages(items: Items, *columns: Any) -> Iterator[list[tuple[Any, ...]]]:
    """Pages of `plain_rows` in corpus order. A row has the item's id, its position and the columns."""
    rest = ordered = items.order_by("position", "pk").values_list("pk", "position", *columns)
    while rows := plain_rows(rest[:SIZE]):
        yield rows
        if len(rows) < SIZE:
            return
        last, position = rows[-1][:2]
        rest = ordered.filter(position__gte=position).exclude(position=position, pk__lte=last)


def texts_of(rows: QuerySet[Sentence]) -> Iterator[tuple[int, spans.Sentence]]:
    """Each stored sentence with its id, in corpus order, without any gold or judgements."""
    last, ordered = 0, rows.order_by("pk").values_list("pk", *_SENTENCE_COLUMNS)
    while page := plain_rows(ordered.filter(pk__gt=last)[:SIZE]):
        ids, *texts = zip(*page, strict=True)
        last = ids[-1]
        yield from zip(ids, map(partial(_sentence, None, "evaluation"), *_decoded_texts(texts)), strict=True)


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


def _with_spans(rows: QuerySet[Any], *columns: str) -> Iterable[tuple[Any, ...]]:
    """Each row's `spans` as JSON data, and then its other columns."""
    if not (found := plain_rows(rows.values_list("spans", *columns))):
        return ()
    texts, *others = zip(*found, strict=True)
    return zip(decoded(texts), *others, strict=True)


def _decoded_texts(columns: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    """Decode those of the `_SENTENCE_COLUMNS` that are JSON fields."""
    docs, numbers, texts, tokens, offsets, parses, extras = columns
    return [docs, numbers, texts, decoded(tokens), decoded(offsets), decoded(parses), extras]


def _relabel_layers(task: Task, item: LoadedItem) -> None:
    sentence = item.sentence
    item.known_answer = item.known_answer and relabelled(task, item.known_answer)
    sentence.gold = sentence.gold and relabelled(task, sentence.gold)
    sentence.spans = sentence.spans and relabelled_scores(sentence.spans, task.present_label)
    for judgements in (sentence.annotations, item.excluded):
        for name, marks in judgements.items():
            judgements[name] = relabelled(task, marks)
    for name, shown in sentence.assisted.items():
        sentence.assisted[name] = shown._replace(spans=relabelled(task, shown.spans))
    for name, scored in sentence.detectors.items():
        sentence.detectors[name] = relabelled_scores(scored, task.present_label)


def _sentence(*columns: Any) -> spans.Sentence:
    gold, role, doc, number, text, tokens, offsets, parse, extra = columns
    for name in ("deps", "pos", "tags"):
        if parse and name in parse:  # Sharing these few strings saves a fifth of a sentence's memory.
            parse[name] = list(map(sys.intern, parse[name]))
    return spans.Sentence(
        tokens=tokens,
        text=text,
        offsets=list(map(tuple, offsets)),
        doc=doc,
        number=number,
        parse=spans.Parse(**parse) if parse else None,
        gold=None if gold is None else spans_from_rows(gold),
        role=role,
        extra={} if extra == "{}" else json.loads(extra),
    )
