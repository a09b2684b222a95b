"""The adjudication editor, in which an expert decides a sentence's spans."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from corpora.models import Item, Task
from corpora.results import adjudication
from game import KIND, rules
from game.console.proposals import proposals
from game.console.sentence_views import item_or_404, loaded_item
from game.rounds.table import board_of
from research.console.access import task_page, task_path
from research.console.paging import number_in
from spans.span import Span


@task_page(kind=KIND, owners_only=True)
def adjudicate(request: HttpRequest, task: Task, item_id: int | None = None) -> HttpResponse:
    """Gold is not shown, so that it cannot steer the expert."""
    skipped = number_in(request.GET.get("skipped"))
    item = item_or_404(task, item_id) if item_id else adjudication.waiting(task, skipped)
    context: dict[str, Any] = {"task": task, "item": item, "skipped": skipped, "alone": bool(item_id)}
    context["decided"] = number_in(request.GET.get("decided"))
    if item:
        loaded = loaded_item(task, item)
        standing = list((loaded.known_answer if item.decision else loaded.sentence.spans) or ())
        allowed = [p for p in proposals(loaded, standing) if p.span.label in (task.labels or [""])]
        context["proposals"] = sorted(allowed, key=lambda proposal: -proposal.doubt)
        context["flags"] = item.flags.open()
        context["position"] = {
            "tokens": loaded.sentence.tokens,
            "spaces": loaded.sentence.spaces,
            "accepted": board_of(task, item).playable(p.span for p in allowed if p.span in standing),
            "proposals": [proposal.span for proposal in context["proposals"]],
        }
    return render(request, "game/console/adjudicate.html", context)


@task_page(kind=KIND, owners_only=True)
@require_POST
def decide(request: HttpRequest, task: Task, item_id: int) -> HttpResponse:
    item, query = item_or_404(task, item_id), {"skipped": number_in(request.POST.get("skipped"))}
    if "retire" in request.POST:
        adjudication.set_retired(task, item, request.POST["retire"] == "yes")
    elif "undo" in request.POST:
        adjudication.undo(task, item)
    else:
        try:
            adjudication.decide(
                task, item, _checked_spans(task, item, request.POST.get("spans", "")), request.user
            )
        except rules.Refusal as refusal:
            return HttpResponseBadRequest(str(refusal), content_type="text/plain; charset=utf-8")
        query["decided"] = item.pk
    if "skipped" in request.POST:
        return redirect(reverse("adjudicate", args=[task.slug], query=query))
    return redirect("sentence", task.slug, item.pk)


def _checked_spans(task: Task, item: Item, text: str) -> list[Span]:
    """An expert's answer must follow the same rules as the players."""
    try:
        spans = [Span(*row) for row in json.loads(text)]
        is_shaped = all(tuple(map(type, span)) == (int, int, str) for span in spans)
    except (TypeError, ValueError, RecursionError):
        is_shaped = False
    if not is_shaped:
        raise rules.Refusal("malformed", "The spans must be a JSON list of [start, end, label].")
    hand = rules.Hand()
    for span in spans:
        rules.check(board_of(task, item), hand, rules.Move(rules.Action.MARK, span, 0))
        hand.marks[span] = 0
    return spans


urlpatterns = [
    task_path("adjudicate/", adjudicate, "adjudicate"),
    task_path("sentences/<int:item_id>/adjudicate/", adjudicate, "adjudicate"),
    task_path("sentences/<int:item_id>/decide/", decide, "decide"),
]
