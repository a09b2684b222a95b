"""The web process: Daphne, and the ASGI middleware between it and the views."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

Scope: TypeAlias = dict[str, Any]
Application: TypeAlias = Callable[[Scope, Any, Any], Awaitable[None]]


async def answer(
    send: Any, status: int, text: str, *headers: tuple[bytes, bytes], kind: str = "text/plain"
) -> None:
    """Send a complete HTTP response straight from the event loop, without a thread or the database."""
    fixed = [(b"content-type", kind.encode()), (b"cache-control", b"no-store")]
    await send({"type": "http.response.start", "status": status, "headers": [*fixed, *headers]})
    await send({"type": "http.response.body", "body": text.encode()})
