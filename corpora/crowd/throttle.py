"""A limit on the new players that one address may make, so that a script cannot fill a task with guests."""

import ipaddress
import logging

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from redis import RedisError

WINDOW_SECONDS = 3600

logger = logging.getLogger(__name__)


class TooManyNewcomers(Exception):
    pass


def admit_newcomer(request: HttpRequest) -> None:
    """Count one more new player from the request's address, or raise `TooManyNewcomers`."""
    key = "newcomers:" + salted_hmac(__name__, network_of(request.META.get("REMOTE_ADDR", ""))).hexdigest()
    try:
        count = 1 if cache.add(key, 1, WINDOW_SECONDS) else cache.incr(key)
    except ValueError:
        return  # The hour ended between the two steps.
    except RedisError as error:
        logger.warning("A new player was not counted, as Redis is unreachable: %s", error)
        return
    if count > settings.GUESTS_PER_ADDRESS:
        raise TooManyNewcomers


def network_of(address: str) -> str:
    """The key by which addresses are counted. For IPv6 that is the /64, as a household has a whole one."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


class TooManyNewcomersMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, TooManyNewcomers):
            return None
        response = render(request, "429.html", status=429)
        response["Retry-After"] = WINDOW_SECONDS
        vars(response)["xframe_options_exempt"] = True  # A paid worker may see this page in a frame.
        return response
