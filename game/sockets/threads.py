"""The threads on which sockets use the database. On Channels' one thread, a slow query stalls everyone."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils import timezone
from psycopg2.errors import QueryCanceled

T = TypeVar("T")
Work: TypeAlias = Callable[[datetime], T]

# A stuck query must give its thread back. Its client then reconnects, and asks again.
_TIMEOUTS = "SET statement_timeout = '5s'; SET idle_in_transaction_session_timeout = '30s'"
# A prepared statement keeps its plan, so one made while the tables were empty must still use their indexes.
_PLANNING = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off"
_DEALING_THREADS = 2
_LONGEST_BATCH_SECONDS = 0.05


class DatabaseAway(Exception):
    """The database is down or too slow. The request may have been committed, and is safe to repeat."""


async def in_thread(work: Work[T], *, deals: bool = False) -> T:
    """Run the work on a database thread, and return once it is committed."""
    try:
        result: T = await asyncio.wrap_future(_submitter(deals and connection.vendor != "sqlite")(work))
    except (InterfaceError, OperationalError) as error:
        raise DatabaseAway(str(error).strip().partition("\n")[0]) from error
    return result


@cache
def _submitter(deals: bool) -> Callable[[Work[Any]], Future[Any]]:
    if connection.vendor == "sqlite":
        return SharedCommits().submit
    # Deals have few threads of their own, so that on a busy machine they wait and moves do not.
    threads = ThreadPoolExecutor(_DEALING_THREADS if deals else settings.GAME_THREADS, "game")
    return lambda work: threads.submit(_on_postgres, work)


def _on_postgres(work: Work[T], *, again: bool = True) -> T:
    try:
        if connection.connection is None:
            with connection.cursor() as cursor:
                cursor.execute(f"{_TIMEOUTS}; {_PLANNING}")
        return work(timezone.now())
    except (InterfaceError, OperationalError) as error:
        connection.close()
        # A connection may outlive its server. Trying again costs less than testing it before each move.
        if again and not isinstance(error.__cause__, QueryCanceled):
            return _on_postgres(work, again=False)
        raise


class SharedCommits:
    """SQLite has one writer, and those who wait for it poll, so more threads would only get in the way.

    One thread does all that is waiting in one transaction, which shares the lock and the flush to disk.
    """

    def __init__(self) -> None:
        self._waiting: SimpleQueue[tuple[Work[Any], Future[Any]]] = SimpleQueue()
        threading.Thread(target=self._serve, name="game", daemon=True).start()

    def submit(self, work: Work[T]) -> Future[T]:
        future = Future[T]()
        future.set_running_or_notify_cancel()  # The work cannot be cancelled.
        self._waiting.put((work, future))
        return future

    def _serve(self) -> None:
        while True:
            work, first = self._waiting.get()
            futures = [first]
            try:
                with transaction.atomic():
                    deadline = time.monotonic() + _LONGEST_BATCH_SECONDS
                    outcomes = [self._try(work)]
                    while not self._waiting.empty() and time.monotonic() < deadline:
                        work, future = self._waiting.get()
                        futures.append(future)
                        outcomes.append(self._try(work))
            except Exception as error:  # noqa: BLE001 - nothing was committed, and each caller is told
                connection.close()
                outcomes = [error] * len(futures)
            for future, outcome in zip(futures, outcomes, strict=True):
                (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)

    @staticmethod
    def _try(work: Work[Any]) -> Any:
        try:
            with transaction.atomic():
                return work(timezone.now())
        except OperationalError:
            raise  # On a full disk, SQLite may have undone the whole transaction.
        except Exception as error:  # noqa: BLE001 - raised to this one caller
            return error
