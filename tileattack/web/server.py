"""Run Daphne in this process."""

import socket
import sys
from collections.abc import Callable
from contextlib import suppress

from spans import InputError
from tileattack.web import Application

# Twisted's default of 50 would refuse connections when a whole classroom joins at once.
_BACKLOG = 1024
_OPEN_FILES = 65_536


def listen(host: str, port: int) -> socket.socket:
    """Bind the port. Call this before anything else starts, so that a port in use gives a clear error."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}; try --port or --host") from None


def run(listener: socket.socket, application: Application, on_ready: Callable[[], None]) -> None:
    """Serve until SIGTERM or SIGINT. Django must be set up."""
    from tileattack.web.daphne import BoundedServer  # isort: skip - it installs the reactor
    from twisted.internet import reactor

    def adopt() -> None:
        server.limit_factories()
        listener.setblocking(False)
        reactor.adoptStreamPort(listener.fileno(), listener.family, server.http_factory)
        reactor.callWhenRunning(on_ready)

    allow_many_sockets()
    server = BoundedServer(application, ready_callable=adopt)
    server.run()


def allow_many_sockets() -> None:
    """Raise the limit on open files, which is often 256 or 1,024. Each player's socket counts as one."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
