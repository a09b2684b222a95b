"""The routes for adding files and taking things back. Without `confirm`, those only say what would go."""

import uuid
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.errors import HttpError

from corpora.crowd.access import tasks_of
from corpora.importing import uploads
from corpora.importing.options import TaskOptions, existing_task
from corpora.revising import duplicates, removing, undoing
from research.api.access import page_of, task_or_404
from research.api.schemas import ImportIn, JobOut, Page, Paging
from research.console.access import uses_console
from research.console.upload_forms import READING_FIELDS
from spans import InputError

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
    documents: list[str] = Field([], max_length=1000, description="At least one.")


class LossOut(Schema):
    sentences: int
    judgements: int
    gold: int = Field(description="Sentences whose gold goes, including `checks` and `tutorial_steps`.")
    checks: int
    tutorial_steps: int
    decisions: int
    detections: int = Field(description="Detector answers that came from files.")
    kept: int = Field(description="Sentences of an undone import that stay, as they have other answers.")
    restored_texts: int = Field(description="Sentences that get back the text that the import replaced.")
    restored_answers: int = Field(description="Gold, judgements and detector answers that it replaced.")
    done: bool


@router.post("/tasks/{slug}/imports", response={202: JobOut})
def start_import(
    request: HttpRequest, slug: str, given: Form[ImportIn], files: File[list[UploadedFile] | None] = None
) -> Any:
    """Store files in a task that you own, or in a new one. A request may hold 16 MB."""
    labels, is_new = (
        TaskOptions.split_labels(given.labels),
        not tasks_of(request.user).filter(slug=slug).exists(),
    )
    if is_new and not request.user.is_staff:
        raise HttpError(403, "Your account may not make tasks.")
    if not is_new:
        task_or_404(request, slug, to_change=True)
    options = TaskOptions(
        slug, given.title, given.language, labels, given.judgements, given.role, given.overlap
    )
    chosen = given.dict(include={"kind", "audience", "replace", "as_detector"})
    options = replace(
        options, owner_id=request.user.pk, must_be_new=is_new, learns=given.learn or None, **chosen
    )
    options.check(existing_task(options))
    upload = given.upload or uuid.uuid4().hex
    for file in files or ():
        uploads.store_piece(upload, file.name or "", 0, file.chunks())
    if not uploads.names_in(upload):
        raise InputError('send "files", or name an "upload" that was sent in pieces')
    job_type = uploads.PREVIEW if given.preview else uploads.IMPORT
    return Status(
        202, uploads.queue(job_type, upload, options, given.dict(include={*READING_FIELDS, "fields"}))
    )


@router.put("/uploads/{upload}", response={204: None})
def send_piece(request: HttpRequest, upload: str, name: str, offset: int = 0) -> Any:
    """Send part of a large file as the body. Choose 32 random hexadecimal digits to name the upload."""
    if not uses_console(request.user):
        raise HttpError(403, "Your account may not upload.")
    uploads.store_piece(upload, name, offset, iter(lambda: request.read(1 << 16), b""))
    return Status(204, None)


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


@router.post("/tasks/{slug}/delete", response=LossOut)
def delete_task(request: HttpRequest, slug: str, given: AgreementIn) -> dict[str, Any]:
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
