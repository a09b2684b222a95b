"""Locks that hold across all of a site's processes. A process that dies releases its locks."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock, Timeout


@contextmanager
def exclusive(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Hold the lock called `name`. Without `wait`, yield False at once if someone else holds it."""
    if connection.vendor != "postgresql":
        lock = FileLock(settings.HOME / f"{name}.lock")
        with suppress(Timeout):
            lock.acquire(blocking=wait)
        try:
            yield lock.is_locked
        finally:
            lock.release()
        return
    # Postgres holds the lock itself, as its clients may be on several machines.
    key = zlib.crc32(name.encode())
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", [key])
        is_held = wait or cursor.fetchone()[0]
    try:
        yield is_held
    finally:
        if is_held:
            with suppress(Error), connection.cursor() as cursor:  # A lost connection has released it already.
                cursor.execute("SELECT pg_advisory_unlock(%s)", [key])
