"""Refuse websockets that another site opens with our cookies."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http.request import split_domain_port, validate_host

Application = Callable[[dict[str, Any], Any, Any], Awaitable[None]]


def same_origin_only(application: Application) -> Application:
    """Channels' own validator ignores ports, so any local page would pass it."""

    async def guarded(scope: dict[str, Any], receive: Any, send: Any) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        admitted = _is_ours(headers.get(b"origin", ""), headers.get(b"host", ""))
        await (application if admitted else WebsocketDenier())(scope, receive, send)

    return guarded


def _is_ours(origin: str, host: str) -> bool:
    try:
        same = urlsplit(origin).netloc.lower() == host.lower()
    except ValueError:
        return False
    return same and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
