"""Large reads and writes in short steps, so that memory stays flat and games go on meanwhile."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection, transaction
from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)

SIZE = 500
_LONGEST_PAUSE = 0.05


def pages(rows: QuerySet[M], size: int = SIZE) -> Iterator[list[M]]:
    """The rows by rising id. No cursor stays open between pages, so the caller may write."""
    last = 0
    while page := list(rows.filter(pk__gt=last).order_by("pk")[:size]):
        last = page[-1].pk
        yield page


def delete_gently(rows: QuerySet[M]) -> None:
    for page in pages(rows.only("pk")):
        with short_transaction():
            rows.model._default_manager.filter(pk__in=[row.pk for row in page]).delete()


@contextmanager
def short_transaction() -> Iterator[None]:
    """One step of a long write. SQLite has one writer and no queue, so a pause lets the players in."""
    started = time.monotonic()
    with transaction.atomic():
        yield
    if connection.vendor == "sqlite":
        time.sleep(min(time.monotonic() - started, _LONGEST_PAUSE))
