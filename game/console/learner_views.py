"""Switch a task's learner on or try its model again, and take a trained detector out of the site."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from corpora import managing
from corpora.models import Detector, Task
from corpora.voters import sharing
from game import KIND
from game.learner import scheduling
from research.console.access import task_page, task_path
from research.console.export_views import detector_archive
from spans import InputError


@task_page(kind=KIND)
@require_POST
def learn(request: HttpRequest, task: Task) -> HttpResponse:
    managing.change_settings(task, learns=True)
    scheduling.try_again(task)
    return redirect("detectors", task.slug)


@task_page(kind=KIND)
@require_safe
def download(request: HttpRequest, task: Task, row_id: int) -> HttpResponse:
    try:
        return detector_archive(_trained(task, row_id))
    except InputError as error:
        raise Http404 from error


@task_page(kind=KIND, anyone_posts=True)
@require_POST
def predict(request: HttpRequest, task: Task, row_id: int) -> HttpResponse:
    job = sharing.queue_predictions(task, _trained(task, row_id), request.user.pk)
    return redirect("export", task.slug, job.pk)


def _trained(task: Task, row_id: int) -> Detector:
    return get_object_or_404(task.detectors.filter(source__in=Detector.TRAINED).exclude(folder=""), pk=row_id)


urlpatterns = [
    task_path("detectors/learn/", learn, "learn"),
    task_path("detectors/<int:row_id>/download/", download, "download-detector"),
    task_path("detectors/<int:row_id>/predictions/", predict, "predictions"),
]
