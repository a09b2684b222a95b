"""Leases. An item never gets more judgements from play than its task wants.

A place is claimed by a conditional UPDATE, which is exact on every database.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F

from corpora import priorities
from corpora.models import Assignment, Item, Player, Task

LEASE = timedelta(minutes=30)


def lease(task: Task, item: Item, player: Player, now: datetime) -> bool:
    """Reserve a place, if one is left. A check always has one. The caller holds a transaction."""
    if item.is_check:
        return True
    if not claim(task, item):
        return False
    Assignment.objects.create(item=item, player=player, expires_at=now + LEASE)
    return True


def claim(task: Task, item: Item) -> bool:
    with_room = Item.objects.filter(pk=item.pk, claims__lt=task.judgements_wanted, confident=False)
    return bool(with_room.update(claims=F("claims") + 1, priority=priorities.after_claim()))


def release(item_id: int, player_id: int) -> None:
    """Give a leased place back."""
    with transaction.atomic():
        if Assignment.objects.filter(item=item_id, player=player_id).delete()[0]:
            Item.objects.filter(pk=item_id).update(
                claims=F("claims") - 1, priority=priorities.after_release()
            )


def release_expired(now: datetime) -> None:
    for item_id, player_id in list(
        Assignment.objects.filter(expires_at__lte=now).values_list("item", "player")
    ):
        release(item_id, player_id)
