"""What the API's routes share: finding the caller's task, and paging."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja.errors import HttpError

from corpora.crowd.access import role_in, tasks_of
from corpora.models import Membership, Task
from research.api.schemas import Paging


def task_or_404(
    request: HttpRequest, slug: str, *, to_change: bool = False, even_archived: bool = False
) -> Task:
    task = get_object_or_404(tasks_of(request.user), slug=slug)
    is_locked = task.state == Task.State.ARCHIVED and not even_archived
    if to_change and (is_locked or role_in(task, request.user) != Membership.Role.OWNER):
        raise HttpError(403, "Only an owner may change a task, and not once it is archived.")
    return task


def page_of(rows: QuerySet[Any], paging: Paging) -> dict[str, Any]:
    return as_page(list(rows.filter(pk__gt=paging.after).order_by("pk")[: paging.limit + 1]), paging)


def as_page(found: list[Any], paging: Paging) -> dict[str, Any]:
    """`found` has one row more than the limit, if there is another page."""
    return {"items": found[: paging.limit], "next": found[-2].pk if len(found) > paging.limit else None}
