"""The routes that say whose votes count: experts, suspects and detectors. Names go in the body."""

from datetime import datetime
from typing import Any

from django.http import Http404, HttpRequest
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from corpora.crowd import annotators, experts, rulings
from corpora.models import Task
from corpora.voters import gazetteers, language_models, modes
from detectors.llm.alignment import OUTCOMES
from research.api.access import page_of, task_or_404
from research.api.schemas import JobOut, Page, Paging
from spans import InputError

router = Router()


class AnnotatorOut(Schema):
    annotator: str = Field(alias="pseudonym")
    judgements: int = Field(alias="judged")
    suspect: int = Field(description="How many of their judgements are suspect.")
    state: str = Field(description="trusted, retraining or stopped.")
    expert: bool


class ExpertIn(Schema):
    annotator: str = Field("", description="A pseudonym.")
    expert: bool = True


class ExpertsOut(Schema):
    experts: list[str]


class GroupOut(Schema):
    group: str = Field(alias="name")
    reason: str = Field(alias="reason.title")
    explanation: str = Field(alias="reason.explanation")
    annotators: list[str]
    judgements: int


class RulingOut(Schema):
    id: int
    group: str
    excludes: bool = Field(description="Otherwise the group was cleared.")
    annotators: int
    created_at: datetime


class SuspectsOut(Schema):
    groups: list[GroupOut]
    rulings: list[RulingOut] = Field(description="The latest first.")


class GroupIn(Schema):
    group: str = ""


class UndoIn(Schema):
    ruling: int = Field(0, ge=0, lt=2**62)


class DetectorOut(Schema):
    name: str
    origin: str = Field(description="shipped, trained, imported, learner, gazetteer or llm.")
    mode: str


class DetectorsOut(Schema):
    detectors: list[DetectorOut]


class ModeIn(Schema):
    name: str = ""
    mode: str = Field("", description="vote (which also plays), play or off.")


class NameIn(Schema):
    name: str = ""


class GazetteerIn(Schema):
    name: str = Field("", description="By default the file's. A gazetteer of the same name is replaced.")
    label: str = Field("", description="For the phrases that have none.")
    ignore_case: bool = False
    encoding: str = ""


class LanguageModelIn(Schema):
    cap: int = Field(0, description="The most sentences to send, in all.")
    ask_again: bool = Field(False, description="Delete its answers, and count from zero.")


class LanguageModelOut(Schema):
    name: str = Field(alias="detector.name")
    server: str = Field(description="The model, and the host that the sentences are sent to.")
    cap: int
    asked: int
    counts: dict[str, int] = Field(description=f"Those of {', '.join(OUTCOMES)} that are not zero.")
    error: str = Field(description="Why it has stopped asking, if it has.")


@router.get("/tasks/{slug}/annotators", response=Page[AnnotatorOut])
def list_annotators(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(annotators.listed(task_or_404(request, slug)), paging)


@router.put("/tasks/{slug}/annotators/expert", response=ExpertsOut)
def set_expert(request: HttpRequest, slug: str, given: ExpertIn) -> dict[str, Any]:
    """Mark an annotator as an expert, whose judgements the crowd does not overturn, or unmark them."""
    task = task_or_404(request, slug, to_change=True)
    experts.set_expert(task, annotators.named(task, given.annotator), given.expert)
    return {"experts": experts.names(task)}


@router.get("/tasks/{slug}/suspects", response=SuspectsOut)
def list_suspects(request: HttpRequest, slug: str) -> dict[str, Any]:
    """The groups whose work fills no quota, and the owners' rulings on earlier groups."""
    return _suspects_of(task_or_404(request, slug))


@router.post("/tasks/{slug}/suspects/exclude", response=SuspectsOut)
def exclude_group(request: HttpRequest, slug: str, given: GroupIn) -> dict[str, Any]:
    """Stop the group's annotators, and leave all their judgements out of silver."""
    rulings.rule(task := task_or_404(request, slug, to_change=True), given.group, excludes=True)
    return _suspects_of(task)


@router.post("/tasks/{slug}/suspects/clear", response=SuspectsOut)
def clear_group(request: HttpRequest, slug: str, given: GroupIn) -> dict[str, Any]:
    """Say that the group's work is fine, so that it fills quotas from now on."""
    rulings.rule(task := task_or_404(request, slug, to_change=True), given.group, excludes=False)
    return _suspects_of(task)


@router.post("/tasks/{slug}/suspects/undo", response=SuspectsOut)
def undo_ruling(request: HttpRequest, slug: str, given: UndoIn) -> dict[str, Any]:
    rulings.undo(task := task_or_404(request, slug, to_change=True), given.ruling)
    return _suspects_of(task)


@router.get("/tasks/{slug}/detectors", response=DetectorsOut)
def list_detectors(request: HttpRequest, slug: str) -> dict[str, Any]:
    return {"detectors": modes.ready(task_or_404(request, slug))}


@router.put("/tasks/{slug}/detectors/mode", response=DetectorsOut)
def set_mode(request: HttpRequest, slug: str, given: ModeIn) -> dict[str, Any]:
    """Let a detector vote, only play, or do nothing. Its stored output stays."""
    modes.set_mode(task := task_or_404(request, slug, to_change=True), given.name, given.mode)
    return {"detectors": modes.ready(task)}


@router.post("/tasks/{slug}/detectors/gazetteer", response={202: JobOut})
def add_gazetteer(
    request: HttpRequest, slug: str, given: Form[GazetteerIn], file: File[UploadedFile | None] = None
) -> Any:
    """Add or replace a word list. Jobs of detection follow the one that is returned."""
    task = task_or_404(request, slug, to_change=True)
    if file is None:
        raise InputError("send the gazetteer as `file`")
    return Status(202, gazetteers.queue_upload(task, file, **given.dict()))


@router.get("/tasks/{slug}/detectors/llm", response=LanguageModelOut)
def get_language_model(request: HttpRequest, slug: str) -> Any:
    if model := language_models.of(task_or_404(request, slug)):
        return model
    raise Http404


@router.put("/tasks/{slug}/detectors/llm", response=LanguageModelOut)
def switch_on_language_model(request: HttpRequest, slug: str, given: LanguageModelIn) -> Any:
    """Switch it on, change its cap, or go on after a failure. The task's text then leaves this site."""
    language_models.switch_on(task := task_or_404(request, slug, to_change=True), **given.dict())
    return language_models.of(task)


@router.post("/tasks/{slug}/detectors/remove", response=DetectorsOut)
def remove_detector(request: HttpRequest, slug: str, given: NameIn) -> dict[str, Any]:
    """Delete a gazetteer or the language model, with all its spans."""
    modes.remove(task := task_or_404(request, slug, to_change=True), given.name)
    return {"detectors": modes.ready(task)}


def _suspects_of(task: Task) -> dict[str, Any]:
    return {"groups": rulings.groups(task), "rulings": rulings.standing(task)}
