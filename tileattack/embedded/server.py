"""Run Daphne in this process."""

import socket
from collections.abc import Callable

from spans import InputError

# Twisted's default of 50 would turn away a class that arrives at once.
_BACKLOG = 1024
# Above the protocol's own limit, so that a frame which is merely too long gets an answer.
_MAX_FRAME_BYTES = 64 * 1024


def listen(host: str, port: int) -> socket.socket:
    """Take the port before anything else starts, so that a clash is reported plainly."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}; try --port or --host") from None


def run(listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Serve until SIGTERM or SIGINT."""
    from daphne.server import Server  # Installs Twisted's asyncio reactor, so it comes first.
    from twisted.internet import reactor

    from tileattack.asgi import application
    from tileattack.embedded import bodies

    def adopt() -> None:
        bodies.cap(server.http_factory)
        listener.setblocking(False)
        reactor.adoptStreamPort(listener.fileno(), listener.family, server.http_factory)
        reactor.callWhenRunning(on_ready)

    server = Server(
        application,
        endpoints=["adopted"],
        websocket_max_message_size=_MAX_FRAME_BYTES,
        websocket_max_frame_size=_MAX_FRAME_BYTES,
        ready_callable=adopt,
    )
    server.endpoints = []  # Daphne insists on being given one, but the socket is already open.
    server.run()
