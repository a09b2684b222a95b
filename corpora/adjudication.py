"""Experts' decisions, and the queue of sentences that most need one."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db import transaction

from corpora import totals
from corpora.models import Decision, Flag, Item, Silver, Task
from spans import Sentence
from spans.span import ScoredSpans, Span, in_order


def doubt_about(probability: float | None, marks: int, judges: int) -> float:
    """How near a span is to a toss-up, from 0 to 0.5. For one that silver left out, its votes stand in."""
    return min(marks / (judges + 2) if probability is None else 1 - probability, 0.5)


def sharpest_doubt(sentence: Sentence, silver: ScoredSpans) -> float:
    marks = Counter(span for answer in sentence.annotations.values() for span in answer)
    doubts = (
        doubt_about(silver.get(span), marks[span], len(sentence.annotations)) for span in {*marks, *silver}
    )
    return max(doubts, default=0)


def waiting(task: Task, place: int = 0) -> Item | None:
    """The item at this place in the queue: flagged ones, and then by their most doubtful span."""
    flagged = Flag.objects.filter(is_open=True, item__task=task).values_list("item", flat=True).distinct()
    first = list(flagged.order_by("item")[: place + 1])
    if place >= len(first):
        undecided = Silver.objects.filter(
            run=task.published_run_id or 0, item__decision=None, item__retired=False
        )
        doubtful = (
            undecided.filter(sharpest_doubt__gt=0).exclude(item__role="adjudicated").exclude(item__in=first)
        )
        rest = place - len(first)
        first = list(
            doubtful.order_by("-sharpest_doubt", "item").values_list("item", flat=True)[rest : rest + 1]
        )
    return Item.objects.select_related("sentence__document", "decision").filter(pk__in=first[-1:]).first()


def decide(item: Item, spans: Iterable[Span], expert: Any) -> None:
    with transaction.atomic():
        item = Item.objects.select_for_update(no_key=True).get(pk=item.pk)
        # Gold that was imported as adjudicated becomes a decision first, so that undoing brings it back.
        if item.role == "adjudicated" and item.gold is not None and item.decision_id is None:
            Decision.objects.create(item=item, spans=item.gold)
        _stand(item, Decision.objects.create(item=item, spans=in_order(spans), expert=expert))
        item.flags.update(is_open=False)


def undo(item: Item) -> None:
    """The decision before the standing one stands again, or none."""
    with transaction.atomic():
        item = Item.objects.select_for_update(no_key=True).get(pk=item.pk)
        if standing := item.decision:
            _stand(item, item.decisions.filter(pk__lt=standing.pk).order_by("pk").last())
            standing.delete()


def set_retired(task: Task, item: Item, retired: bool) -> None:
    """A retired sentence is dealt no more. It keeps its judgements and its place in exports."""
    with totals.changing(task, Item.objects.filter(pk=item.pk)):
        Item.objects.filter(pk=item.pk).exclude(role="tutorial").update(retired=retired)
        item.flags.update(is_open=False)


def _stand(item: Item, decision: Decision | None) -> None:
    """Other gold is left as it is: dropping the doubtful sentences from evaluation would flatter it."""
    item.decision = decision
    if item.role == "adjudicated" or (item.gold is None and item.role == "evaluation"):
        item.gold, item.role = (decision.spans, "adjudicated") if decision else (None, "evaluation")
    item.save(update_fields=["decision", "gold", "role"])
