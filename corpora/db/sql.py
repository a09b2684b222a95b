"""Plain SQL for moves and deals, where the ORM would use more CPU than the database does.

Every statement must work on both SQLite and Postgres, and may name only the tables of its own app.
Values are always passed as parameters.
"""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import BooleanField, DateTimeField, Field, JSONField, Model

M = TypeVar("M", bound=Model)

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False, ensure_ascii=False).encode

_prepared: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()


def rows(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    with _execute(statement, values) as cursor:
        return list(cursor.fetchall())


def first(statement: str, *values: Any) -> Any:
    """The first value of the first row, or `None`."""
    found = rows(statement, *values)
    return found[0][0] if found else None


def change(statement: str, *values: Any) -> int:
    """Run an INSERT, UPDATE or DELETE, and return how many rows it changed."""
    with _execute(statement, values) as cursor:
        return int(cursor.rowcount)


def locking(alias: str, *, skip: bool = False) -> str:
    """The clause that makes a SELECT lock its rows. On SQLite the transaction itself is the lock."""
    return "" if connection.vendor == "sqlite" else f" FOR NO KEY UPDATE OF {alias}{' SKIP LOCKED' * skip}"


def lock(model: type[Model], pk: int) -> None:
    if clause := locking("t"):
        rows(f"SELECT 1 FROM {model._meta.db_table} t WHERE id = %s{clause}", pk)


def create(row: M) -> M:
    statement, names = _insertion(type(row))
    row.pk = first(statement, *(getattr(row, name) for name in names))
    row._state.adding = False
    return row


def update(row: Model, *names: str) -> None:
    columns = ", ".join(f'"{name}" = %s' for name in names)
    values = (getattr(row, name) for name in names)
    change(f"UPDATE {row._meta.db_table} SET {columns} WHERE id = %s", *values, row.pk)


def as_utc(value: datetime | None) -> datetime | None:
    """SQLite returns times in UTC, but without a time zone."""
    return value.replace(tzinfo=UTC) if value and not value.tzinfo else value


class Columns(Generic[M]):
    """A model's columns for a SELECT, and the conversion of a row to an object. Omitted ones load lazily."""

    def __init__(self, model: type[M], alias: str, *, without: tuple[str, ...] = ()) -> None:
        fields = [field for field in model._meta.concrete_fields if field.name not in without]
        self._model, self._names = model, [field.attname for field in fields]
        self._readers = list(map(_reader, fields))
        self._list = ", ".join(f'{alias}."{field.column}"' for field in fields)

    def __str__(self) -> str:
        return self._list

    def take(self, values: Iterator[Any]) -> M:
        """Build an object from the next values of a row."""
        read = [
            reader(value) if reader and value is not None else value
            for reader, value in zip(self._readers, values, strict=False)
        ]
        return self._model.from_db("default", self._names, read)

    def first(self, rest: str, *values: Any) -> M | None:
        """The first object found. `rest` is the statement, starting at FROM."""
        found = rows(f"SELECT {self} {rest} LIMIT 1", *values)
        return self.take(iter(found[0])) if found else None


def _execute(statement: str, values: tuple[Any, ...]) -> Any:
    """Returns the cursor. Postgres takes longer to plan these than to run them, so each is prepared once."""
    database = connections[DEFAULT_DB_ALIAS]  # Each use of `connection` would look it up again.
    cursor = database.cursor()
    if database.vendor == "postgresql":
        calls = _prepared.setdefault(database.connection, {})
        if statement not in calls:
            name, numbered = f"statement_{len(calls)}", tuple(f"${n + 1}" for n in range(len(values)))
            cursor.execute(f"PREPARE {name} AS {statement % numbered}")
            calls[statement] = f"EXECUTE {name}({', '.join(['%s'] * len(values))})"
        statement = calls[statement]
    cursor.execute(statement, [_stored(value, database) for value in values])
    return cursor


def _reader(field: "Field[Any, Any]") -> Callable[[Any], Any] | None:
    readers: dict[type, Callable[[Any], Any]] = {
        JSONField: json.loads,
        DateTimeField: as_utc,
        BooleanField: bool,
    }
    return readers.get(type(field))


def _stored(value: Any, database: BaseDatabaseWrapper) -> Any:
    if isinstance(value, datetime):
        return database.ops.adapt_datetimefield_value(value)
    return to_json(value) if isinstance(value, list) else value


@cache
def _insertion(model: type[Model]) -> tuple[str, list[str]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns, slots = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    statement = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({slots}) RETURNING id"
    return statement, [field.attname for field in fields]
