"""The evaluation of a task's silver and detectors against its gold."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.http import content_disposition_header

from corpora.models import Report, Task
from corpora.results import reports
from game import KIND
from game.console import evaluation_page
from game.results.figures import EVALUATION, exported_agreement
from research.console.access import task_page


@task_page(kind=KIND)
def evaluation(request: HttpRequest, task: Task) -> HttpResponse:
    report, job = reports.latest(task, EVALUATION, timezone.now())
    context = {"task": task, "report": report, "job": job, "agreement": _agreement(task)}
    return render(request, "game/console/evaluation.html", context)


@task_page(kind=KIND)
def evaluation_file(request: HttpRequest, task: Task) -> HttpResponse:
    report = get_object_or_404(task.reports, kind=EVALUATION)
    page = evaluation_page.as_html(task.title, report.data, _agreement(task))
    disposition = content_disposition_header(True, f"{task.slug}-report.html")
    return HttpResponse(page, headers={"Content-Disposition": disposition})


def _agreement(task: Task) -> Any:
    report, _ = reports.latest(task, Report.DASHBOARD, timezone.now())
    return report and exported_agreement(report.data)
