"""The measures that a game with a purpose is judged by. They come from the rounds, with no tracker."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from operator import itemgetter
from statistics import median
from typing import Any, NamedTuple

from django.db.models import Count, Q

from corpora.models import Item, Task
from game.models import Move
from game.rules import Action

# A longer round was left open, so its time says nothing. A longer pause between rounds ends a visit.
LONGEST_TIMED_ROUND = timedelta(minutes=5)
LONGEST_PAUSE = timedelta(minutes=30)
MOST_DAYS_PLOTTED = 5


class TutorialCounts(NamedTuple):
    begun: int
    finished: int
    skipped: int

    @property
    def share(self) -> float | None:
        return self.finished / self.begun if self.begun else None


def tutorial_counts(task: Task) -> TutorialCounts:
    counts = task.enrolments.aggregate(
        begun=Count("pk"),
        finished=Count("pk", filter=Q(finished_tutorial=True)),
        skipped=Count("pk", filter=Q(finished_tutorial=False)),
    )
    return TutorialCounts(**counts)


def measure(task: Task) -> dict[str, Any] | None:
    """Over the rounds in which a volunteer pressed Done. `None` if there are none."""
    done = Move.objects.filter(seat__task=task, action=Action.DONE)
    unpaid = done.filter(seat__round__paid=False, seat__round__preview=False)
    rounds = unpaid.exclude(seat__item__status=Item.Status.REMOVED).order_by("seat__player", "pk")
    # A seat that waits for its partner has no `marks` yet, so they are counted from the moves.
    marks = Count("seat__moves", filter=Q(seat__moves__action=Action.MARK))
    withdrawals = Count("seat__moves", filter=Q(seat__moves__action=Action.WITHDRAW))
    columns = ("seat__player", "seat__round__started_at", "at", "seat__votes", marks - withdrawals)

    totals, judgement_seconds, players_by_days = Counter[str](), [], Counter[int]()
    timed_seconds = 0.0
    for _, own in groupby(rounds.values_list(*columns).iterator(), key=itemgetter(0)):
        ends = []
        for _, started_at, seconds, votes, mark_count in own:
            ends.append(started_at + timedelta(seconds=seconds))
            if seconds <= LONGEST_TIMED_ROUND.total_seconds():
                timed_seconds += seconds
                totals["marks"] += mark_count
                judgement_seconds += [seconds] if votes else []
        totals.update(rounds=len(ends), visits=_count_visits(ends))
        players_by_days[min(len({end.astimezone(UTC).date() for end in ends}), MOST_DAYS_PLOTTED)] += 1
    if not (players := players_by_days.total()):
        return None
    return {
        "rounds": totals["rounds"],
        "visits": totals["visits"],
        "players": players,
        "returned": players - players_by_days[1],
        "marks_a_minute": 60 * totals["marks"] / timed_seconds if timed_seconds else None,
        "seconds_a_judgement": median(judgement_seconds) if judgement_seconds else None,
        "rounds_a_visit": totals["rounds"] / totals["visits"],
        "return_share": 1 - players_by_days[1] / players,
        "loyalty": [players_by_days[days] for days in range(1, MOST_DAYS_PLOTTED + 1)],
    }


def _count_visits(ends: list[datetime]) -> int:
    return 1 + sum(later - earlier > LONGEST_PAUSE for earlier, later in pairwise(sorted(ends)))
