"""Who may use which page of the console. Another team's task is answered as if it did not exist."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache

from corpora.access import role_in, tasks_of
from corpora.models import Job, Membership, Task

View = Callable[..., HttpResponseBase]


def uses_console(user: Any) -> bool:
    return bool(user.is_authenticated and (user.is_staff or user.memberships.exists()))


def console_link(request: HttpRequest) -> dict[str, Any]:
    return {"uses_console": partial(uses_console, request.user) if hasattr(request, "user") else False}


def only_for(allows: Callable[[Any], bool]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if not allows(request.user):
                raise PermissionDenied
            return view(request, **arguments)

        return never_cache(login_required(guarded))

    return decorate


console_page = only_for(uses_console)
site_owners_page = only_for(lambda user: user.is_superuser)


def task_page(
    *, owners_only: bool = False, anyone_posts: bool = False, even_archived: bool = False, kind: str = ""
) -> Callable[[View], View]:
    """The view gets the task for its slug. By default the team may read, and owners may change it."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            task = get_object_or_404(tasks_of(request.user).select_related("corpus"), slug=slug)
            if kind and task.kind != kind:
                raise Http404
            is_owner = role_in(task, request.user) == Membership.Role.OWNER
            may_change = is_owner and (even_archived or task.state != Task.State.ARCHIVED)
            changes = request.method not in ("GET", "HEAD") and not anyone_posts
            if (owners_only or changes) and not may_change:
                raise PermissionDenied
            vars(request).update(is_owner=is_owner, may_change=may_change)  # For the templates.
            return view(request, task, **arguments)

        return console_page(guarded)

    return decorate


game_page = partial(task_page, kind=Task.Kind.SPANS)
shell_noun_page = partial(task_page, kind=Task.Kind.SHELL_NOUNS)


def jobs_of(user: Any) -> QuerySet[Job]:
    """An upload has no task until it is stored, so till then it is its sender's alone."""
    return Job.objects.filter(Q(task__in=tasks_of(user)) | Q(task=None, user=user))
