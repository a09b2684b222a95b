"""Keep each item's status and counts, and each task's running totals, equal to what is stored."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import (
    Case,
    Count,
    Expression,
    F,
    IntegerField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Sum,
    When,
)
from django.db.models.functions import Coalesce, Least

from corpora.db import sql
from corpora.events import AnswerChanged, Event, ItemsAdded, JudgementStored, SettingsChanged, VotesChanged
from corpora.models import Assignment, Item, Judgement, Task
from corpora.models.items import Items, status_of

# Returns whether the new judgement falls within the item's quota.
_COUNT_JUDGEMENT = f"""
UPDATE corpora_item SET judged = judged + 1, counted = counted + %s, claims = claims + %s WHERE id = %s
RETURNING status = '{Item.Status.IN_PLAY}' AND NOT confident
    AND counted <= (SELECT judgements_wanted FROM corpora_task WHERE id = %s)
"""
_ADD_TO_TOTALS = """
UPDATE corpora_task
SET sentences_in_play = sentences_in_play + %s, judgements_stored = judgements_stored + %s,
    judgements_collected = judgements_collected + %s
WHERE id = %s
"""


def react(event: Event) -> None:
    match event:
        case JudgementStored(task, judgement, was_claimed):
            counts = not judgement.left_out
            added = int(counts), int(counts and not was_claimed)
            is_in_quota = sql.first(_COUNT_JUDGEMENT, *added, judgement.item_id, task.pk)
            sql.change(_ADD_TO_TOTALS, 0, 1, int(bool(counts and is_in_quota)), task.pk)
        case VotesChanged(task, items):
            with adjusting_totals(task, items):
                counted = _count(Judgement.objects.filter(left_out=False))
                claims = counted + _count(Assignment.objects.all())
                items.update(judged=_count(Judgement.objects.all()), counted=counted, claims=claims)
        case AnswerChanged(task, items):
            with adjusting_totals(task, items):
                for item in items.all():
                    is_decided = item.decision_id is not None
                    item.status = status_of(
                        item.role, item.gold, is_decided=is_decided, is_retired=item.retired
                    )
                    item.save(update_fields=["status"])
        case ItemsAdded(task, items):
            sql.change(_ADD_TO_TOTALS, *_totals(items), task.pk)
        case SettingsChanged(task, names) if names & {"judgements_wanted", "policy"}:
            _, _, collected = _totals(Item.objects.filter(task=task))
            Task.objects.filter(pk=task.pk).update(judgements_collected=collected)


@contextmanager
def adjusting_totals(task: Task, items: Items) -> Iterator[None]:
    """A transaction that locks the items, and afterwards adds any change in them to the task's totals."""
    with transaction.atomic():
        items.lock()
        before = _totals(items)
        yield
        if (after := _totals(items)) != before:
            sql.change(_ADD_TO_TOTALS, *(new - old for new, old in zip(after, before, strict=True)), task.pk)


def _totals(items: Items) -> tuple[int, ...]:
    """The items in play, the judgements stored, and those collected. A confident item counts as complete."""
    wanted, in_play = F("task__judgements_wanted"), Q(status=Item.Status.IN_PLAY)
    within_quota = Case(
        When(confident=True, then=wanted), default=Least("counted", wanted), output_field=IntegerField()
    )
    found = items.live().aggregate(
        sentences=Count("pk", filter=in_play),
        stored=Sum("judged", default=0),
        collected=Sum(within_quota, filter=in_play, default=0),
    )
    return tuple(found.values())


def _count(rows: QuerySet[Judgement] | QuerySet[Assignment]) -> Expression:
    """How many of the rows belong to the item that is being updated."""
    return Coalesce(
        Subquery(rows.filter(item=OuterRef("pk")).values("item").annotate(n=Count("pk")).values("n")), 0
    )
