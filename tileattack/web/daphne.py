"""Daphne, with limits on the memory and connections that one client can tie up."""

import asyncio
from typing import Any

from daphne.server import Server  # isort: skip - it installs Twisted's asyncio reactor, so it comes first
from daphne.ws_protocol import WebSocketProtocol

from game.sockets.protocol import TOO_FAST
from tileattack.web import Application
from tileattack.web.bodies import BoundedRequest

# Above the protocol's own limit, so that a slightly oversized frame gets an error, not a closed socket.
MAX_FRAME_BYTES = 16 * 1024
MAX_WAITING_FRAMES = 256
# Closes connections that send nothing. It is longer than the time a proxy keeps its own idle ones open.
_IDLE_SECONDS = 150


class BoundedSocket(WebSocketProtocol):  # type: ignore[misc]
    last_ping: float

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        if self.state != self.STATE_OPEN:
            return
        if self.application_queue.qsize() >= MAX_WAITING_FRAMES:
            # The dropped frames were not acknowledged, so the client will resend them.
            while not self.application_queue.empty():
                self.application_queue.get_nowait()
            self.serverClose(TOO_FAST)
            return
        # Incoming frames must not postpone the ping, which detects a client that sends but never reads.
        last_ping = self.last_ping
        super().onMessage(payload, isBinary)
        self.last_ping = last_ping

    def sendMessage(self, *arguments: Any, **options: Any) -> None:
        """Autobahn limits the size of messages in both directions, but a long sentence's view is larger."""
        self.maxMessagePayloadSize = 0
        try:
            super().sendMessage(*arguments, **options)
        finally:
            self.maxMessagePayloadSize = MAX_FRAME_BYTES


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
        self.endpoints: list[str] = []  # Daphne requires an endpoint, but our socket is already open.

    def limit_factories(self) -> None:
        """Patch our classes into the factories, which Daphne creates inside `run` with no hook for them."""
        self.ws_factory.protocol = BoundedSocket
        self.ws_factory.setProtocolOptions(autoPingRestartOnAnyTraffic=False)
        self.http_factory.timeOut = _IDLE_SECONDS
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
        """Daphne's version fails on a connection without an application, such as one still uploading."""
        from twisted.internet.defer import Deferred

        running = [task for each in self.connections.values() if (task := each.get("application_instance"))]
        for task in running:
            task.cancel()
        return Deferred.fromFuture(asyncio.gather(*running, return_exceptions=True))
