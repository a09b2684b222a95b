"""Carry out a form only once, even if a double tap or a reload sends it twice.

Every form of the site answers with a redirect once it has done its work. That answer is kept for a short
time, cookies included, and a repeat gets it in place of running the view. Only a browser's latest form counts
as repeated, so Pause, Resume, Pause does all three. A form that was refused can simply be sent again.
"""

import logging
import time
from contextlib import suppress

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils.crypto import salted_hmac
from redis import RedisError

from tileattack.web.policy import View

REMEMBERED_SECONDS = 30
_POLL_SECONDS = 0.05
_RUNNING = "running"

logger = logging.getLogger(__name__)


def each_form_once(get_response: View) -> View:
    """It must come before the session's middleware, so that it sees the cookies that are set there."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        # The CSRF cookie identifies the browser. Another site can neither read it nor choose it.
        browser = request.COOKIES.get(settings.CSRF_COOKIE_NAME)
        if request.method != "POST" or not browser or "csrfmiddlewaretoken" not in request.POST:
            return get_response(request)
        try:
            if earlier := _claim(browser, request):
                return earlier
        except RedisError as error:
            logger.warning("A form was not checked for being a repeat, as Redis is unreachable: %s", error)
            return get_response(request)
        response = get_response(request)
        with suppress(RedisError):  # The claim then expires by itself.
            _record(browser, request, response)
        return response

    return middleware


def _claim(browser: str, request: HttpRequest) -> HttpResponse | None:
    """Claim the right to run this form, or else return the answer of the request that has run it."""
    key, latest = _form_key(browser, request), _key(browser)
    if (before := cache.get(latest)) not in (None, key):
        cache.delete(before)
    cache.set(latest, key, 2 * REMEMBERED_SECONDS)
    while not cache.add(key, _RUNNING, REMEMBERED_SECONDS):
        if isinstance(earlier := cache.get(key), HttpResponse):
            return earlier
        time.sleep(_POLL_SECONDS)
    return None


def _record(browser: str, request: HttpRequest, response: HttpResponseBase) -> None:
    if not isinstance(response, HttpResponseRedirect):
        cache.delete(_form_key(browser, request))
        return
    answer = HttpResponseRedirect(response.url)
    answer.cookies = response.cookies
    cache.set(_form_key(browser, request), answer, REMEMBERED_SECONDS)
    # Logging in changes the CSRF cookie, and the repeat may already carry the new one.
    if (renewed := response.cookies.get(settings.CSRF_COOKIE_NAME)) and renewed.value != browser:
        key = _form_key(renewed.value, request)
        cache.set_many({key: answer, _key(renewed.value): key}, REMEMBERED_SECONDS)


def _form_key(browser: str, request: HttpRequest) -> str:
    """Each copy of a page has its own CSRF token, so the same form on a reloaded page has another key."""
    files = [(file.name, file.size) for _, chosen in request.FILES.lists() for file in chosen]
    return _key(browser, request.get_full_path(), list(request.POST.lists()), files)


def _key(*parts: object) -> str:
    return "form:" + salted_hmac(__name__, repr(parts), algorithm="sha256").hexdigest()
