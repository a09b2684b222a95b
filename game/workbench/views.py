"""The annotator's pages under `/annotate/SLUG/`, and the requests that they make."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from corpora.crowd import allotting, annotating, colleagues, trust
from corpora.crowd.players import ensure_player
from corpora.items import documents
from corpora.models import Flag, Item, Task, Trust
from corpora.results import adjudication
from game import KIND
from game.console.adjudication_views import spans_in
from game.workbench import rows, suggesting
from research.console.paging import Page, number_in
from spans import InputError

SENTENCES_A_PAGE = 100
_DOCUMENTS_A_PAGE = 50
_QUESTIONS_SHOWN = 20
_SUGGESTED_AHEAD = 5  # A learner or a language model may get to a sentence only after the page has loaded.
_LONGEST_SECONDS = 3600

View = Callable[..., HttpResponse]


def annotator_page(view: View) -> View:
    """Give the view its task and user. To anyone else, the task looks as if it did not exist."""

    @wraps(view)
    def guarded(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponse:
        if not colleagues.may_annotate(task := _task_or_404(slug), request.user):
            raise Http404
        return view(request, task, request.user, **arguments)

    return never_cache(login_required(guarded))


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
    return render(request, "game/workbench/join.html", {"task": task, "is_removed": is_removed})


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
        "standing": trust.record_of(task, player).state,
        "page": Page(progress[end - _DOCUMENTS_A_PAGE : end], number, len(progress) > end),
        "has_work": allotting.has_work(task, user, timezone.now()),
        "questions": questions.annotate(is_open=is_open).order_by("-created_at")[:_QUESTIONS_SHOWN],
    }
    return render(request, "game/workbench/documents.html", context)


@annotator_page
@require_safe
@ensure_csrf_cookie
def document(request: HttpRequest, task: Task, user: User, document_id: int) -> HttpResponse:
    """Without `page` or `sentence`, this opens where the user's work is."""
    found = documents.documents_of(task).filter(pk=document_id, assignments__user=user).first()
    in_order = documents.items_of(document_id).values_list("pk", flat=True)
    if not (found and _may_work(request, task) and (ids := list(in_order))):
        return redirect("my-documents", task.slug)
    done = set(in_order.filter(allotting.is_done_by(user.pk)))
    waiting = set(in_order.filter(allotting.has_room_for(user.pk))) - done
    named = number_in(request.GET.get("sentence"))
    place = ids.index(named) if named in ids else next((n for n, pk in enumerate(ids) if pk in waiting), 0)
    first = place - place % SENTENCES_A_PAGE
    shown = ids[first : (end := first + SENTENCES_A_PAGE)]
    work = {
        "user": user.pk,
        "document": document_id,
        "rows": rows.rows_of(task, user.pk, shown, timezone.now()),
        "firstNumber": first + 1,
        "current": ids[place],
        "before": ids[first - 1] if first else None,
        "after": ids[end] if end < len(ids) else None,
        "elsewhere": {"done": len(done.difference(shown)), "left": len(waiting.difference(shown))},
    }
    return render(request, "game/workbench/document.html", {"task": task, "document": found, "work": work})


@annotator_page
@require_POST
def sentence(request: HttpRequest, task: Task, user: User, item_id: int) -> HttpResponse:
    """Carry out `action`, which is open, save or unsure. A refusal answers 409, with the `problem`."""
    stored = Item.objects.filter(task=task, pk__lte=task.last_live_item).select_related("sentence")
    item, now, action = stored.filter(pk=item_id).first(), timezone.now(), request.POST.get("action")
    if number_in(request.POST.get("user")) != user.pk:
        return HttpResponse(status=403)  # Someone else has logged in since the page was opened.
    reply: dict[str, Any] = {"labels": task.labels, "former_labels": task.former_labels}
    try:
        if item is None or item.status == Item.Status.REMOVED:
            raise annotating.Closed(
                _("This sentence has been corrected or removed. Reload the page to go on.")
            )
        if action == "open":
            annotating.open_sentence(task, item, ensure_player(request), now)
            ahead = documents.items_after(item).select_related("sentence")[:_SUGGESTED_AHEAD]
            reply["suggestions"] = suggesting.offered(task, user.pk, list(ahead), now)
        elif action in ("save", "unsure"):
            annotating.save(task, item, ensure_player(request), _answer_in(request, task, item), now)
        else:
            raise InputError("the action must be open, save or unsure")
    except InputError as error:
        refusal = {"problem": str(error), "isClosed": isinstance(error, annotating.Closed)}
        return JsonResponse(reply | refusal, status=409)
    return JsonResponse(reply)


def _answer_in(request: HttpRequest, task: Task, item: Item) -> annotating.Answer:
    posted = request.POST
    # The page may have been opened before a label was renamed.
    spans = [span._replace(label=task.present_label(span.label)) for span in spans_in(posted)]
    adjudication.check_spans(task, item, spans)
    seconds = min(number_in(posted.get("milliseconds")) / 1000, _LONGEST_SECONDS)
    suggestion = suggesting.shown(item, posted.get("suggestion", ""))
    return annotating.Answer(spans, seconds, suggestion, is_unsure=posted["action"] == "unsure")


def _may_work(request: HttpRequest, task: Task) -> bool:
    is_trusted = trust.record_of(task, ensure_player(request)).state == Trust.State.TRUSTED
    return is_trusted and task.state == Task.State.OPEN


def _task_or_404(slug: str) -> Task:
    ready = Task.objects.filter(kind=KIND, deleted_at=None).exclude(state=Task.State.IMPORTING)
    return get_object_or_404(ready.select_related("corpus"), slug=slug)


urlpatterns = [
    path("annotate/<slug:slug>/", start, name="annotate"),
    path("annotate/<slug:slug>/join/<str:key>/", join, name="join-workbench"),
    path("annotate/<slug:slug>/documents/", my_documents, name="my-documents"),
    path("annotate/<slug:slug>/documents/<int:document_id>/", document, name="annotate-document"),
    path("annotate/<slug:slug>/sentences/<int:item_id>/", sentence, name="annotate-sentence"),
]
