"""A task's annotators: how accurate each is, and excluding or including them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from corpora.crowd import trust
from corpora.models import Report, Task, Trust
from corpora.results import reports
from research.console.access import render_for_kind, task_page
from research.console.paging import number_in, page_of

_ORDERS = {"exact": ("exact", "id"), "-exact": ("-exact", "-id"), "-judgements": ("-judgements", "-id")}


@task_page()
def annotators(request: HttpRequest, task: Task) -> HttpResponse:
    if request.method == "POST":
        chosen = number_in(request.POST.get("exclude") or request.POST.get("include"))
        player = get_object_or_404(task.annotators, player=chosen).player
        (trust.exclude if "exclude" in request.POST else trust.include)(task, player)
        return redirect(request.get_full_path())
    report, job = reports.latest(task, Report.DASHBOARD, timezone.now())
    order = request.GET["order"] if request.GET.get("order") in _ORDERS else "-judgements"
    page = page_of(request, task.annotators.select_related("player").order_by(*_ORDERS[order]))
    records = {t.player_id: t for t in task.trusts.filter(player__in=[row.player_id for row in page.rows])}
    rows = [(row, records.get(row.player_id, Trust())) for row in page.rows]
    context = {"report": report, "job": job, "order": order, "page": page, "annotators": rows}
    return render_for_kind(request, task, "annotators", context)
