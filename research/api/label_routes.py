"""The routes for a task's labels and language. A label is named in the body, as it may hold a slash."""

from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema

from corpora.models import Task
from corpora.revising import labels, language
from research.api.access import task_or_404
from spans import InputError

router = Router()


class LabelOut(Schema):
    name: str
    definition: str
    examples: list[str]
    former_names: list[str] = Field(description="Marks with these names count as this label.")
    merged: list[str] = Field(description="The former names whose merge can be undone.")


class LabelsOut(Schema):
    labels: list[LabelOut]


class LabelIn(Schema):
    name: str = ""


class DefinitionIn(LabelIn):
    definition: str | None = None
    examples: list[str] | None = Field(None, description="Square brackets show the words to mark.")


class NewLabelIn(DefinitionIn):
    confirm: bool = Field(False, description="Needed for a task's first label, which unlabelled marks take.")


class RenameIn(LabelIn):
    to: str = ""


class MergeIn(LabelIn):
    into: str = ""


class LanguageIn(Schema):
    language: str = Field("", description="A code such as en or fr, or xx if it is not known.")


class LanguageOut(Schema):
    language: str
    summary: str


@router.get("/tasks/{slug}/labels", response=LabelsOut)
def list_labels(request: HttpRequest, slug: str) -> dict[str, Any]:
    """In the order in which players see them."""
    return _labels_of(task_or_404(request, slug))


@router.post("/tasks/{slug}/labels", response=LabelsOut)
def add_label(request: HttpRequest, slug: str, given: NewLabelIn) -> dict[str, Any]:
    task = task_or_404(request, slug, to_change=True)
    if not given.confirm and (warning := labels.warning_before_adding(task)):
        raise InputError(f'{warning} Send "confirm": true to go ahead.')
    labels.add(task, given.name, given.definition or "", given.examples or ())
    return _labels_of(task)


@router.post("/tasks/{slug}/labels/define", response=LabelsOut)
def define_label(request: HttpRequest, slug: str, given: DefinitionIn) -> dict[str, Any]:
    """Set what players are told about a label. A field that is left out stays as it is."""
    task = task_or_404(request, slug, to_change=True)
    labels.define(task, given.name, given.definition, given.examples)
    return _labels_of(task)


@router.post("/tasks/{slug}/labels/rename", response=LabelsOut)
def rename_label(request: HttpRequest, slug: str, given: RenameIn) -> dict[str, Any]:
    labels.rename(task := task_or_404(request, slug, to_change=True), given.name, given.to)
    return _labels_of(task)


@router.post("/tasks/{slug}/labels/merge", response=LabelsOut)
def merge_label(request: HttpRequest, slug: str, given: MergeIn) -> dict[str, Any]:
    """Count every mark of one label as another."""
    labels.merge(task := task_or_404(request, slug, to_change=True), given.name, given.into)
    return _labels_of(task)


@router.post("/tasks/{slug}/labels/unmerge", response=LabelsOut)
def unmerge_label(request: HttpRequest, slug: str, given: LabelIn) -> dict[str, Any]:
    """Undo a merge, which gives the label its marks back."""
    labels.unmerge(task := task_or_404(request, slug, to_change=True), given.name)
    return _labels_of(task)


@router.put("/tasks/{slug}/language", response=LanguageOut)
def set_language(request: HttpRequest, slug: str, given: LanguageIn) -> dict[str, str]:
    """The task's jobs then parse it and run its detectors."""
    changed = language.set_language(task_or_404(request, slug, to_change=True), given.language)
    return {"language": given.language, "summary": changed.summary}


def _labels_of(task: Task) -> dict[str, Any]:
    return {"labels": [label._asdict() for label in labels.listed(task)]}
