"""The routes that say whose votes count: experts, suspects and detectors. Names go in the body."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from corpora.crowd import annotators, experts, rulings
from corpora.models import Task
from corpora.voters import modes
from research.api.access import page_of, task_or_404
from research.api.schemas import Page, Paging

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
    origin: str = Field(description="shipped, trained or imported.")
    mode: str


class DetectorsOut(Schema):
    detectors: list[DetectorOut]


class ModeIn(Schema):
    name: str = ""
    mode: str = Field("", description="vote (which also plays), play or off.")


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


def _suspects_of(task: Task) -> dict[str, Any]:
    return {"groups": rulings.groups(task), "rulings": rulings.standing(task)}
