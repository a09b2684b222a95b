"""The routes for taking things back. Without `confirm`, each only says what would be lost."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status

from corpora.revising import duplicates, removing, undoing
from research.api.access import page_of, task_or_404
from research.api.schemas import JobOut, Page, Paging

router = Router()


class ImportOut(Schema):
    id: int
    files: list[str] = Field(alias="file_names")
    summary: str
    finished_at: datetime
    undone_at: datetime | None


class ConfirmIn(Schema):
    confirm: bool = Field(False, description="Without it nothing changes.")


class AgreementIn(ConfirmIn):
    judgements: int | None = Field(None, description="Refuse if more than this many would go.")


class DocumentsIn(AgreementIn):
    documents: list[str] = Field(max_length=1000)


class LossOut(Schema):
    sentences: int
    judgements: int
    kept: int = Field(description="Sentences of an undone import that stay, as people have worked on them.")
    done: bool


@router.get("/tasks/{slug}/imports", response=Page[ImportOut])
def list_imports(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(undoing.imports_of(task_or_404(request, slug)), paging)


@router.post("/tasks/{slug}/imports/{import_id}/undo", response=LossOut)
def undo_import(request: HttpRequest, slug: str, import_id: int, given: AgreementIn) -> dict[str, Any]:
    """Take back an import's sentences, gold, judgements and detector output."""
    task = task_or_404(request, slug, to_change=True)
    if given.confirm:
        return undoing.undo(task, import_id, given.judgements)._asdict() | {"done": True}
    return undoing.plan_undo(task, undoing.undoable(task, import_id))._asdict() | {"done": False}


@router.post("/tasks/{slug}/remove", response=LossOut)
def remove_documents(request: HttpRequest, slug: str, given: DocumentsIn) -> dict[str, Any]:
    """Remove documents, by name."""
    task = task_or_404(request, slug, to_change=True)
    if given.confirm:
        return removing.remove_documents(task, given.documents, given.judgements)._asdict() | {"done": True}
    return removing.plan_removal(task, given.documents)._asdict() | {"done": False}


@router.delete("/tasks/{slug}", response=LossOut)
def delete_task(request: HttpRequest, slug: str, given: Query[AgreementIn]) -> dict[str, Any]:
    """Its snapshots and records of pay stay."""
    task = task_or_404(request, slug, to_change=True, even_archived=True)
    if given.confirm:
        return removing.delete_task(task, given.judgements)._asdict() | {"done": True}
    return removing.plan_removal(task, None)._asdict() | {"done": False}


@router.post("/tasks/{slug}/merge-duplicates", response={202: JobOut})
def merge_duplicates(request: HttpRequest, slug: str, given: ConfirmIn) -> Any:
    """The job's result says what was found or merged."""
    task = task_or_404(request, slug, to_change=True)
    return Status(202, duplicates.queue(task, request.user.pk, merging=given.confirm))
