"""The sockets' database threads. Channels would use one, where a slow query stalls everyone."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone
from psycopg2.errors import QueryCanceled

T = TypeVar("T")

# Less than a client waits before it reconnects and asks again, so that one stuck round holds one thread.
_TIMEOUTS = "SET statement_timeout = '5s'; SET idle_in_transaction_session_timeout = '30s'"

_threads = ThreadPoolExecutor(settings.GAME_THREADS, thread_name_prefix="game")


class DatabaseAway(Exception):
    """It is down or too slow. The request may or may not have been committed, and is safe to send again."""


async def in_thread(work: Callable[[datetime], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_threads, _attempt, work)


def _attempt(work: Callable[[datetime], T], *, again: bool = True) -> T:
    try:
        if connection.connection is None and connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(_TIMEOUTS)
        return work(timezone.now())
    except (InterfaceError, OperationalError) as error:
        connection.close()
        # A connection may have outlived its server. Trying again costs less than testing it before each move.
        if again and not isinstance(error.__cause__, QueryCanceled):
            return _attempt(work, again=False)
        raise DatabaseAway(str(error).strip().partition("\n")[0]) from error
