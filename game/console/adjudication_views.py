"""The adjudication editor, in which an expert decides a sentence's spans or saves them as gold."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from corpora.items.loading import as_played, sentence_of
from corpora.models import Appeal, Decision, Item, Task
from corpora.results import adjudication, queues
from game import KIND
from game.console.proposals import proposals
from game.console.sentence_views import item_or_404, loaded_item, sentence_page
from game.rounds.table import board_of
from research.console.access import task_page, task_path
from research.console.paging import number_in
from spans import InputError
from spans.span import Span

_QUEUE_TITLES = {
    "": "Doubtful",
    "tutorial": "Tutorial",
    "check": "Checks",
    "evaluation": "Evaluation",
    "training": "Training",
}
_UNDONE = "undone_save"  # A key of the session.
_SAVE_AS = {"": "Decision", "check": "Check", "tutorial": "Tutorial step", "training": "Training gold"}


class Queue(NamedTuple):
    """Where the expert is: in the queue for this role, after skipping so many sentences."""

    role: str
    skipped: int

    @classmethod
    def named_in(cls, fields: QueryDict) -> "Queue":
        role = fields.get("queue", "")
        return cls(role if role in _QUEUE_TITLES else "", number_in(fields.get("skipped")))

    def address(self, task: Task, **more: int) -> str:
        query: dict[str, Any] = {"queue": self.role} if self.role else {}
        return reverse("adjudicate", args=[task.slug], query=query | {"skipped": self.skipped} | more)

    def item(self, task: Task) -> Item | None:
        return adjudication.waiting(task, self.skipped, self.role)


@task_page(kind=KIND, owners_only=True)
def adjudicate(request: HttpRequest, task: Task, item_id: int | None = None) -> HttpResponse:
    if item_id:
        if (item := item_or_404(task, item_id)).status == Item.Status.REPLACED:
            return redirect("sentence", task.slug, item.pk)
        return _editor(request, task, item, None)
    queue = Queue.named_in(request.GET)
    next_item = queue.item(task)
    return _editor(request, task, next_item, queue, unsaved=_just_undone(request, next_item, queue))


@task_page(kind=KIND, owners_only=True)
@require_POST
def decide(request: HttpRequest, task: Task, item_id: int) -> HttpResponse:
    """A post from a queue has the field `skipped`, and leads back there."""
    item, posted, saved = item_or_404(task, item_id), request.POST, {}
    queue = Queue.named_in(posted) if "skipped" in posted else None
    try:
        if "retire" in posted:
            adjudication.set_retired(task, item, posted["retire"] == "yes")
        elif "undo" in posted:
            _undo(request, task, item, queue)
        else:
            saved = {"decided": item.pk, "decision": _save(request, task, item, queue).pk}
    except InputError as error:
        is_replaced = (item := item_or_404(task, item_id)).status == Item.Status.REPLACED
        if queue and (is_replaced or "undo" in posted or _has_left_sample(task, item, queue)):
            return _editor(request, task, queue.item(task), queue, problem=str(error))
        if is_replaced:
            return sentence_page(request, task, item, problem=str(error))
        return _editor(request, task, item, queue, problem=str(error), unsaved=posted)
    return redirect(queue.address(task, **saved)) if queue else redirect("sentence", task.slug, item.pk)


def _save(request: HttpRequest, task: Task, item: Item, queue: Queue | None) -> Decision:
    role = request.POST.get("role", "")
    if role == "evaluation" and not (queue and queue.role == role):
        raise InputError("evaluation gold is marked blind, so it is saved only from its own queue")
    hint = request.POST.get("hint", "") if role == "tutorial" else ""
    return adjudication.decide(task, item, spans_in(request.POST), request.user, role, hint)


def _undo(request: HttpRequest, task: Task, item: Item, queue: Queue | None) -> None:
    """A queue then shows the sentence as the expert had saved it, so that they can amend their work."""
    decision_id = number_in(request.POST["decision"]) if "decision" in request.POST else None
    own = item.decisions.filter(pk=decision_id or 0, expert=request.user.pk).first()
    if adjudication.undo(task, item, decision_id) and own and queue:
        fields = {"spans": json.dumps(own.spans), "role": own.role, "hint": item.hint}
        request.session[_UNDONE] = [item.pk, queue.role, fields]


def _just_undone(request: HttpRequest, item: Item | None, queue: Queue) -> Mapping[str, Any] | None:
    item_id, role, fields = request.session.pop(_UNDONE, (0, "", None))
    return fields if item and (item.pk, queue.role) == (item_id, role) else None


def _has_left_sample(task: Task, item: Item, queue: Queue) -> bool:
    return queue.role == "evaluation" and item.pk not in queues.upcoming(task, queue.role, queues.SAMPLE_HEAD)


def spans_in(posted: Mapping[str, Any]) -> list[Span]:
    with suppress(TypeError, ValueError, RecursionError):
        if isinstance(rows := json.loads(posted.get("spans", "")), list):
            spans = [Span(*row) for row in rows]
            if all(tuple(map(type, span)) == (int, int, str) for span in spans):
                return spans
    raise InputError("the spans must be a JSON list of [start, end, label]")


def _editor(
    request: HttpRequest,
    task: Task,
    item: Item | None,
    queue: Queue | None,
    problem: str = "",
    unsaved: Mapping[str, Any] | None = None,
) -> HttpResponse:
    """After a refused save, the page shows the `problem` and keeps what was `unsaved`."""
    context: dict[str, Any] = {"task": task, "item": item, "queue": queue, "problem": problem}
    if queue:
        context |= {
            "queues": _QUEUE_TITLES,
            "count": queues.count_gold(task, queue.role) if queue.role else None,
            "saved": _just_saved(request, task),
            "skip": queue._replace(skipped=queue.skipped + 1).address(task),
        }
    if item:
        is_blind = bool(queue and queue.role == "evaluation")
        context |= {"blind": is_blind, "flags": item.flags.open(), "accepted": [], "proposals": []}
        if not is_blind:
            context |= _evidence(task, item) | _ways_to_save(item, queue)
        if unsaved:
            context |= _kept(task, item, unsaved)
        sentence = sentence_of(item)
        context["position"] = {
            "tokens": sentence.tokens,
            "spaces": sentence.spaces,
            "accepted": context["accepted"],
            "unsaved": bool(unsaved),
            "proposals": [proposal.span for proposal in context["proposals"]],
        }
    return render(request, "game/console/adjudicate.html", context, status=400 if problem else 200)


def _just_saved(request: HttpRequest, task: Task) -> Decision | None:
    saves = Decision.objects.filter(item__task=task, item=number_in(request.GET.get("decided")))
    return (
        saves.filter(pk=number_in(request.GET["decision"])) if "decision" in request.GET else saves
    ).last()


def _evidence(task: Task, item: Item) -> dict[str, Any]:
    """All that the blind page lacks. Evaluation gold is never shown, as it could steer the expert."""
    loaded = loaded_item(task, item)
    draft = adjudication.draft(task, item, loaded)
    known = draft.spans + draft.unfit if draft.source in ("decision", "gold") else []
    appeals = Appeal.objects.filter(item=item).open()
    appealed = [span for appeal in appeals for span in as_played(task, [appeal.span])]
    offered = proposals(loaded, draft.spans + draft.unfit, appealed)
    allowed = [each for each in offered if each.span.label in (task.labels or [""])]
    return {
        "source": draft.source,
        "accepted": draft.spans,
        "known": known,
        "dropped": [each for each in offered if known and each.span in draft.unfit],
        "proposals": sorted(allowed, key=lambda proposal: (-proposal.appeals, -proposal.doubt)),
        "appealed": [each for each in offered if each.appeals],
        "hint": loaded.sentence.extra.get("hint") or "",
    }


def _ways_to_save(item: Item, queue: Queue | None) -> dict[str, Any]:
    """A check or a tutorial step stays one unless the expert says otherwise."""
    present = "" if item.gold is None else item.role
    choices, role = dict(_SAVE_AS), queue.role if queue else ""
    if present in ("check", "tutorial"):
        del choices[""]
        role = present
    elif present == "training" and not (queue or item.decision_id):
        role = present
    return {"present": present, "choices": choices, "role": role, "longest_hint": adjudication.LONGEST_HINT}


def _kept(task: Task, item: Item, unsaved: Mapping[str, Any]) -> dict[str, Any]:
    """As much of a refused or undone save as the editor can show."""
    kept: dict[str, Any] = {name: unsaved[name] for name in ("role", "hint") if name in unsaved}
    with suppress(InputError):
        board = board_of(task, item)
        spans = spans_in(unsaved)[: adjudication.MOST_SPANS]
        inside = (span for span in spans if 0 <= span.start < span.end <= board.length)
        kept["accepted"] = board.playable(span for span in inside if span.label in (task.labels or [""]))
    return kept


urlpatterns = [
    task_path("adjudicate/", adjudicate, "adjudicate"),
    task_path("sentences/<int:item_id>/adjudicate/", adjudicate, "adjudicate"),
    task_path("sentences/<int:item_id>/decide/", decide, "decide"),
]
