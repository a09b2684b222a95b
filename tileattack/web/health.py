"""`/healthz` and `/readyz`. They bypass Django's views, so they need no host name, TLS or page thread."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db import Error, connection
from redis import RedisError

from corpora.db import storage
from tileattack.embedded import supervisor
from tileattack.web import Application, Scope, answer


def with_health_routes(application: Application) -> Application:
    thread = ThreadPoolExecutor(1, thread_name_prefix="health")
    probe: asyncio.Future[dict[str, bool]] | None = None

    async def routed(scope: Scope, receive: Any, send: Any) -> None:
        nonlocal probe
        if scope["path"] == "/healthz":
            await answer(send, 200, "ok\n")
        elif scope["path"] == "/readyz":
            if probe is None or probe.done():  # Concurrent requests share one probe.
                probe = asyncio.get_running_loop().run_in_executor(thread, _probe)
            found = await asyncio.shield(probe)
            # Games work without Redis or workers, so a load balancer must not drop this process for those.
            is_ready = found["database"] and found.get("storage", True)
            await answer(send, 200 if is_ready else 503, json.dumps(found), kind="application/json")
        else:
            await application(scope, receive, send)

    return routed


def _probe() -> dict[str, bool]:
    found = {"database": _database_answers()} | ({"redis": _redis_answers()} if settings.REDIS_URL else {})
    others = {"storage": storage.is_working(), "workers": not supervisor.failing}
    return found | {name: False for name, is_working in others.items() if not is_working}


def _database_answers() -> bool:
    try:
        connection.close_if_unusable_or_obsolete()
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except Error:
        return False
    return True


def _redis_answers() -> bool:
    try:
        cache.get("health")
    except RedisError:
        return False
    return True
