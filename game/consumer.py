"""The websocket. It only translates: frames in, replies out, and "look again" to the partner."""

import asyncio
import json
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, TypeVar

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from game import admission, protocol
from game.moves import MoveRequest
from game.rules import Refusal
from game.visit import Reply, Visit

T = TypeVar("T")

NOT_ADMITTED = 4403

logger = logging.getLogger(__name__)
# Channels would put every socket's queries on one thread, where a slow one stalls all players.
_database_threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="game")


async def _in_thread(work: Callable[[datetime], T]) -> T:
    def attempt() -> T:
        try:
            return work(timezone.now())
        except (InterfaceError, OperationalError):
            # The thread's connection outlived the database server. Every request is safe to repeat.
            connection.close()
            return work(timezone.now())

    return await asyncio.get_running_loop().run_in_executor(_database_threads, attempt)


class PlayConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._visit: Visit | None = None
        self._last_sent: dict[str, Any] | None = None
        self._alarm: asyncio.Task[None] | None = None
        # The alarm and the socket's own events take turns, so views go out in order.
        self._turn = asyncio.Lock()

    async def dispatch(self, message: dict[str, Any]) -> None:
        """As Channels does it, but without a trip to its one database thread."""
        async with self._turn:
            await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        self._visit = await _in_thread(lambda now: admission.admit(self.scope, now))
        if self._visit:
            await self.channel_layer.group_add(self._group(self._visit.player.pk), self.channel_name)
        # A browser can read a close code, but not why a handshake failed.
        await self.accept()
        if not self._visit:
            await self.close(NOT_ADMITTED)

    async def disconnect(self, code: int) -> None:
        self._set_alarm(None)
        if self._visit:
            await self._tell((await _in_thread(self._visit.close)).partner_id)
            await self.channel_layer.group_discard(self._group(self._visit.player.pk), self.channel_name)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        visit, message = self._visit, {}
        if visit is None:
            return
        try:
            message = protocol.decode(text_data)
            request = protocol.parse(message)
            if isinstance(request, protocol.Ping):
                await self.look_again()  # Makes up for any word that the channel layer lost.
                await self._send({"type": "pong"})
                return
            reply = await _in_thread(lambda now: visit.answer(request, now))
        except Refusal as refusal:
            error = {"type": "error", "code": refusal.code, "message": str(refusal)}
            await self._send(error | {"id": protocol.move_id(message)})
            return
        self._last_sent = None
        await self._deliver(reply, ack=request.client_id if isinstance(request, MoveRequest) else None)

    async def look_again(self, event: object = None) -> None:
        if self._visit:
            await self._deliver(await _in_thread(self._visit.refresh))

    async def _deliver(self, reply: Reply, ack: str | None = None) -> None:
        # An unchanged view is not sent: even its timing would tell of a hidden move.
        if reply.message and reply.message != self._last_sent:
            self._last_sent = reply.message
            await self._send(reply.message | {"ack": ack} if ack else reply.message)
        self._set_alarm(reply.wake_at)
        await self._tell(reply.partner_id)

    async def _send(self, message: dict[str, Any]) -> None:
        await self.send(json.dumps(message, separators=(",", ":")))

    async def _tell(self, player_id: int | None) -> None:
        if player_id is None:
            return
        try:
            await self.channel_layer.group_send(self._group(player_id), {"type": "look.again"})
        except Exception:
            # The move is committed, and the partner's next ping will find it.
            logger.warning("Could not reach the channel layer", exc_info=True)

    def _group(self, player_id: int) -> str:
        assert self._visit is not None
        return f"task-{self._visit.task.pk}.player-{player_id}"

    def _set_alarm(self, moment: datetime | None) -> None:
        if self._alarm and self._alarm is not asyncio.current_task():
            self._alarm.cancel()
        self._alarm = asyncio.create_task(self._ring(moment)) if moment else None

    async def _ring(self, moment: datetime) -> None:
        await asyncio.sleep((moment - timezone.now()).total_seconds() + 0.005)
        async with self._turn:
            await self.look_again()
