"""Write a consistent backup while the site is running."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from corpora.jobs import Progress, no_progress
from spans import InputError
from spans.batches import batched
from tileattack.backup import tables
from tileattack.home import SECRET_KEY_FILE

_to_json = json.JSONEncoder(separators=(",", ":"), default=str).encode


def back_up(file: IO[bytes], progress: Progress = no_progress) -> int:
    """Write a backup to `file`, and return the number of rows."""
    with _snapshot_transaction():
        applied, made_at = _applied_migrations(), timezone.now()
        models, written = tables.models_after(applied), {}
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, model in sorted(models.items()):
                written[name] = _write_table(archive, name, model)
                progress(len(written), len(models))
            # Files are copied last: a file exists before the row that points to it, so none is missed.
            _write_files(archive)
            manifest = {"format": tables.FORMAT, "release": version("tileattack"), "made_at": made_at}
            archive.writestr("manifest.json", _to_json(manifest | {"migrations": applied, "tables": written}))
    return sum(table["rows"] for table in written.values())


@contextmanager
def _snapshot_transaction() -> Iterator[None]:
    """A transaction that sees the database as it was at its first read, and blocks no writer."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        vars(connection)["transaction_mode"] = "DEFERRED"
    try:
        with transaction.atomic():
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    finally:
        connection.close()


def _applied_migrations() -> list[tables.Migration]:
    loader = MigrationLoader(connection)
    if not loader.applied_migrations:
        raise InputError("the database is empty; check TILEATTACK_HOME and DATABASE_URL")
    if unknown := loader.applied_migrations.keys() - loader.disk_migrations.keys():
        _, name = min(unknown)
        raise InputError(f"a newer release has migrated the database ({name}); back up with that one")
    return sorted(key for key in loader.applied_migrations if key in loader.graph.nodes)


def _write_table(archive: ZipFile, name: str, model: type[Model]) -> dict[str, Any]:
    count = 0
    with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as member:
        for rows in batched(tables.read(model), tables.CHUNK_ROWS):
            member.write("".join(_to_json(row) + "\n" for row in rows).encode())
            count += len(rows)
    return {"columns": list(tables.columns_of(model)), "rows": count, "last_id": tables.last_id(model)}


def _write_files(archive: ZipFile) -> None:
    folders = [getattr(settings, name) for name in dir(settings) if name.endswith("_FOLDER")]
    paths = [path for folder in (*folders, *settings.LOCALE_PATHS) for path in Path(folder).rglob("*")]
    for path in sorted([settings.HOME / SECRET_KEY_FILE, *paths]):
        name = f"home/{path.relative_to(settings.HOME).as_posix()}"
        # Old uploads and exports may be deleted at any moment.
        with suppress(FileNotFoundError):
            if path.is_file():
                with path.open("rb") as source, archive.open(name, "w", force_zip64=True) as member:
                    shutil.copyfileobj(source, member)
