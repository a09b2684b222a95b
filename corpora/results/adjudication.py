"""Experts' decisions, and the queue of sentences that most need one."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db import transaction

from corpora.items import editing
from corpora.models import Decision, Flag, Item, Silver, Task
from spans import Sentence
from spans.span import ScoredSpans, Span, in_order


def doubt_about(probability: float | None, marks: int, judges: int) -> float:
    """How near a span is to a toss-up, from 0 to 0.5. Without a probability, its share of votes is used."""
    return min(marks / (judges + 2) if probability is None else 1 - probability, 0.5)


def sharpest_doubt(sentence: Sentence, silver: ScoredSpans) -> float:
    marks = Counter(span for answer in sentence.annotations.values() for span in answer)
    doubts = (
        doubt_about(silver.get(span), marks[span], len(sentence.annotations)) for span in {*marks, *silver}
    )
    return max(doubts, default=0)


def waiting(task: Task, position: int = 0) -> Item | None:
    """The item at this position in the queue. Flagged items come first, and then the most doubtful."""
    flagged = Flag.objects.open().filter(item__task=task).values_list("item", flat=True).distinct()
    first = list(flagged.order_by("item")[: position + 1])
    if position >= len(first):
        undecided = Silver.objects.filter(
            run=task.published_run_id or 0,
            item__status__in=[Item.Status.IN_PLAY, Item.Status.CHECK],
            item__decision=None,
        )
        doubtful = (
            undecided.filter(sharpest_doubt__gt=0).exclude(item__in=first).order_by("-sharpest_doubt", "item")
        )
        rest = position - len(first)
        first = list(doubtful.values_list("item", flat=True)[rest : rest + 1])
    return Item.objects.select_related("sentence__document", "decision").filter(pk__in=first[-1:]).first()


@transaction.atomic
def decide(task: Task, item: Item, spans: Iterable[Span], expert: Any) -> None:
    """Store an expert's answer. Any gold stays, as evaluating without the hard sentences would flatter."""
    Item.objects.filter(pk=item.pk).lock()
    decision = Decision.objects.create(item=item, spans=in_order(spans), expert=expert)
    editing.revise(task, item.pk, decision=decision)


@transaction.atomic
def undo(task: Task, item: Item) -> None:
    """Delete the item's latest decision. The one before it, if any, applies again."""
    if latest := Item.objects.select_for_update(no_key=True).get(pk=item.pk).decision:
        editing.revise(task, item.pk, decision=item.decisions.filter(pk__lt=latest.pk).order_by("pk").last())
        latest.delete()


def set_retired(task: Task, item: Item, retired: bool) -> None:
    """A retired sentence is no longer dealt. It keeps its judgements, and stays in exports."""
    if item.status != Item.Status.TUTORIAL:
        editing.revise(task, item.pk, retired=retired)
