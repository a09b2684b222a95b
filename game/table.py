"""A round as the database has it, from one player's side."""

from dataclasses import dataclass, field
from datetime import datetime

from corpora import sql
from corpora.models import Item, Player, Sentence, Task
from game import rules
from game.models import Round, Seat
from game.rules import Action, Hand, Refusal
from spans.span import Span, scored_from_rows

_SEAT, _PLAYER, _ROUND = sql.Columns(Seat, "s"), sql.Columns(Player, "p"), sql.Columns(Round, "r")
_ITEM, _SENTENCE = sql.Columns(Item, "i"), sql.Columns(Sentence, "t", without=("parse", "extra"))
_SETTING = f"""
SELECT {_ROUND}, {_ITEM}, {_SENTENCE}
FROM game_round r JOIN corpora_item i ON i.id = r.item_id JOIN corpora_sentence t ON t.id = i.sentence_id
WHERE r.id = %s AND i.task_id + 0 = %s
"""
_SEATS = f"""
SELECT here.connection, here.seen_at, {_SEAT}, {_PLAYER}
FROM game_seat s JOIN corpora_player p ON p.id = s.player_id
LEFT JOIN game_presence here ON here.task_id = %s AND here.player_id = s.player_id
WHERE s.round_id = %s
"""
_MOVES = 'SELECT seat_id, client_id, action, start, "end", label, at FROM game_move WHERE seat_id IN (%s, %s)'


def board_of(task: Task, item: Item) -> rules.Board:
    return rules.Board(len(item.sentence.tokens), task.labels, task.overlap)


def rules_of(task: Task) -> rules.Board:
    """A board for spans that are known to fit their sentence, which then need not be read."""
    return rules.Board(0, task.labels, task.overlap)


def load_round(task: Task, round_id: int) -> Round:
    """With its item and sentence. What a round uses of these never changes, so it may be kept."""
    for values in map(iter, sql.rows(_SETTING, round_id, task.pk)):
        round = _ROUND.take(values)
        round.item = _ITEM.take(values)
        round.item.sentence = _SENTENCE.take(values)
        return round
    raise _no_seat()


@dataclass
class Side:
    seat: Seat
    gone_since: datetime | None
    moves: dict[str, rules.Move] = field(default_factory=dict)  # By client id, in order.
    hand: Hand = field(default_factory=Hand)

    def add(self, client_id: str, move: rules.Move) -> None:
        self.moves[client_id] = move
        self.hand.play(move)


@dataclass
class Table:
    task: Task
    me: Side
    partner: Side | None

    @classmethod
    def load(cls, task: Task, player: Player, round: Round) -> "Table":
        sides: dict[int, Side] = {}
        for connection, seen_at, *columns in sql.rows(_SEATS, task.pk, round.pk):
            seat = _SEAT.take(values := iter(columns))
            seat.player, seat.round, seat.item = _PLAYER.take(values), round, round.item
            sides[seat.pk] = Side(seat, sql.moment(seen_at) if connection == "" else None)
        me = next((side for side in sides.values() if side.seat.player_id == player.pk), None)
        if me is None:
            raise _no_seat()
        moves = sql.rows(f"{_MOVES} ORDER BY id", min(sides), max(sides))
        for seat_id, client_id, action, start, end, label, at in moves:
            span = None if start is None else Span(start, end, label)
            sides[seat_id].add(client_id, rules.Move(Action(action), span, at))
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


def _no_seat() -> Refusal:
    return Refusal("unknown-round", "You have no seat in that round.")
