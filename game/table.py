"""A round as the database has it, from one player's side."""

from dataclasses import dataclass
from datetime import datetime

from corpora.models import Item, Player, Task
from game import rules
from game.models import Move, Seat
from game.rules import Action, Hand, Refusal
from spans.span import Span, scored_from_rows


def board_of(task: Task, item: Item) -> rules.Board:
    return rules.Board(len(item.sentence.tokens), task.labels, task.overlap)


@dataclass
class Side:
    seat: Seat
    moves: dict[str, rules.Move]  # By client id, in order.

    @property
    def hand(self) -> Hand:
        return Hand.after(self.moves.values())


@dataclass
class Table:
    task: Task
    me: Side
    partner: Side | None

    @classmethod
    def load(cls, task: Task, player: Player, round_id: int) -> "Table":
        seats = Seat.objects.filter(round=round_id, item__task=task).select_related(
            "round", "player", "item__sentence"
        )
        sides = {seat.pk: Side(seat, {}) for seat in seats.defer("item__sentence__parse", "item__gold")}
        me = next((side for side in sides.values() if side.seat.player_id == player.pk), None)
        if me is None:
            raise Refusal("unknown-round", "You have no seat in that round.")
        for move in Move.objects.filter(seat__in=sides).order_by("pk"):
            span = None if move.start is None or move.end is None else Span(move.start, move.end, move.label)
            sides[move.seat_id].moves[move.client_id] = rules.Move(Action(move.action), span, move.at)
        return cls(task, me, next((side for side in sides.values() if side is not me), None))

    @property
    def board(self) -> rules.Board:
        return board_of(self.task, self.me.seat.item)

    @property
    def script(self) -> dict[Span, float]:
        return scored_from_rows(self.me.seat.round.script)

    def seconds(self, moment: datetime) -> float:
        return round((moment - self.me.seat.round.started_at).total_seconds(), 3)

    def opposing_hand(self, now: datetime) -> Hand:
        if self.partner:
            return self.partner.hand
        return rules.bot_hand(self.script, self.seconds(now), self.me.hand)

    def turned(self) -> "Table | None":
        """The same round from the partner's side."""
        return Table(self.task, self.partner, self.me) if self.partner else None
