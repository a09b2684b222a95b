"""A page of a list, without counting the whole."""

from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import HttpRequest

SIZE = 30


class Page(NamedTuple):
    rows: list[Any]
    number: int
    has_more: bool


def number_in(text: str | None) -> int:
    """A page number or an id from a request, or 0 if it is none."""
    return int(text[:15]) if text and text.isdecimal() else 0


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    number = max(number_in(request.GET.get("page")), 1)
    found = list(rows[(number - 1) * SIZE : number * SIZE + 1])
    return Page(found[:SIZE], number, len(found) > SIZE)
