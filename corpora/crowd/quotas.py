"""Keep each item's status and counts, and each task's running totals, equal to what is stored."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import (
    Case,
    Count,
    Exists,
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
from corpora.events import (
    AnswerChanged,
    Event,
    ItemsAdded,
    JudgementCameLate,
    JudgementStored,
    SettingsChanged,
    SuspicionChanged,
    VotesChanged,
    announce,
)
from corpora.models import Assignment, Item, Judgement, Task
from corpora.models.items import Items, status_of

# Returns the item's status, and whether the new judgement falls within the item's quota.
_COUNT_JUDGEMENT = """
UPDATE corpora_item SET judged = judged + 1, counted = counted + %s, claims = claims + %s WHERE id = %s
RETURNING status, NOT confident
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
            ((status, is_in_quota),) = sql.rows(_COUNT_JUDGEMENT, *added, judgement.item_id, task.pk)
            is_collected = counts and is_in_quota and status == Item.Status.IN_PLAY
            sql.change(_ADD_TO_TOTALS, 0, int(status not in Item.GONE), int(bool(is_collected)), task.pk)
            if status == Item.Status.REPLACED:  # Read under the item's lock, so no replacement is missed.
                announce(JudgementCameLate(task, judgement))
        case VotesChanged(task, items) | SuspicionChanged(task, items):
            with adjusting_totals(task, items):
                # A judgement that was imported or carried over takes the place of its player's lease.
                is_judged = Exists(Judgement.objects.filter(item=OuterRef("item"), player=OuterRef("player")))
                Assignment.objects.filter(is_judged, item__in=items).delete()
                counted = _count(Judgement.objects.filter(Judgement.COUNTED))
                claims = counted + _count(Assignment.objects.all())
                items.update(judged=_count(Judgement.objects.all()), counted=counted, claims=claims)
        case AnswerChanged(task, items):
            with adjusting_totals(task, items):
                _set_statuses(items)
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


def _set_statuses(items: Items) -> None:
    """With one UPDATE for each combination of facts, as an import can change many items."""
    facts = items.annotate(
        has_gold=Q(gold__isnull=False), is_decided=Q(decision__isnull=False), text=F("sentence__state")
    )
    for each in list(facts.values("role", "has_gold", "is_decided", "retired", "text").distinct()):
        status = status_of(
            each["role"],
            each["has_gold"] or None,
            is_decided=each["is_decided"],
            is_retired=each["retired"],
            text=each["text"],
        )
        facts.filter(**each).exclude(status=status).update(status=status)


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
