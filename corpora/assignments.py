"""Leases and judgements. An item never gets more judgements from play than its task wants.

A place is claimed by a conditional UPDATE, which is exact on every database.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from corpora import totals
from corpora.models import Assignment, Item, Judgement, Player, Task
from spans.span import Span, in_order

LEASE = timedelta(minutes=30)


def unjudged_by(task: Task, players: Iterable[Player]) -> QuerySet[Item]:
    """Items in the order to deal them: those nearest to complete first, so that a few players finish some."""
    items = Item.objects.in_play().filter(task=task).order_by("-claims", "id")
    for player in players:
        items = items.filter(~Exists(Judgement.objects.filter(item=OuterRef("pk"), player=player)))
    return items


def lease(task: Task, item: Item, player: Player, now: datetime) -> bool:
    """Reserve a place, if one is left. The caller holds a transaction."""
    if not _claim(task, item):
        return False
    Assignment.objects.create(item=item, player=player, expires_at=now + LEASE)
    return True


def submit(task: Task, item: Item, player: Player, spans: Iterable[Span], now: datetime) -> bool:
    """Store a judgement. After its lease has expired it counts only if a place is still free.

    The caller holds a transaction.
    """
    held, _ = Assignment.objects.filter(item=item, player=player).delete()
    if not held and not _claim(task, item):
        return False
    Judgement.objects.create(item=item, player=player, spans=in_order(spans), created_at=now)
    Item.objects.filter(pk=item.pk).update(judged=F("judged") + 1)
    is_wanted = Item.objects.filter(
        pk=item.pk, retired=False, judged__lte=F("task__judgements_wanted")
    ).exists()
    totals.add(task, stored=1, collected=int(is_wanted))
    note_new_votes(task)
    return True


def note_new_votes(task: Task) -> None:
    """Call this last in the transaction that changes the votes: it locks the task's row."""
    Task.objects.filter(pk=task.pk).update(revision=F("revision") + 1)


def release(item_id: int, player_id: int) -> None:
    """Give a leased place back."""
    with transaction.atomic():
        if Assignment.objects.filter(item=item_id, player=player_id).delete()[0]:
            Item.objects.filter(pk=item_id).update(claims=F("claims") - 1)


def release_expired(now: datetime) -> None:
    for item_id, player_id in list(
        Assignment.objects.filter(expires_at__lte=now).values_list("item", "player")
    ):
        release(item_id, player_id)


def _claim(task: Task, item: Item) -> bool:
    with_room = Item.objects.filter(pk=item.pk, claims__lt=task.judgements_wanted)
    return bool(with_room.update(claims=F("claims") + 1))
