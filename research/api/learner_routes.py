"""The routes for a task's learner, and for taking a trained detector out of the site."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema, Status

from corpora import managing
from corpora.importing import TaskOptions
from corpora.models import Task
from corpora.voters import sharing
from research.api.access import task_or_404
from research.api.schemas import JobOut, TaskOut
from research.console.export_views import detector_archive

router = Router()


class LearningIn(Schema):
    learn: bool = True


class PredictionsIn(Schema):
    name: str = Field("", description="A trained detector. By default the best one, or else the newest.")


@router.put("/tasks/{slug}/learning", response=TaskOut)
def set_learning(request: HttpRequest, slug: str, given: LearningIn) -> Task:
    """Let a detector learn from the task's players, which downloads a model, or stop that."""
    task = task_or_404(request, slug, to_change=True)
    TaskOptions(slug, learns=given.learn).check(task)
    managing.change_settings(task, learns=given.learn)
    return task


@router.get("/tasks/{slug}/detectors/file")
def download_detector(request: HttpRequest, slug: str, name: str = "") -> HttpResponse:
    """A zip of a trained detector's folder. By default it is the best one, or else the newest."""
    return detector_archive(sharing.trained(task_or_404(request, slug), name))


@router.post("/tasks/{slug}/predictions", response={202: JobOut})
def start_predictions(request: HttpRequest, slug: str, given: PredictionsIn) -> Any:
    """Write the sentences that nobody has judged, with a trained detector's spans. These are not silver."""
    task = task_or_404(request, slug)
    return Status(202, sharing.queue_predictions(task, sharing.trained(task, given.name), request.user.pk))
