"""Bound the memory of HTTP bodies. Stock Daphne parses any request whole and buffers for slow clients."""

import asyncio
from typing import Any

from daphne.http_protocol import WebRequest

# The upload page sends files in smaller pieces than this.
MAX_BYTES = 16 * 2**20

_CAUSE = b"A request may hold 16 MB. The upload page sends larger files in pieces, if JavaScript is on.\n"
_REFUSAL = b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\nContent-Length: %d\r\n\r\n" % len(_CAUSE)


class Backpressure:
    """A Twisted producer that only tracks whether the socket's send buffer has room."""

    def __init__(self) -> None:
        self.has_room = asyncio.Event()
        self.has_room.set()

    def pauseProducing(self) -> None:
        self.has_room.clear()

    def resumeProducing(self) -> None:
        self.has_room.set()

    stopProducing = resumeProducing


class BoundedRequest(WebRequest):  # type: ignore[misc]
    _received = 0
    _refused = False
    _backpressure: Backpressure | None = None

    def __init__(self, *arguments: Any) -> None:
        # Django parses forms itself, off the event loop, and only for a view that wants one.
        super().__init__(*arguments, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        self._accept_size(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._accept_size(self._received):
            super().handleContentChunk(data)

    def requestReceived(self, *arguments: Any) -> None:
        if not self._refused:
            super().requestReceived(*arguments)

    async def room_to_write(self) -> None:
        if self._backpressure is None and self.channel and not self.finished:
            self._backpressure = Backpressure()
            self.registerProducer(self._backpressure, True)
        if self._backpressure:
            await self._backpressure.has_room.wait()

    def finish(self) -> None:
        if self._backpressure and self.channel:
            self.unregisterProducer()
        super().finish()

    def _accept_size(self, size: int) -> bool:
        if size > MAX_BYTES and not self._refused:
            self._refused = True
            self.channel.transport.write(_REFUSAL + _CAUSE)
            self.channel.transport.loseConnection()
        return not self._refused
