"""A round as it is stored, seen from one player's side."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from corpora.db import sql
from corpora.items import lookups
from corpora.items.loading import relabelled_scores
from corpora.models import Item, Player, Task
from game import rules
from game.models import Round, Seat
from game.rules import Action, Hand, Refusal
from spans.overlap import Overlap
from spans.span import Span, scored_from_rows

_SEAT, _ROUND = sql.Columns(Seat, "s"), sql.Columns(Round, "r")
_ROUND_AND_PLAYERS = f"""
SELECT s.player_id, {_ROUND} FROM game_round r JOIN game_seat s ON s.round_id = r.id
WHERE r.id = %s AND s.task_id = %s
"""
_SEATS = f"""
SELECT here.connection, here.seen_at, {_SEAT} FROM game_seat s
LEFT JOIN game_presence here ON here.task_id = %s AND here.player_id = s.player_id
WHERE s.round_id = %s
"""
_MOVES = 'SELECT seat_id, client_id, action, start, "end", label, at FROM game_move WHERE seat_id IN (%s, %s)'


def board_of(task: Task, item: Item) -> rules.Board:
    return rules.Board(len(item.sentence.tokens), task.labels, Overlap(task.overlap), task.former_labels)


def rules_of(task: Task) -> rules.Board:
    """A board without a length, for spans that are known to fit their sentence."""
    return rules.Board(0, task.labels, Overlap(task.overlap), task.former_labels)


class RoundSetup(NamedTuple):
    """What stays the same throughout a round, so that a socket reads it only once."""

    round: Round  # With its item and sentence.
    players: dict[int, Player]

    @classmethod
    def load(cls, task: Task, round_id: int) -> "RoundSetup":
        if not (seats := sql.rows(_ROUND_AND_PLAYERS, round_id, task.pk)):
            raise _no_seat()
        round = _ROUND.take(iter(seats[0][1:]))
        if (item := lookups.item_with_sentence(round.item_id)) is None:
            raise _no_seat()
        round.item = item
        return cls(round, lookups.players(seats[0][0], seats[-1][0]))


@dataclass
class Side:
    """One seat. Its moves name the labels as the player did, and its hand has their present names."""

    seat: Seat
    gone_since: datetime | None
    moves: dict[str, rules.Move] = field(default_factory=dict)  # By client id, in order.
    hand: Hand = field(default_factory=Hand)

    def add(self, client_id: str, move: rules.Move, board: rules.Board) -> None:
        self.moves[client_id] = move
        self.hand.play(rules.Move(move.action, move.span and board.relabelled(move.span), move.at))

    def as_marked(self, span: Span) -> Span:
        """The latest mark on these tokens, as the player named it. Storing that lets a merge be undone."""
        latest_first = (move.span for move in reversed(self.moves.values()))
        return next((mark for mark in latest_first if mark and mark[:2] == span[:2]), span)


@dataclass
class Table:
    """Both sides of a round. Against a bot there is no partner."""

    task: Task
    me: Side
    partner: Side | None

    @classmethod
    def load(cls, task: Task, player: Player, setup: RoundSetup, *, lock: bool = False) -> "Table":
        """To `lock` the round, the caller must hold a transaction."""
        round, sides = setup.round, dict[int, Side]()
        seats = sql.rows(_SEATS, task.pk, round.pk, after_locking=round if lock else None)
        for connection, seen_at, *columns in seats:
            seat = _SEAT.take(iter(columns))
            seat.player, seat.round, seat.item = setup.players[seat.player_id], round, round.item
            sides[seat.pk] = Side(seat, sql.as_utc(seen_at) if connection == "" else None)
        me = next((side for side in sides.values() if side.seat.player_id == player.pk), None)
        if me is None:
            raise _no_seat()
        moves = sql.rows(f"{_MOVES} ORDER BY id", min(sides), max(sides))
        board = rules_of(task)
        for seat_id, client_id, action, start, end, label, at in moves:
            span = None if start is None else Span(start, end, label)
            sides[seat_id].add(client_id, rules.Move(Action(action), span, at), board)
        return cls(task, me, next((side for side in sides.values() if side is not me), None))

    @property
    def board(self) -> rules.Board:
        return board_of(self.task, self.me.seat.item)

    @property
    def script(self) -> dict[Span, float]:
        return relabelled_scores(scored_from_rows(self.me.seat.round.script), self.task.present_label)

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
    return Refusal("unknown-round", "You have no seat in that round, or its sentence has been removed.")
