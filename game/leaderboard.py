"""Each task's running totals."""

from typing import NamedTuple

from django.db.models import F

from corpora.models import Player, Task
from game.models import Seat, Standing

TOP = 15


class Line(NamedTuple):
    rank: int
    standing: Standing


def record(task: Task, seat: Seat) -> None:
    """Add a finished seat. Each outcome has a column of its own name."""
    standing, _ = Standing.objects.get_or_create(task=task, player_id=seat.player_id)
    outcome = str(seat.outcome)
    Standing.objects.filter(pk=standing.pk).update(
        points=F("points") + seat.points, **{outcome: F(outcome) + 1}
    )


def top(task: Task) -> list[Line]:
    """Equal points share a rank."""
    best = list(Standing.objects.filter(task=task).select_related("player").order_by("-points", "id")[:TOP])
    return [Line(1 + sum(other.points > standing.points for other in best), standing) for standing in best]


def line_of(task: Task, player: Player) -> Line | None:
    standing = Standing.objects.filter(task=task, player=player).select_related("player").first()
    if standing is None:
        return None
    return Line(1 + Standing.objects.filter(task=task, points__gt=standing.points).count(), standing)
