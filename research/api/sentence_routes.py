"""The routes for listing a task's documents and sentences, and for correcting a sentence."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError

from corpora.items import documents
from corpora.models import Item, Task
from corpora.revising import correcting
from research.api.access import as_page, page_of, task_or_404
from research.api.schemas import Page, Paging
from spans import InputError, Notices

router = Router()

_WITHOUT_NULL = r"^[^\x00]*$"


class DocumentFilter(Paging):
    name: str = Field("", pattern=_WITHOUT_NULL, description="Only the documents whose name contains this.")


class DocumentOut(Schema):
    id: int
    name: str
    sentences: int
    judged: int = Field(description="The sentences with at least one judgement.")
    complete: int = Field(description="The sentences that need no more judgements.")


class SentenceFilter(Paging):
    doc: str | None = Field(None, pattern=_WITHOUT_NULL, description="A document's whole name.")


class SentenceOut(Schema):
    id: int
    doc: str = Field(alias="sentence.document.name")
    sent: int = Field(alias="sentence.number")
    text: str = Field(alias="sentence.text")
    tokens: list[str] = Field(alias="sentence.tokens")
    status: str = Field(description="`in-play`, `check`, `tutorial`, `adjudicated` or `retired`.")
    judgements: int = Field(alias="judged")


class CorrectionIn(Schema):
    action: str = Field("", description=f"One of {', '.join(correcting.ACTIONS)}.")
    token: int | None = Field(None, description="Counted from 0. Every action but `join` needs it.")
    text: str | None = Field(
        None,
        description="For `split-token`, the token with a space at each cut. "
        "For `fix`, what it should say; an empty text deletes it.",
    )


class CorrectionOut(Schema):
    sentences: list[SentenceOut] = Field(description="Those that have taken the old ones' place.")
    notices: list[str]


@router.get("/tasks/{slug}/documents", response=Page[DocumentOut])
def list_documents(request: HttpRequest, slug: str, asked: Query[DocumentFilter]) -> dict[str, Any]:
    """With their progress, in the order in which they were imported."""
    task = _task(request, slug)
    page = page_of(documents.documents_of(task, asked.name), asked)
    return page | {"items": [each._asdict() for each in documents.progress_of(task, page["items"])]}


@router.get("/tasks/{slug}/sentences", response=Page[SentenceOut])
def list_sentences(request: HttpRequest, slug: str, asked: Query[SentenceFilter]) -> dict[str, Any]:
    """The current sentences, in corpus order."""
    task = _task(request, slug)
    last = task.items.select_related("sentence").filter(pk=asked.after).first()
    if asked.after and last is None:
        raise InputError('"after" is not a sentence of this task; if it was removed, start again without it')
    if asked.doc is None:
        rest = Item.objects.live().filter(task=task).after(last)
    elif document := documents.documents_of(task).filter(name=asked.doc).first():
        rest = documents.items_after(last) if last else documents.items_of(document.pk)
        rest = rest.filter(sentence__document=document)
    else:
        raise HttpError(404, f'The task has no document "{asked.doc}".')
    return as_page(_with_texts(rest.values_list("pk", flat=True)[: asked.limit + 1]), asked)


@router.post("/tasks/{slug}/sentences/{item_id}/correction", response={201: CorrectionOut})
def correct_sentence(request: HttpRequest, slug: str, item_id: int, given: CorrectionIn) -> Any:
    """Replace a sentence by corrected ones, with new ids. The task's jobs then parse them and detect."""
    task, notices = _task(request, slug, to_change=True), Notices()
    item = get_object_or_404(task.items, pk=item_id, pk__lte=task.last_live_item)
    if given.token is None and given.action in correcting.ACTIONS.keys() - {"join"}:
        raise InputError(f'the action "{given.action}" needs a "token"')
    if given.text is None and given.action in ("split-token", "fix"):
        raise InputError(f'the action "{given.action}" needs a "text"')
    asked = given.action, given.token or 0, given.text or ""
    corrected = correcting.correct(task, item.pk, *asked, request.user, notices)
    return Status(201, {"sentences": _with_texts(corrected.items), "notices": list(notices)})


def _task(request: HttpRequest, slug: str, *, to_change: bool = False) -> Task:
    correcting.check_kind(task := task_or_404(request, slug, to_change=to_change))
    return task


def _with_texts(item_ids: Iterable[int]) -> list[Item]:
    items = Item.objects.select_related("sentence__document").defer("sentence__parse", "sentence__offsets")
    found = items.in_bulk(ids := list(item_ids))
    return [found[pk] for pk in ids if pk in found]
