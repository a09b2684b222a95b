"""The researcher's side of a study: its terms, its link, its workers and its lists."""

from statistics import median

from django.db.models import Count, OuterRef, Q, Subquery, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header

from corpora.crowd.assignments import LEASE
from corpora.models import Batch, Item, Task
from research.console.access import task_page
from research.console.paging import page_of
from research.models import Study
from research.studies import payouts, platforms, reservations
from research.studies.forms import StudyForm

_LISTS = {"approvals": payouts.approvals, "bonuses": payouts.bonuses}
_TIMED = 1000


@task_page()
def studies(request: HttpRequest, task: Task) -> HttpResponse:
    ended = Q(submissions__batch__state__in=Batch.ENDED)
    rows = task.studies.annotate(
        finished=Count("submissions", filter=ended), spent=Sum("submissions__cost", filter=ended, default=0)
    )
    context = {"task": task, "studies": rows.order_by("-pk"), "platforms": Study.Platform.choices}
    return render(request, "research/studies.html", context)


@task_page(owners_only=True)
def terms(request: HttpRequest, task: Task, study_id: int | None = None) -> HttpResponse:
    """New terms apply to those who consent after the change."""
    platform = request.GET.get("platform", Study.Platform.PROLIFIC)
    if platform not in Study.Platform.values:
        raise Http404
    study = get_object_or_404(task.studies, pk=study_id) if study_id else Study(task=task, platform=platform)
    form = StudyForm(request.POST or None, study)
    if form.save_if_valid():
        return redirect("study", task.slug, study.pk)
    return render(request, "research/study_terms.html", {"task": task, "study": study, "form": form})


@task_page(even_archived=True, even_deleted=True)
def study_page(request: HttpRequest, task: Task, study_id: int) -> HttpResponse:
    """Workers can be paid whatever has become of the task."""
    study = get_object_or_404(task.studies, pk=study_id)
    if request.method == "POST":
        if "lists" in request.POST:
            payouts.make(study)
        elif "open" in request.POST and task.state != Task.State.ARCHIVED:
            reservations.set_open(study, request.POST["open"] == "yes")
        return redirect("study", task.slug, study.pk)
    started = (
        study.submissions.exclude(batch__state=Batch.State.OFFERED).select_related("batch").order_by("-pk")
    )
    ended = started.filter(batch__state__in=Batch.ENDED)
    timed = [each for each in ended[:_TIMED] if each.minutes]
    record = task.trusts.filter(player=OuterRef("batch__player"), possible__gt=0)
    shown = started.select_related("worker__player").annotate(
        right=Subquery(record.values("right")), possible=Subquery(record.values("possible"))
    )
    address, spent = (
        request.build_absolute_uri(reverse("arrive", args=[study.key])),
        reservations.cost_of(ended),
    )
    context = {
        "task": task,
        "study": study,
        "address": address,
        "link": platforms.link(study, address),
        "finished": ended.count(),
        "spent": spent,
        "reserved": reservations.committed(study) - spent,
        "minutes": median(each.minutes or 0 for each in timed) if timed else None,
        "hourly_pay": median(each.hourly_pay or 0 for each in timed) if timed else None,
        "checks": Item.objects.checks().filter(task=task)[: study.qualifying].count(),
        "idle_since": timezone.now() - LEASE,
        "unlisted": payouts.unlisted(study).count(),
        "payouts": study.submissions.exclude(payout=None)
        .values("payout")
        .annotate(batches=Count("pk"), paid=Sum("pay"), bonuses=Sum("bonus"))
        .order_by("-payout"),
        "page": page_of(request, shown),
    }
    return render(request, "research/study.html", context)


@task_page(even_deleted=True)
def payout_list(request: HttpRequest, task: Task, study_id: int, number: int, name: str) -> HttpResponse:
    study = get_object_or_404(task.studies, pk=study_id)
    if name not in _LISTS or not study.submissions.filter(payout=number).exists():
        raise Http404
    disposition = content_disposition_header(True, f"{task.slug}-study-{study.pk}-{name}-{number}.csv")
    text = _LISTS[name](study, number)
    return HttpResponse(text, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})
