"""Leases on the slots of an item's quota, so that it never gets more judgements than its task wants.

A slot is claimed by a conditional UPDATE, which is exact on every database.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F

from corpora.crowd import priorities
from corpora.db import sql
from corpora.models import Assignment, Item, Player, Task

LEASE = timedelta(minutes=30)

_CLAIM = """
UPDATE corpora_item
SET claims = claims + %s, priority = CASE WHEN priority > %s THEN %s ELSE priority END * %s
WHERE id = %s AND claims <= %s AND NOT confident
"""


def lease(task: Task, item: Item, players: Collection[Player], now: datetime) -> bool:
    """Reserve a slot for each player, or none if too few are left. A check always has room.

    The caller holds a transaction.
    """
    if item.is_check or not players:
        return True
    # On Postgres a claim that lost a race still locks its item. Rolling back prevents a deadlock.
    before = transaction.savepoint()
    if not claim(task, item, len(players)):
        transaction.savepoint_rollback(before)
        return False
    for player in players:
        sql.create(Assignment(item_id=item.pk, player_id=player.pk, expires_at=now + LEASE))
    return True


def claim(task: Task, item: Item, slots: int = 1) -> bool:
    from aggregation.adaptive import AFTER_CLAIM, FIRST_CLAIMED  # Imported late; see `priorities`.

    lowering = FIRST_CLAIMED, FIRST_CLAIMED, AFTER_CLAIM**slots
    return bool(sql.change(_CLAIM, slots, *lowering, item.pk, task.judgements_wanted - slots))


def end_lease(item_id: int, player_id: int) -> bool:
    """Delete a lease, and return whether there was one. The caller fills or frees its slot."""
    return bool(
        sql.change("DELETE FROM corpora_assignment WHERE item_id = %s AND player_id = %s", item_id, player_id)
    )


def release(item_id: int, player_id: int) -> None:
    """End a lease and free its slot."""
    with transaction.atomic():
        if end_lease(item_id, player_id):
            Item.objects.filter(pk=item_id).update(
                claims=F("claims") - 1, priority=priorities.after_release()
            )


def release_expired(now: datetime) -> None:
    for item_id, player_id in list(
        Assignment.objects.filter(expires_at__lte=now).values_list("item", "player")
    ):
        release(item_id, player_id)
