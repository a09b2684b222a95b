"""The routes for deciding a sentence, or saving its gold."""

from typing import Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError

from corpora import kinds
from corpora.items.loading import load_items
from corpora.models import Item, Task
from corpora.results import adjudication, queues
from research.api.access import task_or_404
from spans import InputError
from spans.span import spans_from_rows

router = Router()

Role = Literal["", "tutorial", "check", "evaluation", "training"]


class Queue(Schema):
    role: Role = Field("", description="The role of the gold to make. Empty for decisions.")
    limit: int = Field(10, ge=1, le=100, description=f"For evaluation gold, {queues.SAMPLE_HEAD} at most.")


class ProposalOut(Schema):
    id: int
    doc: str
    sent: int
    text: str
    tokens: list[str]
    spans: list[tuple[int, int, str]] = Field(description="To start from. Always empty for evaluation gold.")
    source: str = Field(description="Of the spans: `decision`, `gold`, `silver`, `detector`, or empty.")


class ProposalsOut(Schema):
    items: list[ProposalOut]


class DecisionIn(Schema):
    spans: list[tuple[int, int, str]] | None = Field(None, description="It must be given.")
    role: Role = Field("", description="Save the spans as gold of this role. Empty for a decision.")
    hint: str = Field("", description="For a tutorial step.")


class DecisionOut(Schema):
    id: int
    role: Role
    spans: list[tuple[int, int, str]]


@router.get("/tasks/{slug}/proposals", response=ProposalsOut)
def list_proposals(request: HttpRequest, slug: str, queue: Query[Queue]) -> dict[str, Any]:
    """The sentences to do next, in order. Saving one takes it off the list."""
    task = _task_with_decisions(request, slug, to_change=False)
    if not kinds.of(task).items_are_sentences:
        raise InputError(f"a {task.kind} task has no proposals")
    ids = queues.upcoming(task, queue.role, queue.limit)
    chosen = Item.objects.filter(pk__in=ids)
    items, found = chosen.in_bulk(), {}
    for each in load_items(task, run_id=task.published_run_id, among=chosen):
        sentence, is_blind = each.sentence, queue.role == "evaluation"
        source, spans, _ = ("", [], []) if is_blind else adjudication.draft(task, items[each.item_id], each)
        found[each.item_id] = {
            "id": each.item_id,
            "doc": sentence.doc,
            "sent": sentence.number,
            "text": sentence.text,
            "tokens": sentence.tokens,
            "spans": spans,
            "source": source,
        }
    return {"items": [found[pk] for pk in ids if pk in found]}


@router.post("/tasks/{slug}/sentences/{item_id}/decision", response={201: DecisionOut})
def save_decision(request: HttpRequest, slug: str, item_id: int, given: DecisionIn | None = None) -> Any:
    """Decide a sentence, or save its gold. Evaluation gold is only for the sentences proposed for it."""
    task, item = _sentence_to_change(request, slug, item_id)
    if given is None or given.spans is None:
        raise InputError('give "spans" as a list of [start, end, label]; an empty list means there are none')
    spans = spans_from_rows(given.spans)
    return Status(201, adjudication.decide(task, item, spans, request.user, given.role, given.hint))


@router.delete("/tasks/{slug}/sentences/{item_id}/decision", response={204: None})
def undo_decision(request: HttpRequest, slug: str, item_id: int, id: int | None = None) -> Any:
    """Undo a sentence's latest save. With the `id` of a save, no other is ever undone."""
    if not adjudication.undo(*_sentence_to_change(request, slug, item_id), id):
        raise HttpError(404, "This sentence has no such save to undo.")
    return Status(204, None)


def _task_with_decisions(request: HttpRequest, slug: str, *, to_change: bool) -> Task:
    task = task_or_404(request, slug, to_change=to_change)
    if not kinds.of(task).adjudication_page:
        raise InputError(f"the sentences of a {task.kind} task cannot be decided or given gold one by one")
    return task


def _sentence_to_change(request: HttpRequest, slug: str, item_id: int) -> tuple[Task, Item]:
    task = _task_with_decisions(request, slug, to_change=True)
    return task, get_object_or_404(task.items, pk=item_id, pk__lte=task.last_live_item)
