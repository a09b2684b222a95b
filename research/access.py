"""Who may use the console, and on which tasks."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.cache import never_cache

from corpora.models import Task

View = Callable[..., HttpResponseBase]


def admins_only(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not request.user.is_staff:
            raise PermissionDenied
        return view(request, **arguments)

    return never_cache(login_required(guarded))


def visible_tasks() -> QuerySet[Task]:
    return Task.objects.exclude(state=Task.State.IMPORTING)
