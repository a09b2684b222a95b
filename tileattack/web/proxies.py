"""Trust the X-Forwarded and country headers only on connections from a configured proxy."""

from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

from django.conf import settings

from tileattack.web import Application, Scope


def behind_proxies(application: Application) -> Application:
    """Rewrite the ASGI scope, so that Django, axes and the rate limits see the same address and scheme."""
    networks = [ip_network(each, strict=False) for each in settings.PROXIES]
    if not networks:
        return application
    country = settings.COUNTRY_HEADER.lower().encode()

    def is_proxy(text: str) -> bool:
        address = ip_address(text)
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        return any(address in network for network in networks)

    async def corrected(scope: Scope, receive: Any, send: Any) -> None:
        if is_proxy(scope["client"][0]):
            scope = scope | _as_forwarded(scope)
        else:
            scope = scope | {"headers": [pair for pair in scope["headers"] if pair[0] != country]}
        await application(scope, receive, send)

    return corrected


def _as_forwarded(scope: Scope) -> Scope:
    headers = dict(scope["headers"])
    forwarded: Scope = {}
    if headers.get(b"x-forwarded-proto") == b"https":
        forwarded["scheme"] = "https" if scope["type"] == "http" else "wss"
    # The proxy appends the last entry. Earlier ones come from the client and may be forged.
    last = headers.get(b"x-forwarded-for", b"").decode("latin-1").rpartition(",")[2].strip()
    try:
        return forwarded | {"client": [str(ip_address(last)), 0]}
    except ValueError:
        return forwarded
