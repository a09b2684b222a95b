"""A player's own progress: their set, their streaks, their accuracy, and marks that proved right."""

from dataclasses import dataclass
from datetime import UTC, date, timedelta
from statistics import fmean
from typing import NamedTuple

from django.db.models import Count, Max, Q, QuerySet, Sum

from corpora.items.loading import sentence_of
from corpora.models import Player, Task
from game.models import Seat
from game.rounds import sets
from game.rules import Outcome
from game.scores import leaderboard
from spans.batches import batched
from spans.span import spans_from_rows

_MOST_SETS_PLOTTED = 40


class LatestSet(NamedTuple):
    outcomes: list[str]  # Five, with "" for a round to come.
    points: int
    streak: int

    @property
    def played(self) -> int:
        return sum(map(bool, self.outcomes))

    @property
    def won(self) -> int:
        return self.outcomes.count(Outcome.WON)

    @property
    def contested(self) -> int:
        """The rounds that had marks to play against."""
        return self.played - self.outcomes.count(Outcome.DRAW)

    @property
    def is_complete(self) -> bool:
        return all(self.outcomes)


class Confirmation(NamedTuple):
    """Marks that the opponent missed, or that had no opponent, and that the settlement upheld."""

    phrases: list[str]
    sentence: str
    solo_points: int | None = None  # The settled points of a round without an opponent.


@dataclass(frozen=True)
class Profile:
    rounds: int
    contested: int  # The rounds that were won or lost.
    won: int
    points: int
    best_streak: int
    days_in_a_row: int
    accuracy: list[float]  # The mean F1 of each five settled rounds, oldest first.
    confirmations: list[Confirmation]
    task: str | None  # The slug of the task that they last played.


def latest_set(task: Task, player: Player) -> LatestSet | None:
    seats = list(sets.finished_seats(task, player).exclude(outcome=Outcome.SKIPPED)[: sets.SIZE])
    if not seats:
        return None
    outcomes = seats[0].set_outcomes
    points = sum(seat.points for seat in seats[: len(outcomes)])
    return LatestSet(outcomes + [""] * (sets.SIZE - len(outcomes)), points, seats[0].streak)


def take_news(player: Player, most: int = 2) -> list[Confirmation]:
    """The latest confirmations that the player has not seen. The profile keeps showing them."""
    unseen = Seat.objects.filter(player=player, has_news=True)
    if news := _confirmations(unseen, most):
        unseen.update(has_news=False)
    return news


def profile(player: Player, today: date) -> Profile:
    seats = _finished(player)
    totals = seats.aggregate(
        rounds=Count("pk", filter=~Q(outcome=Outcome.SKIPPED)),
        contested=Count("pk", filter=Q(outcome__in=[Outcome.WON, Outcome.LOST])),
        won=Count("pk", filter=Q(outcome=Outcome.WON)),
        total=Sum("settled_points", filter=Q(round__friendly=False, round__preview=False), default=0),
        best_streak=Max("streak", default=0),
    )
    settled = seats.order_by("finished_at", "pk").values_list("accuracy", flat=True)
    return Profile(
        points=totals.pop("total"),
        **totals,
        days_in_a_row=days_in_a_row(player, today),
        accuracy=[fmean(five) for five in batched((f1 for f1 in settled if f1 is not None), sets.SIZE)][
            -_MOST_SETS_PLOTTED:
        ],
        confirmations=_confirmations(seats.exclude(confirmed=[]), most=8),
        task=seats.order_by("-finished_at").values_list("task__slug", flat=True).first(),
    )


def days_in_a_row(player: Player, today: date) -> int:
    """Days in UTC. A streak stands until a whole day has passed without a round."""
    days = {moment.date() for moment in _finished(player).datetimes("finished_at", "day", tzinfo=UTC)}
    last = today if today in days else today - timedelta(days=1)
    return next(count for count in range(len(days) + 1) if last - timedelta(days=count) not in days)


def _finished(player: Player) -> QuerySet[Seat]:
    return Seat.objects.filter(player=player, finished_at__isnull=False)


def _confirmations(seats: QuerySet[Seat], most: int) -> list[Confirmation]:
    latest = seats.select_related("item__sentence__document", "round").order_by("-finished_at")[:most]
    return [
        Confirmation(
            [sentence.text_of(span) for span in spans_from_rows(seat.confirmed)],
            sentence.text,
            seat.settled_points if seat.outcome == Outcome.DRAW and leaderboard.counts(seat) else None,
        )
        for seat in latest
        for sentence in [sentence_of(seat.item)]
    ]
