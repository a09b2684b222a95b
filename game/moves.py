"""Check a move and write it. The caller acknowledges it only after this returns, which is after commit."""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction

from corpora import assignments
from corpora.models import Player, Task
from game import finishing, rules
from game.models import Move, Seat
from game.rules import Action, Refusal
from game.table import Table
from spans import Span


class MoveRequest(NamedTuple):
    round_id: int
    client_id: str
    action: Action
    span: Span | None = None


def make_move(task: Task, player: Player, request: MoveRequest, now: datetime) -> Table:
    """An illegal move raises `Refusal`. A retry is accepted. Neither changes anything."""
    with transaction.atomic():
        table = finishing.locked_table(task, player, request.round_id)
        me = table.me
        if earlier := me.moves.get(request.client_id):
            if (earlier.action, earlier.span) != (request.action, request.span):
                raise Refusal("repeated", "That move id was used for another move.")
            return table

        move = rules.Move(request.action, request.span, table.seconds(now))
        rules.check(table.board, me.hand, move)
        columns = move.span._asdict() if move.span else {}
        Move.objects.create(
            seat=me.seat, client_id=request.client_id, action=move.action, at=move.at, **columns
        )
        me.moves[request.client_id] = move

        if move.action == Action.DONE:
            finishing.finish_due(table, now)
            # The vote does not wait for the partner, who may never finish.
            if me.seat.votes and not assignments.submit(task, me.seat.item, player, me.hand.marks, now):
                me.seat.votes = False
                Seat.objects.filter(pk=me.seat.pk).update(votes=False)
        return table
