"""A page of a list, without counting the whole."""

from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import HttpRequest

SIZE = 30


class Page(NamedTuple):
    rows: list[Any]
    number: int
    has_more: bool


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    asked = request.GET.get("page", "")
    number = max(int(asked[:6]), 1) if asked.isdecimal() else 1
    found = list(rows[(number - 1) * SIZE : number * SIZE + 1])
    return Page(found[:SIZE], number, len(found) > SIZE)
