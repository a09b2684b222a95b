"""The API's routes for linking tasks. A passage is decided through the route for a sentence."""

from typing import Any, Literal

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status

from linking import KIND, origins, passages
from linking.answers import to_spans
from research.api.access import page_of, task_or_404
from research.api.schemas import JobOut, Page, Paging
from spans import InputError

router = Router()


class LinkingIn(Schema):
    task: str = Field("", description="The new task's slug. It must be given.")
    mentions: Literal["best", "silver", "gold"] = "best"
    title: str | None = None
    judgements: int | None = None


class PassageOut(Schema):
    item: int | None = Field(description="Its present item. Null if there is nothing to ask.")
    doc: str
    number: int
    start: int = Field(
        description="The position of its first token. All positions count the document's tokens."
    )
    tokens: list[str]
    mentions: list[tuple[int, int, str]]
    links: list[tuple[int, int, str]] = Field(description="An expert's replies, or else silver.")


@router.post("/tasks/{slug}/linking", response={202: JobOut})
def make_linking_task(request: HttpRequest, slug: str, given: LinkingIn) -> Any:
    """Make a linking task from this span task's mentions."""
    source = task_or_404(request, slug, to_change=True, even_archived=True)
    assert isinstance(request.user, User)
    more = {"title": given.title, "judgements_wanted": given.judgements}
    return Status(202, origins.queue_making(source, request.user, given.task, given.mentions, **more))


@router.post("/tasks/{slug}/refresh-mentions", response={202: JobOut})
def refresh_mentions(request: HttpRequest, slug: str) -> Any:
    """Take the span task's present mentions, and keep the links that still apply."""
    task = task_or_404(request, slug, to_change=True)
    assert isinstance(request.user, User)
    return Status(202, origins.queue_refresh(task, request.user))


@router.get("/tasks/{slug}/passages", response=Page[PassageOut])
def list_passages(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    task = task_or_404(request, slug)
    if task.kind != KIND:
        raise InputError(f"a {task.kind} task has no passages")
    page = page_of(passages.of(task).select_related("document"), paging)
    links = {
        pk: passages.links_of(passages.load(passages.of(task).filter(document=pk), task.published_run_id))
        for pk in {each.document_id for each in page["items"]}
    }
    page["items"] = [
        {
            "item": each.item.pk if each.item and not each.item.retired else None,
            "doc": each.passage.document.name,
            "number": each.passage.number,
            "start": each.passage.start,
            "tokens": passages.text_of(each.passage).tokens,
            "mentions": [row[:3] for row in each.passage.mentions],
            "links": to_spans({m: own[m] for m in each.passage.words if m in own}),
        }
        for each in passages.load(page["items"], None)
        for own in [links[each.passage.document_id]]
    ]
    return page
