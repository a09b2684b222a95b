"""Check a move and write it. The caller acknowledges it only after this returns, which is after commit."""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction

from corpora.crowd import assignments, batches, judging
from corpora.db import sql
from corpora.models import Batch, Player, Task
from corpora.results import reports
from game import rules
from game.models import Move
from game.rounds import finishing
from game.rounds.table import RoundSetup, Table
from game.rules import Action, Refusal
from spans import Span


class MoveRequest(NamedTuple):
    round_id: int
    client_id: str
    action: Action
    span: Span | None = None


def make_move(
    task: Task,
    player: Player,
    setup: RoundSetup,
    request: MoveRequest,
    now: datetime,
    batch: Batch | None = None,
) -> Table:
    """An illegal move raises `Refusal`. A repeat of a stored move is accepted, and changes nothing."""
    with transaction.atomic():
        table = Table.load(task, player, setup, lock=True)
        me = table.me
        if earlier := me.moves.get(request.client_id):
            if _meaning(earlier) != _meaning(request):
                raise Refusal("repeated", "That move id was used for another move.")
            return table
        if batch and not batches.note_activity(batch, now):
            raise Refusal("no-place", "This batch is no longer open. The study's page says why.")

        span = request.span
        if span and request.action == Action.WITHDRAW:
            span = me.as_marked(span)  # The player's page may show its label under another name by now.
        move = rules.Move(request.action, span, table.seconds(now))
        rules.check(table.board, me.hand, move)
        if batch and move.action == Action.SKIP and not batches.use_skip(batch):
            raise Refusal(
                "no-skip", "This sentence cannot be skipped. If it has nothing to mark, press Done."
            )
        columns = move.span._asdict() if move.span else {}
        sql.create(
            Move(seat_id=me.seat.pk, client_id=request.client_id, action=move.action, at=move.at, **columns)
        )
        me.add(request.client_id, move, table.board)

        if move.span is None:
            finishing.finish_due(table, now)
        if move.action == Action.SKIP:
            assignments.release(me.seat.item_id, player.pk)
        # The vote does not wait for the partner, who may never finish.
        if move.span is None and (me.seat.votes or batch) and not _vote(table, batch, now):
            me.seat.votes = False
            sql.update(me.seat, "votes")
        if move.action == Action.DONE and not me.seat.votes:
            reports.mark_out_of_date(task)  # The dashboard counts rounds that make no judgement too.
        return table


def _meaning(move: rules.Move | MoveRequest) -> tuple[Action, Span | None]:
    """A withdrawal is identified by its tokens alone."""
    return move.action, move.span.unlabelled() if move.span and move.action == Action.WITHDRAW else move.span


def _vote(table: Table, batch: Batch | None, now: datetime) -> bool:
    """Store the seat's marks as a judgement, and return whether that happened."""
    seat, hand = table.me.seat, table.me.hand
    marks = [table.me.as_marked(span) for span in hand.marks]
    withdrawn, hasty = len(hand.withdrawn), rules.is_hasty(table.board, hand)
    return not hand.skipped and judging.submit(
        table.task, seat.item, seat.player, marks, now, batch=batch, withdrawn=withdrawn, hasty=hasty
    )
