"""Sets of five rounds and winning streaks. Each seat continues them from the player's previous seat."""

import json
from typing import NamedTuple

from django.db.models import QuerySet

from corpora.db import sql
from corpora.models import Item, Player, Task
from game.models import Seat
from game.rules import Outcome

# An item's pool is its difficulty. A set has one round from each pool, the shortest sentences first.
SIZE = Item.POOLS

_LAST_SEATS = f"""
SELECT set_outcomes, streak FROM game_seat
WHERE player_id = %s AND finished_at IS NOT NULL AND task_id = %s
ORDER BY finished_at DESC, id DESC LIMIT {SIZE}
"""


class SetProgress(NamedTuple):
    outcomes: list[str]  # Of the present set.
    streak: int
    is_newcomer: bool = False  # They have played fewer rounds of the task than make a set.


def progress_of(task: Task, player: Player) -> SetProgress:
    """The player's set and streak before their next round."""
    latest = sql.rows(_LAST_SEATS, player.pk, task.pk)
    played, streak = (json.loads(latest[0][0]), latest[0][1]) if latest else ([], 0)
    return SetProgress(played if len(played) < SIZE else [], streak, is_newcomer=len(latest) < SIZE)


def finished_seats(task: Task, player: Player) -> QuerySet[Seat]:
    """The player's finished seats, the latest first."""
    seats = Seat.objects.filter(player=player, task=task, finished_at__isnull=False)
    return seats.order_by("-finished_at", "-pk")


def add_outcome(seat: Seat) -> None:
    """Add the seat's own outcome. A draw leaves a streak as it is, and so does a skip before any mark."""
    if seat.outcome != Outcome.SKIPPED:
        seat.set_outcomes = [*seat.set_outcomes, str(seat.outcome)]
    if seat.outcome == Outcome.WON:
        seat.streak += 1
    elif seat.outcome == Outcome.LOST or seat.points < 0:
        seat.streak = 0
