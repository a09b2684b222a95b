"""A cap on request bodies. Daphne reads and parses a whole body before Django can refuse it."""

from typing import Any

from daphne.http_protocol import WebRequest

# The upload page sends files in smaller pieces than this.
MAX_BYTES = 16 * 2**20

_CAUSE = b"A request may hold 16 MB. The upload page sends larger files in pieces, if JavaScript is on.\n"
_REFUSAL = b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\nContent-Length: %d\r\n\r\n" % len(_CAUSE)


class CappedRequest(WebRequest):  # type: ignore[misc]
    _received = 0
    _refused = False

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        self._check(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._check(self._received):
            super().handleContentChunk(data)

    def requestReceived(self, *arguments: Any) -> None:
        if not self._refused:
            super().requestReceived(*arguments)

    def _check(self, size: int) -> bool:
        if size > MAX_BYTES and not self._refused:
            self._refused = True
            self.channel.transport.write(_REFUSAL + _CAUSE)
            self.channel.transport.loseConnection()
        return not self._refused


def cap(factory: Any) -> None:
    build = factory.buildProtocol

    def build_capped(address: Any) -> Any:
        channel = build(address)
        channel.requestFactory = CappedRequest
        return channel

    factory.buildProtocol = build_capped
