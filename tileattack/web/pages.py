"""Run Django's views on a fixed pool of threads.

The stock handler gives each request its own thread and database connection, so a burst exhausts Postgres.
"""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.db import close_old_connections
from django.http import HttpRequest, HttpResponseBase

from tileattack.web import answer, metrics

MAX_WAITING = 1000
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

logger = logging.getLogger("tileattack.requests")


class Pages(ASGIHandler):
    def __init__(self) -> None:
        # A synchronous chain also saves two thread switches per middleware.
        self.load_middleware(is_async=False)
        threads = ThreadPoolExecutor(settings.PAGE_THREADS, thread_name_prefix="page")
        self._respond_in_pool = sync_to_async(self._respond, thread_sensitive=False, executor=threads)
        self._waiting = 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if self._waiting >= MAX_WAITING:
            metrics.REFUSALS.labels("busy").inc()
            await answer(send, 503, "The site is busy. Try again in a moment.\n", (b"retry-after", b"5"))
        else:
            await self.handle(scope, receive, send)

    async def run_get_response(self, request: HttpRequest) -> HttpResponseBase:
        self._waiting += 1
        try:
            return await self._respond_in_pool(request, time.monotonic())
        finally:
            self._waiting -= 1

    def _respond(self, request: HttpRequest, arrived: float) -> HttpResponseBase:
        close_old_connections()
        response: HttpResponseBase = self.get_response(request)
        _record(request, response.status_code, time.monotonic() - arrived)
        return response


def _record(request: HttpRequest, status: int, seconds: float) -> None:
    """Count and log a request by its route pattern, because its path or query may hold a secret."""
    route = f"/{request.resolver_match.route}" if request.resolver_match else "unrouted"
    method = request.method if request.method in _METHODS else "other"
    metrics.PAGES.labels(method, route, status).inc()
    metrics.PAGE_SECONDS.observe(seconds)
    fields = {"method": method, "route": route, "status": status, "ms": round(1000 * seconds)}
    logger.info("request", extra={"fields": fields})
