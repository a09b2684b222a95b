"""Migrate the database, in one process at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.core.management import call_command
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

_ADVISORY_LOCK = 0x7113A77AC


def migrate() -> None:
    with locked():
        catch_up()


def catch_up() -> None:
    """The caller holds `locked`."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def locked() -> Iterator[None]:
    """Postgres holds the lock itself, as its clients may be on several machines."""
    if connection.vendor != "postgresql":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:  # A lost connection has let go already.
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
