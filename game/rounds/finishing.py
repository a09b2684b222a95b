"""Score a seat at the end of its round. Every way that a seat can end goes through `finish_due`."""

from datetime import datetime, timedelta

from django.db import transaction

from corpora.db import sql
from corpora.models import Player, Task
from game import rules
from game.models import Round
from game.rounds import bots, sets
from game.rounds.table import RoundSetup, Table
from game.scores import leaderboard
from spans.span import Span, scored_to_rows

# How long a player who has finished waits for a partner: enough for a reload, and for a hard think.
GONE_PARTNER = timedelta(seconds=10)
IDLE_PARTNER = timedelta(seconds=60)
_RESULT = (
    *("finished_at", "outcome", "points", "settled_points", "withdrawn", "set_outcomes", "streak"),
    *("marks", "opposing", "opposing_points", "detector_stood_in", "forgiven", "needs_settling"),
)


def look(task: Task, player: Player, setup: RoundSetup, now: datetime) -> Table:
    """The round as it is now. If the player's wait for their partner is over, their seat is scored."""
    table = Table.load(task, player, setup)
    deadline = finishes_at(table)
    if deadline and deadline <= now:
        with transaction.atomic():
            table = Table.load(task, player, setup, lock=True)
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
    # By player, which is the order in which the leaderboard's rows are locked.
    for side in sorted(filter(None, [table, table.turned()]), key=lambda side: side.me.seat.player_id):
        deadline = finishes_at(side)
        if deadline and deadline <= now:
            _finish(side, now)


def _finish(table: Table, now: datetime) -> None:
    seat, hand = table.me.seat, table.me.hand
    seat.finished_at, seat.withdrawn, seat.needs_settling = now, len(hand.withdrawn), True
    opposing = {} if hand.skipped else _record_marks(table, now)
    seat.forgiven = rules.forgiven(hand, opposing, _plausible(table, opposing))
    seat.points = seat.settled_points = rules.points(hand, opposing, seat.forgiven)
    seat.outcome = rules.outcome(hand, opposing, seat.forgiven)
    sets.add_outcome(seat)
    sql.update(seat, *_RESULT)
    leaderboard.record(seat)


def _record_marks(table: Table, now: datetime) -> dict[Span, float]:
    """Record both sides' marks on the seat, and return those that it is scored against."""
    seat, hand, theirs = table.me.seat, table.me.hand, table.opposing_hand(now)
    opposing = dict(theirs.marks)
    # Nobody should lose points because their partner left early or marked nothing.
    if (not theirs.done or theirs.skipped or not opposing) and (best := _best_detection(table)):
        opposing = dict.fromkeys(best[1], table.seconds(now)) | opposing
        seat.detector_stood_in = len(opposing) > len(theirs.marks)
    seat.marks = scored_to_rows({table.me.as_marked(span): at for span, at in hand.marks.items()})
    seat.opposing = scored_to_rows(opposing)
    seat.opposing_points = rules.points(rules.Hand(opposing, theirs.withdrawn - opposing.keys()), hand.marks)
    return opposing


def _plausible(table: Table, opposing: dict[Span, float]) -> list[Span]:
    """What the Pipeline AI finds plausible, if it was the opponent or stood in for one."""
    task, seat = table.task, table.me.seat
    if not opposing or table.me.hand.marks.keys() <= opposing.keys():
        return []
    if seat.detector_stood_in:
        return bots.plausible(task, seat.item, task.best_detector)
    is_pipeline = seat.round.opponent == Round.Opponent.PIPELINE
    return bots.plausible(task, seat.item, task.playing_detector) if is_pipeline else []


def _best_detection(table: Table) -> tuple[str, list[Span]] | None:
    return bots.detection(table.task, table.me.seat.item, table.task.best_detector, Task.Setting.HIGH_F1)
