"""Sets of five rounds and winning streaks. Each seat carries them on from the player's last."""

from typing import NamedTuple

from django.db.models import QuerySet

from corpora.models import Item, Player, Task
from game.models import Seat
from game.rules import Outcome

# One round at each level, the shortest sentences first.
SIZE = Item.LEVELS


class Form(NamedTuple):
    outcomes: list[str]  # Of the present set.
    streak: int


def form_of(task: Task, player: Player) -> Form:
    """How the player stands before their next round."""
    last = finished_seats(task, player).only("set_outcomes", "streak").first()
    if last is None:
        return Form([], 0)
    return Form(last.set_outcomes if len(last.set_outcomes) < SIZE else [], last.streak)


def finished_seats(task: Task, player: Player) -> QuerySet[Seat]:
    """The latest first."""
    seats = Seat.objects.filter(player=player, item__task=task, finished_at__isnull=False)
    return seats.order_by("-finished_at", "-pk")


def count_in(seat: Seat) -> None:
    """Add the seat's own outcome. A draw leaves a streak as it is, and so does a skip before any mark."""
    if seat.outcome != Outcome.SKIPPED:
        seat.set_outcomes = [*seat.set_outcomes, str(seat.outcome)]
    if seat.outcome == Outcome.WON:
        seat.streak += 1
    elif seat.outcome == Outcome.LOST or seat.points < 0:
        seat.streak = 0
