"""Check a move and write it. The caller acknowledges it only after this returns, which is after commit."""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction

from corpora.crowd import assignments, batches, judging
from corpora.db import sql
from corpora.models import Batch, Player, Task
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
        table = finishing.locked_table(task, player, setup)
        me = table.me
        if earlier := me.moves.get(request.client_id):
            if (earlier.action, earlier.span) != (request.action, request.span):
                raise Refusal("repeated", "That move id was used for another move.")
            return table

        move = rules.Move(request.action, request.span, table.seconds(now))
        rules.check(table.board, me.hand, move)
        if batch and move.action == Action.SKIP and not batches.use_skip(batch):
            raise Refusal(
                "no-skip", "This sentence cannot be skipped. If it has nothing to mark, press Done."
            )
        columns = move.span._asdict() if move.span else {}
        sql.create(
            Move(seat_id=me.seat.pk, client_id=request.client_id, action=move.action, at=move.at, **columns)
        )
        me.add(request.client_id, move)

        if move.span is None:
            finishing.finish_due(table, now)
        if move.action == Action.SKIP:
            assignments.release(me.seat.item_id, player.pk)
        # The vote does not wait for the partner, who may never finish.
        if move.span is None and (me.seat.votes or batch) and not _vote(table, batch, now):
            me.seat.votes = False
            sql.update(me.seat, "votes")
        return table


def _vote(table: Table, batch: Batch | None, now: datetime) -> bool:
    """Store the seat's marks as a judgement, and return whether that happened."""
    seat, hand = table.me.seat, table.me.hand
    return not hand.skipped and judging.submit(
        table.task, seat.item, seat.player, hand.marks, now, batch=batch, withdrawn=len(hand.withdrawn)
    )
