"""ASGI middleware that refuses websockets from other origins, or too many from one address."""

from collections import Counter
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from corpora.crowd.throttle import network_of
from game.sockets.protocol import TOO_MANY_SOCKETS
from tileattack.web import Application, Scope, metrics


def same_origin_only(application: Application) -> Application:
    """Stop other sites from opening a websocket with our cookies. Channels' validator ignores ports."""

    async def guarded(scope: Scope, receive: Any, send: Any) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        if _is_same_origin(headers.get(b"origin", ""), headers.get(b"host", "")):
            await application(scope, receive, send)
        else:
            metrics.REFUSALS.labels("origin").inc()
            await send({"type": "websocket.close"})

    return guarded


def few_from_each_address(application: Application) -> Application:
    """Limit the open websockets per address. The count is per process, as that is what it protects."""
    now_open = Counter[str]()

    async def guarded(scope: Scope, receive: Any, send: Any) -> None:
        network = network_of(scope["client"][0])
        if now_open[network] >= settings.SOCKETS_PER_ADDRESS:
            metrics.REFUSALS.labels("sockets").inc()
            # A browser can read a close code, but not why a handshake failed.
            await send({"type": "websocket.accept"})
            await send({"type": "websocket.close", "code": TOO_MANY_SOCKETS})
            return
        now_open[network] += 1
        try:
            with metrics.SOCKETS.track_inprogress():
                await application(scope, receive, send)
        finally:
            now_open[network] -= 1
            if not now_open[network]:
                del now_open[network]

    return guarded


def _is_same_origin(origin: str, host: str) -> bool:
    try:
        parts = urlsplit(origin)
    except ValueError:
        return False
    if settings.PRODUCTION and parts.scheme != "https":
        return False
    same = parts.netloc.lower() == host.lower()
    return same and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
