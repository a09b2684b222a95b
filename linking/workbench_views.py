"""A document in the workbench, a passage at a time."""

from functools import partial

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from corpora.crowd import allotting, annotating
from corpora.crowd.players import ensure_player
from corpora.items import documents
from corpora.models import Document, Item, Task
from linking import KIND, board, checking, passages, rounds, workbench
from linking.passages import Before
from research.console.annotating_views import annotator_page, seconds_in
from research.console.paging import number_in
from spans import InputError

linking_annotator_page = partial(annotator_page, kind=KIND)


def document(request: HttpRequest, task: Task, user: User, found: Document) -> HttpResponse:
    """`sentence` names a passage's item. Without it, this opens where the user's work is."""
    items = documents.items_of(found.pk).filter(retired=False).after(None)
    named = task.items.filter(pk=number_in(request.GET.get("sentence"))).values("sentence")
    waiting = items.filter(allotting.has_room_for(user.pk), ~allotting.is_done_by(user.pk))
    if item := items.filter(sentence__in=named).first() or waiting.first() or items.first():
        return _page(request, task, user, item)
    return redirect("my-documents", task.slug)


@linking_annotator_page
@require_POST
def save(request: HttpRequest, task: Task, user: User, item_id: int) -> HttpResponse:
    item, posted = get_object_or_404(task.items.live(), pk=item_id), request.POST
    try:
        if "unsure" in posted:
            workbench.ask(task, item, ensure_player(request), posted.get("unsure", ""), timezone.now())
            return _open(task, item)
        given = checking.read(posted.get("answer", ""))
        workbench.save(task, item, ensure_player(request), given, seconds_in(request), timezone.now())
    except InputError as error:
        current = item.sentence.items.filter(retired=False).first() or item
        is_closed = isinstance(error, annotating.Closed)
        return _page(
            request,
            task,
            user,
            current,
            _("it has changed, or takes no more answers") if is_closed else error,
        )
    later = allotting.waiting_for(task, user.pk).filter(sentence__document=item.sentence.document_id)
    following = later.after(item).first()
    return _open(task, following) if following else redirect("annotate", task.slug)


@linking_annotator_page
@require_safe
def entities(request: HttpRequest, task: Task, user: User, item_id: int) -> HttpResponse:
    """With `own`, the user's own replies decide what is one entity. An adjudicator goes by the corpus."""
    passage = get_object_or_404(task.items.live(), pk=item_id).sentence.passage
    before = Before(task, passage, ensure_player(request) if "own" in request.GET else None)
    return JsonResponse({"found": board.found(before, request.GET.get("q", ""))})


def _open(task: Task, item: Item) -> HttpResponse:
    arguments = [task.slug, item.sentence.document_id]
    return redirect(reverse("annotate-document", args=arguments, query={"sentence": item.pk}))


def _page(request: HttpRequest, task: Task, user: User, item: Item, problem: object = "") -> HttpResponse:
    player, passage = ensure_player(request), item.sentence.passage
    try:
        annotating.open_sentence(task, item, player, timezone.now())
        is_open = True
    except InputError:
        is_open = False
    before = Before(task, passage, player)
    answer, passage.asked = rounds.own_replies(passage, player, before)
    if not is_open:  # An expert's answer is shown, but never the crowd's or a hidden check's.
        (loaded,) = passages.load([passage], None)
        answer, passage.asked = (item.status == Item.Status.ADJUDICATED and loaded.known) or answer, []
    items = documents.items_of(passage.document_id).filter(retired=False)
    search = reverse("linking-search", args=[task.slug, item.pk], query={"own": ""})
    context = {
        "task": task,
        "item": item,
        "document": passage.document,
        "passage": board.of(passage, passage, answer, before, search),
        "language": task.corpus.html_language,
        "place": items.before(item).count() + 1,
        "count": items.count(),
        "previous": items.before(item).first(),
        "next": items.after(item).first(),
        "is_open": is_open,
        "question": workbench.question_of(item, player),
        "is_saved": item.judgements.filter(player=player).exists(),
        "problem": problem,
    }
    return render(request, "linking/workbench.html", context, status=409 if problem else 200)


urlpatterns = [
    path("annotate/<slug:slug>/passages/<int:item_id>/", save, name="annotate-passage"),
    path("annotate/<slug:slug>/passages/<int:item_id>/entities/", entities, name="linking-search"),
]
