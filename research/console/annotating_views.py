"""What every kind's workbench at `/annotate/SLUG/` shares: joining it, and each annotator's documents."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_http_methods, require_safe

from corpora import kinds
from corpora.crowd import allotting, colleagues, trust
from corpora.crowd.players import ensure_player
from corpora.items import documents
from corpora.models import Flag, Item, Task, Trust
from research.console.paging import Page, number_in

_DOCUMENTS_A_PAGE = 50
_QUESTIONS_SHOWN = 20
_LONGEST_SECONDS = 3600

View = Callable[..., HttpResponse]


def annotator_page(view: View, kind: str = "") -> View:
    """Give the view its task and user. To anyone else, the task looks as if it did not exist."""

    @wraps(view)
    def guarded(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponse:
        task = _task_or_404(slug)
        if kind not in ("", task.kind) or not colleagues.may_annotate(task, request.user):
            raise Http404
        return view(request, task, request.user, **arguments)

    return never_cache(login_required(guarded))


def seconds_in(request: HttpRequest) -> float:
    """How long the page says that the posted answer took."""
    return min(number_in(request.POST.get("milliseconds")) / 1000, _LONGEST_SECONDS)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, slug: str, key: str) -> HttpResponse:
    task, user = _task_or_404(slug), request.user
    if not colleagues.is_invitation(task, key):
        raise Http404
    if isinstance(user, User) and request.method == "POST":
        colleagues.join(task, user)
    if colleagues.may_annotate(task, user):
        return redirect("annotate", task.slug)
    is_removed = task.invitees.filter(user=user.pk).exists()
    return render(request, "workbench/join.html", {"task": task, "is_removed": is_removed})


@annotator_page
@require_safe
def start(request: HttpRequest, task: Task, user: User) -> HttpResponse:
    """Lead straight to the user's next sentence, if they have one."""
    if _may_work(request, task) and (found := allotting.next_document(task, user, timezone.now())):
        return redirect("annotate-document", task.slug, found)
    return redirect("my-documents", task.slug)


@annotator_page
@require_http_methods(["GET", "HEAD", "POST"])
def my_documents(request: HttpRequest, task: Task, user: User) -> HttpResponse:
    """A POST says that someone who failed the checks has read the guidelines again."""
    player = ensure_player(request)
    if request.method == "POST":
        trust.retrained(task, player)
        return redirect("annotate", task.slug)
    progress, number = allotting.progress_of(task, user.pk)[::-1], max(number_in(request.GET.get("page")), 1)
    end = number * _DOCUMENTS_A_PAGE
    own = task.document_assignments.filter(user=user).values("document")
    asked = player.flags.filter(reason=Flag.Reason.UNSURE, item__sentence__document__in=own)
    questions = asked.exclude(item__status__in=Item.GONE).select_related("item__sentence")
    is_open = Exists(Flag.objects.open().filter(pk=OuterRef("pk")))
    context = {
        "task": task,
        "kind": kinds.of(task),
        "standing": trust.record_of(task, player).state,
        "page": Page(progress[end - _DOCUMENTS_A_PAGE : end], number, len(progress) > end),
        "has_work": allotting.has_work(task, user, timezone.now()),
        "questions": questions.annotate(is_open=is_open).order_by("-created_at")[:_QUESTIONS_SHOWN],
    }
    return render(request, "workbench/documents.html", context)


@annotator_page
@require_safe
@ensure_csrf_cookie
def document(request: HttpRequest, task: Task, user: User, document_id: int) -> HttpResponse:
    found = documents.documents_of(task).filter(pk=document_id, assignments__user=user).first()
    if not (found and _may_work(request, task) and documents.items_of(document_id).exists()):
        return redirect("my-documents", task.slug)
    return kinds.of(task).workbench_page(request, task, user, found)


def _may_work(request: HttpRequest, task: Task) -> bool:
    is_trusted = trust.record_of(task, ensure_player(request)).state == Trust.State.TRUSTED
    return is_trusted and task.state == Task.State.OPEN


def _task_or_404(slug: str) -> Task:
    names = [name for name, kind in kinds.registered.items() if kind.has_workbench]
    ready = Task.objects.filter(kind__in=names, deleted_at=None).exclude(state=Task.State.IMPORTING)
    return get_object_or_404(ready.select_related("corpus"), slug=slug)


urlpatterns = [
    path("annotate/<slug:slug>/", start, name="annotate"),
    path("annotate/<slug:slug>/join/<str:key>/", join, name="join-workbench"),
    path("annotate/<slug:slug>/documents/", my_documents, name="my-documents"),
    path("annotate/<slug:slug>/documents/<int:document_id>/", document, name="annotate-document"),
]
