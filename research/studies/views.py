"""The researcher's side of a study: its terms, its link, its workers and its lists."""

from statistics import median

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header

from corpora.models import Batch, Item, Task
from research.console.access import task_page
from research.console.paging import number_in, page_of
from research.models import Study, Submission
from research.studies import payouts, platforms, reservations
from research.studies.forms import StudyForm
from spans import InputError

_LISTS = {"approvals": payouts.approvals, "bonuses": payouts.bonuses}
_TIMED = 1000


@task_page()
def studies(request: HttpRequest, task: Task) -> HttpResponse:
    ended = {each: _ended(each) for each in task.studies.order_by("-pk")}
    rows = [(study, each.count(), reservations.cost_of(each)) for study, each in ended.items()]
    context = {"task": task, "studies": rows, "platforms": Study.LIVE_PLATFORMS}
    return render(request, "research/studies.html", context)


@task_page(owners_only=True)
def terms(request: HttpRequest, task: Task, study_id: int | None = None) -> HttpResponse:
    """New terms apply to those who consent after the change."""
    platform = request.GET.get("platform", Study.Platform.PROLIFIC)
    if platform not in Study.Platform.values:
        raise Http404
    if platform not in Study.LIVE_PLATFORMS and not study_id:
        messages.info(request, f"{Study.Platform(platform).label} has closed. Choose another platform.")
        return redirect("studies", task.slug)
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
        try:
            _change(request, task, study)
        except InputError as error:
            messages.error(request, str(error))
        return redirect("study", task.slug, study.pk)
    now, ended = timezone.now(), _ended(study)
    timed = [each for each in ended.select_related("batch").order_by("-pk")[:_TIMED] if each.minutes]
    started = study.submissions.exclude(batch__state=Batch.State.OFFERED).order_by("-pk")
    page = page_of(request, started.select_related("batch", "worker__player"))
    players = [each.batch.player_id for each in page.rows]
    trusts = {each.player_id: each for each in task.trusts.filter(player__in=players)}
    idle = set(reservations.idle(study, now).values_list("pk", flat=True))
    address = request.build_absolute_uri(reverse("arrive", args=[study.key]))
    spent, committed = reservations.cost_of(ended), reservations.committed(study)
    context = {
        "task": task,
        "study": study,
        "is_live": study.platform in Study.LIVE_PLATFORMS,
        "address": address,
        "link": platforms.link(study, address),
        "finished": ended.count(),
        "spent": spent,
        "reserved": committed - spent,
        "is_spent": spent + study.with_fee(study.pay + study.bonus) > study.budget,
        "idle": len(idle),
        "minutes": median(each.minutes or 0 for each in timed) if timed else None,
        "hourly_pay": median(each.hourly_pay or 0 for each in timed) if timed else None,
        "checks": Item.objects.checks().filter(task=task)[: study.qualifying].count(),
        "payouts": payouts.totals(study),
        "stopped_states": (Batch.State.SCREENED_OUT, Batch.State.STOPPED, Batch.State.EXCLUDED),
        "page": page,
        "workers": [(each, trusts.get(each.batch.player_id), each.batch_id in idle) for each in page.rows],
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


def _ended(study: Study) -> QuerySet[Submission]:
    return study.submissions.filter(batch__state__in=Batch.ENDED)


def _change(request: HttpRequest, task: Task, study: Study) -> None:
    if "lists" in request.POST:
        payouts.make(study)
    elif "release" in request.POST:
        released = reservations.release_idle(study, timezone.now())
        messages.info(request, f"Released {released} idle batch{pluralize(released, 'es')}.")
    elif "pay" in request.POST:
        reservations.pay_unfinished(study, number_in(request.POST["pay"]), timezone.now())
    elif "open" in request.POST and task.state != Task.State.ARCHIVED:
        reservations.set_open(study, request.POST["open"] == "yes")
