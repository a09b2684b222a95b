"""Who may use which page of the console. Another team's task looks as if it did not exist."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import URLPattern, path
from django.views.decorators.cache import never_cache

from corpora import kinds
from corpora.crowd.access import role_in, tasks_of
from corpora.models import Job, Membership, Task

View = Callable[..., HttpResponseBase]

ARCHIVED = "This task is archived. Resume it on its dashboard to change it."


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
    *,
    owners_only: bool = False,
    anyone_posts: bool = False,
    even_archived: bool = False,
    even_deleted: bool = False,
    kind: str = "",
) -> Callable[[View], View]:
    """Give the view its task. By default the team may read, and owners may post unless it is archived."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            tasks = tasks_of(request.user, even_deleted=even_deleted)
            task = get_object_or_404(tasks.select_related("corpus"), slug=slug)
            if kind and task.kind != kind:
                raise Http404
            is_owner = role_in(task, request.user) == Membership.Role.OWNER
            may_change = is_owner and task.state != Task.State.ARCHIVED
            changes = request.method not in ("GET", "HEAD") and not anyone_posts
            if (owners_only or changes) and not (may_change or (is_owner and even_archived)):
                raise PermissionDenied(ARCHIVED if is_owner else "")
            # For the templates.
            vars(request).update(is_owner=is_owner, may_change=may_change, kind=kinds.of(task))
            return view(request, task, **arguments)

        return console_page(guarded)

    return decorate


def task_path(route: str, view: View, name: str) -> URLPattern:
    """The URL of one of a task's pages in the console."""
    return path(f"console/tasks/<slug:slug>/{route}", view, name=name)


def render_for_kind(request: HttpRequest, task: Task, page: str, context: dict[str, Any]) -> HttpResponse:
    """Render a shared page, in the version of the task's kind if it has one."""
    kind = kinds.of(task)
    context = context | {"task": task} | kind.console_context(request, task, page, context)
    return render(request, [f"{kind.templates}/console/{page}.html", f"research/{page}.html"], context)


def jobs_of(user: Any) -> QuerySet[Job]:
    """An upload has no task until it is stored, so until then only its sender sees it."""
    return Job.objects.filter(Q(task__in=tasks_of(user, even_deleted=True)) | Q(task=None, user=user))
