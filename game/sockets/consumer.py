"""The websocket. It only translates: frames in, replies out, and "look again" to the partner."""

import asyncio
import json
import logging
import time
from contextlib import suppress
from datetime import datetime
from typing import Any

from channels.consumer import get_handler_name
from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer
from django.utils import timezone
from prometheus_client import Histogram

from corpora.db import storage
from game.rounds.moves import MoveRequest
from game.rules import Refusal
from game.sockets import admission, protocol
from game.sockets.doorbells import Doorbells
from game.sockets.threads import DatabaseAway, Work, in_thread
from game.sockets.visit import Reply, Visit

logger = logging.getLogger(__name__)
_doorbells = Doorbells()
_MOVE_SECONDS = Histogram("tileattack_move_seconds", "From reading a move to acknowledging it.")


class PlayConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._admission: admission.Admission | None = None
        self._is_open = False
        self._last_sent: dict[str, Any] | None = None
        self._pace = protocol.Pace()
        self._alarm: asyncio.TimerHandle | None = None
        self._coming_look: asyncio.Task[None] | None = None
        # Looks and the socket's own events take turns, so views go out in order.
        self._turn = asyncio.Lock()

    @property
    def _visit(self) -> Visit | None:
        return self._admission.visit if self._admission else None

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        """Channels' own loop, but without a channel for each socket or its single database thread."""
        self.scope, self.base_send = scope, send
        try:
            with suppress(StopConsumer):
                while True:
                    await self.dispatch(await receive())
        finally:
            self._is_open = False
            self._set_alarm(None)
            if self._visit:
                _doorbells.forget(self._group(self._visit.player.pk), self._look_soon)

    async def dispatch(self, message: dict[str, Any]) -> None:
        async with self._turn:
            self._say_busy_later()
            try:
                await getattr(self, get_handler_name(message))(message)
            except DatabaseAway as error:
                logger.warning("A socket was closed, as the database is away: %s", error)
                await self._shut(protocol.NO_STORAGE if storage.note_if_full(error) else protocol.TRY_AGAIN)
            except admission.SessionEnded:
                await self._shut(protocol.NOT_ADMITTED)
            finally:
                self._busy_notice.cancel()

    def _say_busy_later(self) -> None:
        """Send "busy" during a slow request, or the client would reconnect and add to the load."""

        def say_busy() -> None:
            if self._is_open:
                self._saying = asyncio.create_task(self._send({"type": "busy"}))
            self._say_busy_later()

        self._busy_notice = asyncio.get_running_loop().call_later(protocol.BUSY_SECONDS, say_busy)

    async def connect(self) -> None:
        try:
            self._admission = await in_thread(lambda now: admission.admit(self.scope, now))
            if self._visit:
                _doorbells.listen(self._group(self._visit.player.pk), self._look_soon)
        finally:
            await self.accept()  # A browser can read a close code, but not why a handshake failed.
        self._is_open = True
        if not self._visit:
            await self._shut(protocol.NOT_ADMITTED)

    async def disconnect(self, code: int) -> None:
        self._is_open = False
        if self._visit:
            with suppress(DatabaseAway):  # The partner's wait has a deadline of its own.
                self._tell((await in_thread(self._visit.close)).partner_id)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        visit, message = self._visit, {}
        if visit is None or not self._is_open:
            return
        if delay := self._pace.delay(time.monotonic()):
            await asyncio.sleep(delay)
        started = time.monotonic()
        try:
            message = protocol.decode(text_data)
            request = protocol.parse(message)
            if isinstance(request, protocol.Ping):
                await self.look_again()  # Makes up for any ring that was lost.
                await self._send({"type": "pong"})
                return
            reply = await self._as_player(
                lambda now: visit.answer(request, now), deals=isinstance(request, protocol.Play)
            )
        except Refusal as refusal:
            await self._send(protocol.error(refusal, protocol.move_id(message)))
            return
        self._last_sent = None
        ack = request.client_id if isinstance(request, MoveRequest) else None
        await self._deliver(reply, ack)
        if ack:
            _MOVE_SECONDS.observe(time.monotonic() - started)

    async def look_again(self, event: object = None) -> None:
        if event:
            self._coming_look = None  # A later ring needs another look, as this one may miss its change.
        if self._visit and self._is_open:
            is_searching = (self._last_sent or {}).get("type") == "searching"
            await self._deliver(await self._as_player(self._visit.refresh, deals=is_searching))

    async def _as_player(self, work: Work[Reply], *, deals: bool) -> Reply:
        """Do the work on a database thread, unless the player's session has ended."""

        def if_admitted(now: datetime) -> Reply:
            assert self._admission is not None
            self._admission.confirm(now)
            return work(now)

        return await in_thread(if_admitted, deals=deals)

    def _look_soon(self) -> None:
        """Schedule a refresh of the view. Several rings before it starts cause only one."""
        self._coming_look = self._coming_look or asyncio.create_task(self.dispatch({"type": "look.again"}))

    async def _deliver(self, reply: Reply, ack: str | None = None) -> None:
        # An unchanged view is not sent: even its timing would reveal a hidden move.
        if reply.message and reply.message != self._last_sent:
            self._last_sent = reply.message
            await self._send(reply.message | {"ack": ack} if ack else reply.message)
        self._set_alarm(reply.wake_at)
        self._tell(reply.partner_id)

    async def _send(self, message: dict[str, Any]) -> None:
        await self.send(json.dumps(message, separators=(",", ":")))

    async def _shut(self, code: int) -> None:
        self._is_open = False
        await self.close(code)

    def _tell(self, player_id: int | None) -> None:
        if player_id is not None:
            _doorbells.ring(self._group(player_id))

    def _group(self, player_id: int) -> str:
        assert self._visit is not None
        return f"task-{self._visit.task.pk}.player-{player_id}"

    def _set_alarm(self, moment: datetime | None) -> None:
        if self._alarm:
            self._alarm.cancel()
        if moment:
            seconds = (moment - timezone.now()).total_seconds() + 0.005
            self._alarm = asyncio.get_running_loop().call_later(seconds, self._look_soon)
