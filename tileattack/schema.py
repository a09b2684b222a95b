"""Migrate the database, in one process at a time."""

from functools import partial

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from corpora.db.locks import exclusive

locked = partial(exclusive, "migrate")


def migrate() -> None:
    with locked():
        catch_up()


def catch_up() -> None:
    """Apply any missing migrations. The caller holds `locked`."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
