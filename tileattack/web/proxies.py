"""Believe what a proxy says about its client, and what nobody else says."""

from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

from django.conf import settings

from tileattack.web import Application, Scope


def behind_proxies(application: Application) -> Application:
    """Corrects the scope itself, so that Django, axes and the limits all see one address and one scheme."""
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
    told: Scope = {}
    if headers.get(b"x-forwarded-proto") == b"https":
        told["scheme"] = "https" if scope["type"] == "http" else "wss"
    # The proxy adds the last entry. Any before it are the client's own invention.
    last = headers.get(b"x-forwarded-for", b"").decode("latin-1").rpartition(",")[2].strip()
    try:
        return told | {"client": [str(ip_address(last)), 0]}
    except ValueError:
        return told
