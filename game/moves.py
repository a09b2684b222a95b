"""Check a move and write it. The caller acknowledges it only after this returns, which is after commit."""

from datetime import datetime
from functools import partial
from typing import NamedTuple

from django.db import transaction

from corpora import assignments, batches, judging, sql
from corpora.models import Batch, Player, Task
from game import finishing, rules
from game.models import Move, Round, Unsettled
from game.rules import Action, Refusal
from game.table import Table
from spans import Span


class MoveRequest(NamedTuple):
    round_id: int
    client_id: str
    action: Action
    span: Span | None = None


def make_move(
    task: Task, player: Player, round: Round, request: MoveRequest, now: datetime, batch: Batch | None = None
) -> Table:
    """An illegal move raises `Refusal`. A retry is accepted. Neither changes anything."""
    with transaction.atomic():
        table = finishing.locked_table(task, player, round)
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
    seat, hand = table.me.seat, table.me.hand
    if hand.skipped:
        return False
    if not seat.finished_at:
        sql.create(Unsettled(item_id=seat.item_id))  # The vote may settle other rounds already.
    marker = partial(judging.by_f1, withdrawn=len(hand.withdrawn))
    return judging.submit(table.task, seat.item, seat.player, hand.marks, now, batch=batch, marker=marker)
