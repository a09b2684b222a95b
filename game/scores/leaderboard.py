"""Each task's running totals, for all time and for each week."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

from django.db.models import F, QuerySet

from corpora.db import sql
from corpora.items import lookups
from corpora.models import Player, Task
from corpora.models.items import Items
from game.models import Round, Seat, Standing
from game.rules import Outcome

TOP = 15
ALL_TIME = 0

_TOTALS = ("points", "won", "lost", "draw")
_ADD = """
INSERT INTO game_standing AS s (task_id, period, player_id, points, won, lost, draw)
VALUES (%s, %s, %s, %s, %s, %s, %s), (%s, %s, %s, %s, %s, %s, %s)
ON CONFLICT (task_id, period, player_id) DO UPDATE SET points = s.points + excluded.points,
    won = s.won + excluded.won, lost = s.lost + excluded.lost, draw = s.draw + excluded.draw
"""
_ADJUST = (
    "UPDATE game_standing SET points = points + %s WHERE task_id = %s AND period = %s AND player_id = %s"
)


class Line(NamedTuple):
    rank: int
    standing: Standing


def week_of(moment: datetime) -> int:
    """The ISO week in UTC, as in 202652."""
    year, week, _ = moment.astimezone(UTC).isocalendar()
    return 100 * year + week


def counts(seat: Seat) -> bool:
    """No board counts previews, paid work or friends, who could collude."""
    return not (seat.round.friendly or seat.round.preview or seat.round.paid)


def record(seat: Seat) -> None:
    """Add a finished seat."""
    if (seat.outcome == Outcome.SKIPPED and not seat.points) or lookups.is_erased(seat.player_id):
        return
    tally = [int(seat.outcome == outcome) for outcome in (Outcome.WON, Outcome.LOST, Outcome.DRAW)]
    if rows := [(seat.task_id, period, seat.player_id, seat.points, *tally) for period in _periods(seat)]:
        sql.change(_ADD, *chain(*rows))


def adjust(seat: Seat, points: int) -> None:
    """Change what a recorded seat is worth."""
    for period in _periods(seat) if points else ():
        sql.change(_ADJUST, points, seat.task_id, period, seat.player_id)


def forget(items: Items) -> None:
    """Take out the seats of items that are about to be deleted. The caller holds a transaction."""
    # With its round locked a seat cannot finish, and with its own row locked it cannot be settled again.
    rounds = Round.objects.filter(item__in=items).select_for_update(no_key=True)
    list(rounds.order_by("pk").values_list("pk"))
    seats = Seat.objects.filter(item__in=items).select_for_update(no_key=True, of=["self"])
    lost: dict[tuple[int, int, int], Counter[str]] = defaultdict(Counter)
    for seat in seats.select_related("round").order_by("pk"):
        for period in _periods(seat):
            lost[seat.player_id, period, seat.task_id].update(
                {"points": seat.settled_points, seat.outcome: 1}
            )
    for (player_id, period, task_id), tally in sorted(lost.items()):
        standing = Standing.objects.filter(task=task_id, period=period, player=player_id)
        standing.update(**{name: F(name) - tally[name] for name in _TOTALS})
        standing.filter(**dict.fromkeys(_TOTALS, 0)).delete()


def top(task: Task, period: int = ALL_TIME) -> list[Line]:
    """Equal points share a rank."""
    best = list(_board(task, period).order_by("-points", "id")[:TOP])
    return [Line(1 + sum(other.points > standing.points for other in best), standing) for standing in best]


def line_of(task: Task, player: Player, period: int = ALL_TIME) -> Line | None:
    standing = _board(task, period).filter(player=player).first()
    if standing is None:
        return None
    return Line(1 + _board(task, period).filter(points__gt=standing.points).count(), standing)


def size(task: Task, period: int = ALL_TIME) -> int:
    return _board(task, period).count()


def _board(task: Task, period: int) -> QuerySet[Standing]:
    return Standing.objects.filter(task=task, period=period).select_related("player")


def _periods(seat: Seat) -> list[int]:
    """The boards that count this seat."""
    return [ALL_TIME, week_of(seat.finished_at)] if counts(seat) and seat.finished_at else []
