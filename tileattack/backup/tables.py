"""Read and write any model's rows as lists of plain values."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, BinaryField, Field, JSONField, Max, Model, TextField
from django.db.models.functions import Cast

from spans.batches import batched

FORMAT = 1
CHUNK_ROWS = 200
_NEED_NO_CONVERSION = ("Auto", "Boolean", "Char", "Float", "Integer", "JSON", "Slug", "Text")

Migration: TypeAlias = tuple[str, str]
Column: TypeAlias = "Field[Any, Any]"


def models_after(migrations: Collection[Migration]) -> dict[str, type[Model]]:
    """The models as of these migrations, keyed by table name. Many-to-many tables are included."""
    if not migrations:
        return {}
    state = MigrationLoader(None).project_state(sorted(migrations))
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def columns_of(model: type[Model]) -> dict[str, Column]:
    return {
        str(field.column): field
        for field in model._meta.local_fields
        if field.concrete and not field.generated
    }


def read(model: type[Model]) -> Iterator[list[Any]]:
    fields = columns_of(model).values()
    # JSON is read as text, to keep SQL NULL distinct from JSON null.
    wanted = [Cast(f.attname, TextField()) if isinstance(f, JSONField) else f.attname for f in fields]
    for row in model._base_manager.order_by("pk").values_list(*wanted).iterator(CHUNK_ROWS):
        yield [b64encode(value).decode() if isinstance(value, bytes | memoryview) else value for value in row]


def write(model: type[Model], columns: list[str], rows: Iterable[list[Any]]) -> int:
    """Insert rows and return their count. `bulk_create` resets timestamps and is several times slower."""
    fields, quote = columns_of(model), connection.ops.quote_name
    converters = {i: convert for i, name in enumerate(columns) if (convert := _converter(fields[name]))}
    into = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) VALUES "
    slots, count = f"({', '.join(['%s'] * len(columns))})", 0
    with connection.cursor() as cursor:
        for chunk in batched(rows, CHUNK_ROWS):
            for row in chunk:
                for index, convert in converters.items():
                    row[index] = None if row[index] is None else convert(row[index])
            cursor.execute(into + ", ".join([slots] * len(chunk)), list(chain.from_iterable(chunk)))
            count += len(chunk)
    return count


def last_id(model: type[Model]) -> int:
    """The highest id ever issued. A session may still hold a deleted player's id, so none may be reused."""
    if not isinstance(key := model._meta.pk, AutoField):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            names = [connection.ops.quote_name(model._meta.db_table), key.column]
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", names)
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        return max(cursor.fetchone()[0] or 0, model._base_manager.aggregate(top=Max("pk"))["top"] or 0)


def set_last_id(model: type[Model], last: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            names = [connection.ops.quote_name(table), model._meta.pk.column]
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [*names, last])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])


def _converter(field: Column) -> Callable[[Any], Any] | None:
    if isinstance(field, BinaryField):
        return b64decode
    kind = getattr(field, "target_field", field).get_internal_type().removesuffix("Field")
    if kind.endswith(_NEED_NO_CONVERSION):
        return None
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
