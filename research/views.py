"""The console's first page: each task and how far it has come."""

from django.db.models import Count, F, IntegerField, Q, Sum
from django.db.models.functions import Least
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from corpora import jobs
from corpora.models import Job
from research.access import admins_only, visible_tasks
from research.progress import progress_of
from spans.formats import WRITABLE
from spans.sentence import ROLES


@admins_only
def console(request: HttpRequest) -> HttpResponse:
    live = Q(
        items__pk__lte=F("last_live_item"), items__role__in=[role for role in ROLES if role != "tutorial"]
    )
    tasks = visible_tasks().select_related("corpus", "published_run")
    tasks = tasks.defer("published_run__judgement_ids", "published_run__annotators")
    counted = tasks.order_by("-pk").annotate(
        sentences=Count("items", filter=live),
        judgements=Sum("items__judged", filter=live, default=0),
        collected=Sum(Least("items__judged", "judgements_wanted"), filter=live, output_field=IntegerField()),
        wanted=F("sentences") * F("judgements_wanted"),
    )
    unfinished = Job.objects.filter(kind=Job.Kind.DETECT).exclude(state=Job.State.DONE)
    failed_runs = {
        job.task_id: job for job in Job.objects.filter(kind=Job.Kind.AGGREGATE, state=Job.State.FAILED)
    }
    detecting = {
        task_id: progress_of(Job.objects.filter(group__in=unfinished.filter(task=task_id).values("group")))
        for task_id in set(unfinished.values_list("task", flat=True))
    }
    rows = [(task, detecting.get(task.pk), failed_runs.get(task.pk)) for task in counted]
    active = any(group and group.is_active for group in detecting.values())
    return render(request, "research/console.html", {"rows": rows, "active": active, "formats": WRITABLE})


@admins_only
@require_POST
def retry_jobs(request: HttpRequest, slug: str) -> HttpResponse:
    jobs.retry(
        get_object_or_404(visible_tasks(), slug=slug).jobs.filter(
            kind__in=[Job.Kind.DETECT, Job.Kind.AGGREGATE]
        )
    )
    return redirect("console")
