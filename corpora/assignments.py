"""Leases. An item never gets more judgements from play than its task wants.

A place is claimed by a conditional UPDATE, which is exact on every database.
"""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F

from corpora import priorities, sql
from corpora.models import Assignment, Item, Player, Task

LEASE = timedelta(minutes=30)

_CLAIM = """
UPDATE corpora_item
SET claims = claims + %s, priority = CASE WHEN priority > %s THEN %s ELSE priority END * %s
WHERE id = %s AND claims <= %s AND NOT confident
"""


def lease(task: Task, item: Item, players: Collection[Player], now: datetime) -> bool:
    """Reserve a place for each, or none if too few are left. A check always has room.

    The caller holds a transaction.
    """
    if item.is_check or not players:
        return True
    # On Postgres a claim that lost a race still locks its item. Undone, it cannot deadlock with the next one.
    before = transaction.savepoint()
    if not claim(task, item, len(players)):
        transaction.savepoint_rollback(before)
        return False
    for player in players:
        sql.create(Assignment(item_id=item.pk, player_id=player.pk, expires_at=now + LEASE))
    return True


def claim(task: Task, item: Item, places: int = 1) -> bool:
    from aggregation.adaptive import AFTER_CLAIM, FIRST_CLAIMED  # Late; see `corpora.priorities`.

    lowering = FIRST_CLAIMED, FIRST_CLAIMED, AFTER_CLAIM**places
    return bool(sql.change(_CLAIM, places, *lowering, item.pk, task.judgements_wanted - places))


def take_back(item_id: int, player_id: int) -> bool:
    """End a lease, if there is one. Its claim stands until the caller fills or frees it."""
    return bool(
        sql.change("DELETE FROM corpora_assignment WHERE item_id = %s AND player_id = %s", item_id, player_id)
    )


def release(item_id: int, player_id: int) -> None:
    """Give a leased place back."""
    with transaction.atomic():
        if take_back(item_id, player_id):
            Item.objects.filter(pk=item_id).update(
                claims=F("claims") - 1, priority=priorities.after_release()
            )


def release_expired(now: datetime) -> None:
    for item_id, player_id in list(
        Assignment.objects.filter(expires_at__lte=now).values_list("item", "player")
    ):
        release(item_id, player_id)
