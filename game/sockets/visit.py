"""Answer the requests of one player's socket. These functions block on the database."""

import random
import uuid
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.contrib.auth.models import AnonymousUser

from corpora.crowd import batches
from corpora.crowd.access import Entry, Visitor
from corpora.items import lookups
from corpora.models import Player, Task
from game.rounds import dealing, finishing, moves, presence
from game.rounds.seat_view import concerns_partner, next_change, seat_view
from game.rounds.table import RoundSetup, Table
from game.rules import Refusal
from game.sockets import protocol


@dataclass
class Reply:
    message: dict[str, Any] | None = None
    # When to call `refresh`, if nothing happens before.
    wake_at: datetime | None = None
    # The player who should look again.
    partner_id: int | None = None


@dataclass
class Visit:
    """One socket's state: the round that it watches. Its seats and moves are always read afresh."""

    task: Task
    player: Player
    rng: random.Random = field(default_factory=random.Random)
    visitor: Visitor = field(default_factory=lambda: Visitor(AnonymousUser()))
    connection: str = field(default_factory=lambda: uuid.uuid4().hex)
    _round_id: int | None = None
    _setup: RoundSetup | None = None
    _partner_id: int | None = None
    _wants_round: bool = False
    _room: str = ""

    def open(self, now: datetime) -> None:
        # Nobody should wait for someone who is previewing or being paid.
        is_alone = self.visitor.wants_preview or self.visitor.batch
        room = self.connection if is_alone else self._room
        presence.arrive(self.task, self.player, self.connection, room, now)

    def close(self, now: datetime) -> Reply:
        presence.leave(self.task, self.player, self.connection, now)
        return Reply(partner_id=self._partner_id)

    def answer(self, request: protocol.Play | protocol.Look | moves.MoveRequest, now: datetime) -> Reply:
        match request:
            case protocol.Play(room):
                self._room = room
                return self._deal(now, arrives=True)
            case protocol.Look(round_id):
                return self._look(round_id, now)
            case moves.MoveRequest():
                setup = self._load(request.round_id)
                table = moves.make_move(self.task, self.player, setup, request, now, self.visitor.batch)
                reply = self._show(table, now)
                return reply if concerns_partner(table, request.span) else replace(reply, partner_id=None)

    def refresh(self, now: datetime) -> Reply:
        """Look again, because the partner moved or time passed."""
        try:
            return self._refresh(now)
        except Refusal as refusal:  # The round was deleted with its sentence.
            self._stop_watching()
            return Reply(protocol.error(refusal))

    def _refresh(self, now: datetime) -> Reply:
        if self._wants_round:
            seated = dealing.unfinished_round(self.task, self.player, self._room)
            return self._look(seated, now) if seated else self._deal(now)
        if self._round_id is None:
            return Reply()
        reply = self._look(self._round_id, now)
        reply.partner_id = None  # Otherwise the two sockets would wake each other for ever.
        return reply

    def _deal(self, now: datetime, *, arrives: bool = False) -> Reply:
        task = lookups.reloaded(self.task)
        if task is None or (task.deleted_at and not self.visitor.batch):  # A worker still has pay to claim.
            self._stop_watching()
            return Reply({"type": "closed"})
        self.task = task
        if arrives:
            self.open(now)
        # Asked at each deal, as a task can be paused or made private while a socket is open.
        entry = self.visitor.entry_to(self.task)
        if self.visitor.batch:
            if entry == Entry.CLOSED:
                batches.end(self.visitor.batch, now)
            deal = dealing.deal_paid(self.task, self.visitor.batch, now, self.rng)
        elif entry == Entry.PLAY:
            deal = dealing.deal(self.task, self.player, now, self.rng, self._room)
        elif entry == Entry.PREVIEW:
            deal = dealing.deal_preview(self.task, self.player, now, self.rng)
        elif entry == Entry.CLOSED:
            deal = dealing.Deal(dealing.unfinished_round(self.task, self.player, self._room))
        else:
            deal = dealing.Deal()
        if deal.round_id:
            return self._look(deal.round_id, now)
        self._stop_watching()
        self._wants_round = deal.wait_until is not None
        if deal.detour:
            return Reply({"type": "detour", "reason": deal.detour})
        if entry not in (Entry.PLAY, Entry.PREVIEW):
            return Reply({"type": "closed"})
        if deal.wait_until is None:
            return Reply({"type": "exhausted"})
        friend = self._room and dealing.latest_friend(self.task, self.player, self._room)
        return Reply({"type": "searching"} | ({"friend": friend.nickname} if friend else {}), deal.wait_until)

    def _stop_watching(self) -> None:
        self._round_id, self._partner_id, self._wants_round = None, None, False

    def _look(self, round_id: int, now: datetime) -> Reply:
        return self._show(finishing.look(self.task, self.player, self._load(round_id), now), now)

    def _load(self, round_id: int) -> RoundSetup:
        self.task.reload_labels()  # Otherwise two partners could know one label by different names.
        if self._setup is None or self._setup.round.pk != round_id:
            self._setup = RoundSetup.load(self.task, round_id)
        return self._setup

    def _show(self, table: Table, now: datetime) -> Reply:
        partner_id = table.partner.seat.player_id if table.partner else None
        self._wants_round, self._partner_id = False, partner_id
        # A finished seat never changes again.
        self._round_id = None if table.me.seat.finished_at else table.me.seat.round_id
        return Reply(seat_view(table, now, self.visitor.batch), next_change(table, now), partner_id)
