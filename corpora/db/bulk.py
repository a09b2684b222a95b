"""Large reads and writes in short steps, so that memory stays flat and games go on meanwhile."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import DateTimeField, Field, JSONField, Model, QuerySet
from django.db.models.expressions import RawSQL

from corpora.db.sql import to_json
from spans.batches import batched

M = TypeVar("M", bound=Model)

SIZE = 500
_LONGEST_PAUSE = 0.05


def pages(rows: QuerySet[M], size: int = SIZE) -> Iterator[list[M]]:
    """The rows in pages, by ascending id. No cursor stays open between pages, so the caller may write."""
    last = 0
    while page := list(rows.filter(pk__gt=last).order_by("pk")[:size]):
        last = page[-1].pk
        yield page


def id_list(ids: Iterable[int]) -> RawSQL:
    """For an `__in` filter. The ORM would take longer to check each id than the database takes to find it."""
    return RawSQL(", ".join(f"{pk:d}" for pk in ids) or "NULL", [])


def plain_rows(columns: QuerySet[Any, Any]) -> list[tuple[Any, ...]]:
    """The rows of a `values_list` as the database gives them. JSON is still text, for `decoded`."""
    try:
        statement, values = columns.query.sql_with_params()
    except EmptyResultSet:
        return []
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall())


def decoded(texts: Iterable[str | None]) -> list[Any]:
    """Decode a column of JSON with one call, which takes half the time of one call for each row."""
    return list(json.loads(f"[{','.join(text or 'null' for text in texts)}]"))


def insert(
    model: type[Model], rows: Sequence[Mapping[str, Any]], *, skip_conflicts: bool = False
) -> list[int]:
    """Add rows and return their ids. Far cheaper than `bulk_create`, but it fills in no defaults."""
    if not rows:
        return []
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = [_as_stored(field, [row[field.name] for row in rows]) for field in fields]
    quote = connection.ops.quote_name
    into = f"{quote(model._meta.db_table)} ({', '.join(quote(str(field.column)) for field in fields)})"
    slots, ids = f"({', '.join(['%s'] * len(fields))})", list[int]()
    ending = f"{'ON CONFLICT DO NOTHING' * skip_conflicts} RETURNING id"
    with connection.cursor() as cursor:
        for some in batched(zip(*columns, strict=True), SIZE):
            statement = f"INSERT INTO {into} VALUES {', '.join([slots] * len(some))} {ending}"
            cursor.execute(statement, list(chain.from_iterable(some)))
            # Ids rise with the rows, but SQLite may return them in any order.
            ids += sorted(pk for (pk,) in cursor.fetchall())
    return ids


def _as_stored(field: "Field[Any, Any]", values: list[Any]) -> list[Any]:
    if isinstance(field, JSONField):
        return [None if value is None else to_json(value) for value in values]
    if isinstance(field, DateTimeField):
        return [field.get_db_prep_save(value, connection) for value in values]
    return values


def delete_at_once(rows: QuerySet[M]) -> int:
    """Delete with one statement that follows no relation, and return how many. The ORM loads each row."""
    select, values = rows.values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {rows.model._meta.db_table} WHERE id IN ({select})", values)
        return int(cursor.rowcount)


def delete_in_steps(rows: QuerySet[M]) -> None:
    for page in pages(rows.only("pk")):
        with short_transaction():
            rows.model._default_manager.filter(pk__in=[row.pk for row in page]).delete()


@contextmanager
def short_transaction() -> Iterator[None]:
    """One step of a long write. SQLite has one writer and no queue, so pause to let players write."""
    started = time.monotonic()
    with transaction.atomic():
        yield
    if connection.vendor == "sqlite":
        time.sleep(min(time.monotonic() - started, _LONGEST_PAUSE))
