"""Daphne, with a bound on what one client can make it hold."""

import asyncio
from typing import Any

from daphne.server import Server  # isort: skip - it installs Twisted's asyncio reactor, so it comes first
from daphne.ws_protocol import WebSocketProtocol

from game.protocol import TOO_FAST
from tileattack.web import Application
from tileattack.web.bodies import BoundedRequest

# Above the protocol's own limit, so that a frame which is merely too long gets an answer.
MAX_FRAME_BYTES = 16 * 1024
MAX_WAITING_FRAMES = 256
# For a client that opens a connection and then says nothing. A proxy keeps its own idle for less.
_SILENCE_SECONDS = 150


class BoundedSocket(WebSocketProtocol):  # type: ignore[misc]
    last_ping: float

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        if self.state != self.STATE_OPEN:
            return
        if self.application_queue.qsize() >= MAX_WAITING_FRAMES:
            # None of them has been acknowledged, so the client knows to send them again.
            while not self.application_queue.empty():
                self.application_queue.get_nowait()
            self.serverClose(TOO_FAST)
            return
        # Talking must not put the ping off: it is how a client that never reads is found out.
        last_ping = self.last_ping
        super().onMessage(payload, isBinary)
        self.last_ping = last_ping


class BoundedServer(Server):  # type: ignore[misc]
    def __init__(self, application: Application, **options: Any) -> None:
        super().__init__(
            application,
            endpoints=["adopted"],
            websocket_max_message_size=MAX_FRAME_BYTES,
            websocket_max_frame_size=MAX_FRAME_BYTES,
            websocket_handshake_timeout=20,
            request_buffer_size=2**18,
            **options,
        )
        self.endpoints: list[str] = []  # Daphne insists on being given one, but the socket is already open.

    def bound_factories(self) -> None:
        """Daphne makes them inside `run`, with no way to name other classes."""
        self.ws_factory.protocol = BoundedSocket
        self.ws_factory.setProtocolOptions(autoPingRestartOnAnyTraffic=False)
        self.http_factory.timeOut = _SILENCE_SECONDS
        build = self.http_factory.buildProtocol

        def build_bounded(address: Any) -> Any:
            channel = build(address)
            channel.requestFactory = BoundedRequest
            return channel

        self.http_factory.buildProtocol = build_bounded

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        if message.get("more_body"):
            await protocol.room_to_write()
        elif message["type"] == "websocket.send" and protocol.state != protocol.STATE_OPEN:
            return  # It is closing, and sending would raise.
        await super().handle_reply(protocol, message)

    def kill_all_applications(self) -> Any:
        """Daphne's own fails on a connection that has no application, such as one still sending its body."""
        from twisted.internet.defer import Deferred

        running = [task for each in self.connections.values() if (task := each.get("application_instance"))]
        for task in running:
            task.cancel()
        return Deferred.fromFuture(asyncio.gather(*running, return_exceptions=True))
