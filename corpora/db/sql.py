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


def rows(statement: str, *values: Any, after_locking: Model | None = None) -> list[tuple[Any, ...]]:
    """`after_locking` saves a trip to the server. The statement still sees all that the lock waited for."""
    statements = [(statement, values)]
    if after_locking and (lock_statement := _lock_statement(type(after_locking))):
        statements.insert(0, (lock_statement, (after_locking.pk,)))
    with _execute(*statements) as cursor:
        return list(cursor.fetchall())


def first(statement: str, *values: Any) -> Any:
    """The first value of the first row, or `None`."""
    found = rows(statement, *values)
    return found[0][0] if found else None


def change(statement: str, *values: Any) -> int:
    """Run an INSERT, UPDATE or DELETE, and return how many rows it changed."""
    with _execute((statement, values)) as cursor:
        return int(cursor.rowcount)


def locking(alias: str, *, skip: bool = False) -> str:
    """The clause that makes a SELECT lock its rows. On SQLite the transaction itself is the lock."""
    return "" if connection.vendor == "sqlite" else f" FOR NO KEY UPDATE OF {alias}{' SKIP LOCKED' * skip}"


def lock(model: type[Model], pk: int) -> None:
    if statement := _lock_statement(model):
        rows(statement, pk)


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


def _lock_statement(model: type[Model]) -> str:
    clause = locking("t")
    return clause and f"SELECT 1 FROM {model._meta.db_table} t WHERE id = %s{clause}"


def _execute(*statements: tuple[str, tuple[Any, ...]]) -> Any:
    """Returns the cursor, with the last statement's rows. Only Postgres takes more than one."""
    database = connections[DEFAULT_DB_ALIAS]  # Each use of `connection` would look it up again.
    cursor, is_postgres = database.cursor(), database.vendor == "postgresql"
    texts = (_call_of(text, len(values), cursor) if is_postgres else text for text, values in statements)
    cursor.execute("; ".join(texts), [_stored(each, database) for _, values in statements for each in values])
    return cursor


def _call_of(statement: str, values: int, cursor: Any) -> str:
    """Postgres takes longer to plan these statements than to run them, so each is prepared once."""
    calls = _prepared.setdefault(cursor.db.connection, {})
    if statement not in calls:
        name, numbered = f"statement_{len(calls)}", tuple(f"${n + 1}" for n in range(values))
        cursor.execute(f"PREPARE {name} AS {statement % numbered}")
        calls[statement] = f"EXECUTE {name}({', '.join(['%s'] * values)})"
    return calls[statement]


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
