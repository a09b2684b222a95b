"""Every way that a seat can end goes through `finish_due`."""

from datetime import datetime, timedelta

from django.db import transaction

from corpora import sql
from corpora.models import Player, Task
from game import bots, leaderboard, rules, sets
from game.models import Round, Unsettled
from game.table import Table
from spans.span import Span, scored_to_rows

# How long a player who has finished waits for a partner: enough for a reload, and for a hard think.
GONE_PARTNER = timedelta(seconds=10)
IDLE_PARTNER = timedelta(seconds=60)
_RESULT = (
    *("finished_at", "outcome", "points", "settled_points", "withdrawn", "set_outcomes", "streak"),
    *("marks", "opposing", "opposing_points", "detector_stood_in"),
)


def locked_table(task: Task, player: Player, round: Round) -> Table:
    """The caller holds a transaction."""
    sql.lock(Round, round.pk)
    return Table.load(task, player, round)


def look(task: Task, player: Player, round: Round, now: datetime) -> Table:
    """The round as it stands, with the player's seat finished first if its wait is over."""
    table = Table.load(task, player, round)
    deadline = finishes_at(table)
    if deadline and deadline <= now:
        with transaction.atomic():
            table = locked_table(task, player, round)
            finish_due(table, now)
    return table


def finishes_at(table: Table) -> datetime | None:
    """When this seat is to be scored. `None` while its player is still marking, and once it has been."""
    seat, hand = table.me.seat, table.me.hand
    if hand.done_at is None or seat.finished_at:
        return None
    if hand.skipped or table.partner is None or table.partner.hand.done:
        return seat.round.started_at
    last_move = max(hand.done_at, table.partner.hand.last_move_at)
    deadline = seat.round.started_at + timedelta(seconds=last_move) + IDLE_PARTNER
    gone = table.partner.gone_since
    return min(deadline, gone + GONE_PARTNER) if gone else deadline


def finish_due(table: Table, now: datetime) -> None:
    """Score each seat whose wait is over. The caller holds the round's lock."""
    for side in filter(None, [table, table.turned()]):
        deadline = finishes_at(side)
        if deadline and deadline <= now:
            _finish(side, now)


def _finish(table: Table, now: datetime) -> None:
    seat, hand = table.me.seat, table.me.hand
    seat.finished_at, seat.withdrawn = now, len(hand.withdrawn)
    opposing = {} if hand.skipped else _record_marks(table, now)
    seat.points = seat.settled_points = rules.points(hand, opposing)
    seat.outcome = rules.outcome(hand, opposing)
    sets.count_in(seat)
    sql.update(seat, *_RESULT)
    leaderboard.record(table.task, seat)
    sql.create(Unsettled(item_id=seat.item_id))


def _record_marks(table: Table, now: datetime) -> dict[Span, float]:
    """Put both sides' marks on the seat, and return those that it is scored against."""
    seat, hand, theirs = table.me.seat, table.me.hand, table.opposing_hand(now)
    opposing = dict(theirs.marks)
    # Nobody should lose points because their partner left early or marked nothing.
    if (not theirs.done or theirs.skipped or not opposing) and (best := _best_detection(table)):
        opposing = dict.fromkeys(best[1], table.seconds(now)) | opposing
        seat.detector_stood_in = len(opposing) > len(theirs.marks)
    seat.marks, seat.opposing = scored_to_rows(hand.marks), scored_to_rows(opposing)
    seat.opposing_points = rules.points(rules.Hand(opposing, theirs.withdrawn - opposing.keys()), hand.marks)
    return opposing


def _best_detection(table: Table) -> tuple[str, list[Span]] | None:
    return bots.detection(table.task, table.me.seat.item, table.task.best_detector, Task.Setting.HIGH_F1)
