"""Restore a backup into an empty installation. If it fails, the installation is still empty."""

import json
import shutil
import tempfile
import zlib
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from corpora.jobs import Progress, no_progress
from spans import InputError
from tileattack import schema
from tileattack.backup import tables

# Migrations fill these tables, so their rows do not count as existing data.
_NOT_DATA = {"auth_permission", "django_content_type", "django_migrations"}


def restore(file: IO[bytes], progress: Progress = no_progress) -> int:
    """Restore the backup in `file`, and return the number of rows."""
    try:
        with ZipFile(file) as archive, schema.locked():
            manifest = json.loads(archive.read("manifest.json"))
            migrations = _migrations_of(manifest)
            _refuse_to_overwrite()
            with tempfile.TemporaryDirectory(dir=settings.HOME, prefix="restoring-") as staging:
                # `extractall` keeps every member inside the folder, whatever its name.
                archive.extractall(staging, [name for name in archive.namelist() if name.startswith("home/")])
                _make_tables(migrations)
                with transaction.atomic():
                    _fill_tables(archive, manifest, migrations, progress)
                    _move_to_home(Path(staging, "home"))
            with connection.cursor() as cursor:
                if connection.vendor == "postgresql":
                    cursor.execute("ANALYZE")  # Otherwise queries are planned as if tables were empty.
            schema.catch_up()
            return sum(table["rows"] for table in manifest["tables"].values())
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"this is not a whole TileAttack backup: {error}") from None


def _migrations_of(manifest: dict[str, Any]) -> list[tables.Migration]:
    migrations = [(app, name) for app, name in manifest["migrations"]]
    if manifest["format"] != tables.FORMAT or set(migrations) - MigrationLoader(None).graph.nodes.keys():
        raise InputError(f"the backup was made by a newer release, {manifest['release']}; upgrade first")
    expected = {
        name: set(tables.columns_of(model)) for name, model in tables.models_after(migrations).items()
    }
    if expected != {name: set(table["columns"]) for name, table in manifest["tables"].items()}:
        raise InputError("the backup's tables are not those of its migrations; a changed program made it")
    return migrations


def _refuse_to_overwrite() -> None:
    with connection.cursor() as cursor:
        for name in sorted(set(connection.introspection.table_names()) - _NOT_DATA):
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(name)} LIMIT 1")
            if cursor.fetchone():
                raise InputError(
                    f"the database holds data (in {name}), and a restore overwrites nothing; "
                    "use a new TILEATTACK_HOME or an empty Postgres database"
                )


def _make_tables(migrations: list[tables.Migration]) -> None:
    """Create the backup's schema. Existing empty tables are dropped, as some migrations are irreversible."""
    loader = MigrationLoader(connection)
    if applied := loader.applied_migrations.keys() & loader.graph.nodes.keys():
        with connection.schema_editor() as editor:
            for name in (*tables.models_after(applied), "django_migrations"):
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    in_order = dict.fromkeys(step for target in migrations for step in graph.forwards_plan(target))
    executor.migrate(migrations, plan=[(graph.nodes[step], False) for step in in_order])


def _fill_tables(
    archive: ZipFile, manifest: dict[str, Any], migrations: list[tables.Migration], progress: Progress
) -> None:
    """Foreign keys are checked only at the end, so tables may point at each other."""
    models = tables.models_after(migrations)
    try:
        for done, (name, table) in enumerate(manifest["tables"].items(), 1):
            with archive.open(f"tables/{name}.jsonl") as lines:
                count = tables.write(models[name], table["columns"], map(json.loads, lines))
            if count != table["rows"]:
                raise InputError(f"the backup has {count} of the {table['rows']} rows of {name}")
            if table["last_id"]:
                tables.set_last_id(models[name], table["last_id"])
            progress(done, len(models))
        connection.check_constraints()
    except (DataError, IntegrityError, ValueError) as error:
        raise InputError(f"the database refused the backup's rows, and stored none: {error}") from None


def _move_to_home(folder: Path) -> None:
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            target = settings.HOME / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.chmod(0o600)
            shutil.move(path, target)
