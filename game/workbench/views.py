"""A document of sentences in the workbench, and the requests that its page makes."""

from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from corpora.crowd import allotting, annotating
from corpora.crowd.players import ensure_player
from corpora.items import documents
from corpora.models import Document, Item, Task
from corpora.results import adjudication
from game import KIND
from game.console.adjudication_views import spans_in
from game.workbench import rows, suggesting
from research.console.annotating_views import annotator_page, seconds_in
from research.console.paging import number_in
from spans import InputError

SENTENCES_A_PAGE = 100
_SUGGESTED_AHEAD = 5  # A learner or a language model may get to a sentence only after the page has loaded.


def document(request: HttpRequest, task: Task, user: User, found: Document) -> HttpResponse:
    """Without `sentence`, this opens where the user's work is."""
    in_order = documents.items_of(found.pk).values_list("pk", flat=True)
    ids = list(in_order)
    done = set(in_order.filter(allotting.is_done_by(user.pk)))
    waiting = set(in_order.filter(allotting.has_room_for(user.pk))) - done
    named = number_in(request.GET.get("sentence"))
    place = ids.index(named) if named in ids else next((n for n, pk in enumerate(ids) if pk in waiting), 0)
    first = place - place % SENTENCES_A_PAGE
    shown = ids[first : (end := first + SENTENCES_A_PAGE)]
    work = {
        "user": user.pk,
        "document": found.pk,
        "rows": rows.rows_of(task, user.pk, shown, timezone.now()),
        "firstNumber": first + 1,
        "current": ids[place],
        "before": ids[first - 1] if first else None,
        "after": ids[end] if end < len(ids) else None,
        "elsewhere": {"done": len(done.difference(shown)), "left": len(waiting.difference(shown))},
    }
    return render(request, "game/workbench/document.html", {"task": task, "document": found, "work": work})


@partial(annotator_page, kind=KIND)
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
    suggestion = suggesting.shown(item, posted.get("suggestion", ""))
    return annotating.Answer(spans, seconds_in(request), suggestion, is_unsure=posted["action"] == "unsure")


urlpatterns = [path("annotate/<slug:slug>/sentences/<int:item_id>/", sentence, name="annotate-sentence")]
