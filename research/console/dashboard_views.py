"""A task's dashboard. A job computes its figures, and the page only shows them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from corpora import jobs
from corpora.jobs.progress import GroupProgress
from corpora.models import Job, Report, Task
from corpora.results import reports
from research.console.access import render_for_kind, task_page
from research.console.annotator_views import warning
from research.console.settings_views import play_link

_JOBS_SHOWN = 5


@task_page(even_deleted=True)
def dashboard(request: HttpRequest, task: Task) -> HttpResponse:
    if task.deleted_at:
        return render(request, "research/deleted.html", {"task": task})
    report, computing = reports.latest(task, Report.DASHBOARD, timezone.now())
    unfinished = task.jobs.exclude(state=Job.State.DONE)
    grouped = jobs.progress_of(task.jobs.filter(group__in=unfinished.exclude(group="").values("group")))
    shown: list[Job | GroupProgress] = [
        *filter(None, [grouped]),
        *unfinished.filter(group="").order_by("-pk")[:_JOBS_SHOWN],
    ]
    is_active = any(job and job.is_active for job in [computing, *shown])
    context = {"report": report, "jobs": shown, "active": is_active, "link": play_link(request, task)}
    return render_for_kind(request, task, "dashboard", context | warning(task))


@task_page(even_archived=True)
@require_POST
def retry(request: HttpRequest, task: Task) -> HttpResponse:
    """Retry or dismiss one failed job, or without a number all the failed jobs that belong to a group."""
    number = request.POST.get("job", "")
    chosen = task.jobs.filter(pk=number) if number.isdecimal() else task.jobs.exclude(group="")
    if "dismiss" in request.POST:
        jobs.dismiss(chosen)
    else:
        jobs.retry(chosen)
    return redirect("dashboard", task.slug)
