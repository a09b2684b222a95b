"""Migrate the database, in one process at a time."""

from functools import partial

from django.apps import apps
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.migration import Migration
from django.db.migrations.recorder import MigrationRecorder

from corpora.db.locks import exclusive

locked = partial(exclusive, "migrate")


def migrate() -> None:
    with locked():
        catch_up()


def catch_up() -> None:
    """Apply any missing migrations. The caller holds `locked`."""
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    if plan and connection.introspection.table_names():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    elif plan:
        _create([migration for migration, _ in plan])


def _create(migrations: list[Migration]) -> None:
    """Make an empty database's tables from the models. Replaying their history takes several seconds."""
    with connection.schema_editor() as editor:
        editor.create_model(MigrationRecorder.Migration)
        for model in apps.get_models():
            editor.create_model(model)
        for migration in migrations:
            MigrationRecorder(connection).record_applied(migration.app_label, migration.name)
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
