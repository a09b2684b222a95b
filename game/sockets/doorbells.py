"""Tell a player's sockets to look again, in this process or another.

A *ring* is that message. It carries no data and may be lost, as the client's next ping has the same effect.
No socket waits for the channel layer or fails with it: in each process one coroutine sends to the layer,
and another receives.
"""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from channels.layers import get_channel_layer

_PATIENCE_SECONDS = 5
_RETRY_SECONDS = 1

logger = logging.getLogger(__name__)


class Doorbells:
    def __init__(self) -> None:
        self._listeners: dict[str, set[Callable[[], None]]] = {}
        # Sets, so that nothing piles up while the layer is down.
        self._to_update: set[str] = set()
        self._to_ring: set[str] = set()
        self._has_work = asyncio.Event()
        self._talker: asyncio.Task[None] | None = None

    def listen(self, group: str, listener: Callable[[], None]) -> None:
        self._listeners.setdefault(group, set()).add(listener)
        self._note(self._to_update, group)

    def forget(self, group: str, listener: Callable[[], None]) -> None:
        self._listeners[group].discard(listener)
        if not self._listeners[group]:
            del self._listeners[group]
            self._note(self._to_update, group)

    def ring(self, group: str) -> None:
        self._ring_here(group)
        self._note(self._to_ring, group)

    def _ring_here(self, group: str) -> None:
        for listener in self._listeners.get(group, ()):
            listener()

    def _note(self, work: set[str], group: str) -> None:
        work.add(group)
        self._has_work.set()
        self._talker = self._talker or asyncio.create_task(self._talk(get_channel_layer()))

    async def _talk(self, layer: Any) -> None:
        channel, hearing, is_away = "", None, False
        while await self._has_work.wait():
            self._has_work.clear()
            try:
                channel = channel or await asyncio.wait_for(layer.new_channel(), _PATIENCE_SECONDS)
                hearing = hearing or asyncio.create_task(self._hear(layer, channel))
                while work := self._to_update or self._to_ring:
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        await self._do_one(work, layer, channel)
                is_away = False
            except Exception as error:  # noqa: BLE001 - each layer has errors of its own
                if not is_away:
                    logger.warning("The channel layer is away: %r", error)
                is_away = True
                self._has_work.set()
                await asyncio.sleep(_RETRY_SECONDS)

    async def _do_one(self, work: set[str], layer: Any, channel: str) -> None:
        group = work.pop()
        try:
            if work is self._to_ring:
                await layer.group_send(group, {"type": "look.again", "group": group, "from": channel})
            elif group in self._listeners:
                await layer.group_add(group, channel)
            else:
                await layer.group_discard(group, channel)
        except BaseException:
            work.add(group)
            raise

    async def _hear(self, layer: Any, channel: str) -> None:
        while True:
            message = await layer.receive(channel)
            if message["from"] != channel:
                self._ring_here(message["group"])
