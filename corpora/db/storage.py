"""Notice when the site cannot store anything, as on a full disk."""

import errno
import shutil
import sqlite3
import time

from django.conf import settings
from psycopg2.errorcodes import DISK_FULL

_LEAST_FREE_BYTES = 2**20
_REMEMBERED_SECONDS = 10  # Longer than an open page waits before it tries again.

_failed_at = -float("inf")


def is_working() -> bool:
    """A quota, or the disk of a database server, shows only in a write that this process saw fail."""
    has_failed = time.monotonic() - _failed_at < _REMEMBERED_SECONDS
    return not has_failed and shutil.disk_usage(settings.HOME).free >= _LEAST_FREE_BYTES


def note_if_full(error: BaseException | None) -> bool:
    """Return whether the error comes from a lack of room. `is_working` then says so for a while."""
    global _failed_at
    while error and not _is_lack_of_room(error):
        error = error.__cause__ or error.__context__
    if error:
        _failed_at = time.monotonic()
    return error is not None


def _is_lack_of_room(error: BaseException) -> bool:
    if isinstance(error, sqlite3.Error):
        # SQLite reports a quota, or an index of its log that cannot grow, as an I/O error.
        return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return bool(getattr(error, "pgcode", None) == DISK_FULL)
