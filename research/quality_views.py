"""How a task is going and how good its answers are. Jobs work out the figures; these pages only show them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from corpora import jobs, statistics, trust
from corpora.models import Job, Report, Task, Trust
from research import report
from research.access import game_page, task_page
from research.outlook import outlook
from research.paging import page_of
from research.progress import progress_of
from research.settings_views import play_link
from shellnouns import rating

_JOBS_SHOWN = 5
_ORDERS = {"exact": ("exact", "id"), "-exact": ("-exact", "-id"), "-judgements": ("-judgements", "-id")}


@task_page()
def dashboard(request: HttpRequest, task: Task) -> HttpResponse:
    figures, counting = statistics.latest(task, Report.Kind.DASHBOARD, timezone.now())
    unfinished = task.jobs.exclude(state=Job.State.DONE)
    detecting = progress_of(
        task.jobs.filter(group__in=unfinished.filter(kind=Job.Kind.DETECT).values("group"))
    )
    others = list(unfinished.exclude(kind=Job.Kind.DETECT).order_by("-pk")[:_JOBS_SHOWN])
    last_week = figures.data.get("last_week", 0) if figures else 0
    context = {
        "task": task,
        "report": figures,
        "detecting": detecting,
        "jobs": others,
        "active": any(job and job.is_active for job in [counting, detecting, *others]),
        "days_left": -(-7 * task.judgements_remaining // last_week) if last_week else None,
        "outlook": figures and outlook(task, figures.data, request.GET.get("goal", "")),
        "ratings": [] if task.is_game else rating.comparisons(task),
        "link": play_link(request, task),
    }
    return render(request, "research/dashboard.html", context)


@task_page(even_archived=True)
@require_POST
def retry(request: HttpRequest, task: Task) -> HttpResponse:
    """One job, or without one every batch of detection."""
    number = request.POST.get("job", "")
    chosen = task.jobs.filter(pk=number) if number.isdecimal() else task.jobs.filter(kind=Job.Kind.DETECT)
    if "dismiss" in request.POST:
        chosen.filter(state=Job.State.FAILED).delete()
    else:
        jobs.retry(chosen)
    return redirect("dashboard", task.slug)


@game_page()
def evaluation(request: HttpRequest, task: Task) -> HttpResponse:
    figures, job = statistics.latest(task, Report.Kind.EVALUATION, timezone.now())
    context = {"task": task, "report": figures, "job": job, "agreement": _agreement(task)}
    return render(request, "research/evaluation.html", context)


@game_page()
def evaluation_file(request: HttpRequest, task: Task) -> HttpResponse:
    figures = get_object_or_404(task.reports, kind=Report.Kind.EVALUATION)
    page = report.as_html(task.title, figures.data, _agreement(task))
    disposition = content_disposition_header(True, f"{task.slug}-report.html")
    return HttpResponse(page, headers={"Content-Disposition": disposition})


@task_page()
def annotators(request: HttpRequest, task: Task) -> HttpResponse:
    if request.method == "POST":
        player = request.POST.get("exclude") or request.POST.get("include", "")
        _set_excluded(task, player, "exclude" in request.POST)
        return redirect(request.get_full_path())
    figures, job = statistics.latest(task, Report.Kind.DASHBOARD, timezone.now())
    order = request.GET["order"] if request.GET.get("order") in _ORDERS else "-judgements"
    page = page_of(request, task.annotators.select_related("player").order_by(*_ORDERS[order]))
    records = {t.player_id: t for t in task.trusts.filter(player__in=[row.player_id for row in page.rows])}
    context: dict[str, Any] = {"task": task, "report": figures, "job": job, "order": order, "page": page}
    context["annotators"] = [(row, records.get(row.player_id, Trust())) for row in page.rows]
    return render(request, "research/annotators.html", context)


def _agreement(task: Task) -> Any:
    figures, _ = statistics.latest(task, Report.Kind.DASHBOARD, timezone.now())
    return figures and figures.data["agreement"]


def _set_excluded(task: Task, player: str, excluded: bool) -> None:
    record = get_object_or_404(task.annotators, player=int(player) if player.isdecimal() else 0)
    (trust.stop if excluded else trust.restore)(task, record.player)
