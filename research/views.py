"""The admin's pages: tasks, uploads and downloads."""

from collections.abc import AsyncIterator, Iterator
from itertools import islice

from asgiref.sync import sync_to_async
from django.db.models import Count, F, IntegerField, Q, Sum
from django.db.models.functions import Least
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from corpora import jobs, uploads
from corpora.models import Job
from research.access import admins_only, visible_tasks
from research.exports import export
from research.forms import UploadForm
from research.progress import progress_of
from spans import formats
from spans.errors import Notices
from spans.sentence import ROLES


@admins_only
def console(request: HttpRequest) -> HttpResponse:
    live = Q(items__live=True, items__role__in=[role for role in ROLES if role != "tutorial"])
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
    return render(request, "research/console.html", {"rows": rows, "active": active})


@admins_only
@require_POST
def retry_jobs(request: HttpRequest, slug: str) -> HttpResponse:
    jobs.retry(
        get_object_or_404(visible_tasks(), slug=slug).jobs.filter(
            kind__in=[Job.Kind.DETECT, Job.Kind.AGGREGATE]
        )
    )
    return redirect("console")


@admins_only
def upload(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    task = get_object_or_404(visible_tasks(), slug=slug) if slug else None
    form = (
        UploadForm(request.POST, request.FILES, task=task)
        if request.method == "POST"
        else UploadForm(task=task)
    )
    if form.is_valid():
        given = form.cleaned_data
        job = uploads.queue_import(
            given["uploads"],
            form.options(),
            format=given["format"] or None,
            encoding=given["encoding"] or None,
        )
        return redirect("import-progress", job.pk)
    return render(request, "research/upload.html", {"form": form, "task": task})


@admins_only
def import_progress(request: HttpRequest, job_id: int) -> HttpResponse:
    storing = get_object_or_404(Job, pk=job_id, kind=Job.Kind.IMPORT)
    detecting = progress_of(Job.objects.filter(group=storing.result.get("detection") or "none"))
    context = {
        "storing": storing,
        "detecting": detecting,
        "active": storing.is_active or bool(detecting and detecting.is_active),
        "existing": visible_tasks().filter(slug=storing.arguments["options"]["slug"]).first(),
    }
    return render(request, "research/import_progress.html", context)


@admins_only
def download(request: HttpRequest, slug: str, format: str) -> StreamingHttpResponse:
    task = get_object_or_404(visible_tasks(), slug=slug)
    if format not in formats.WRITERS:
        raise Http404
    return StreamingHttpResponse(
        _streamed(export(task, format, Notices())),
        content_type="text/plain; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"{task.slug}.{format}")},
    )


async def _streamed(pieces: Iterator[str]) -> AsyncIterator[str]:
    """Under ASGI, Django would hold the whole of a plain iterator in memory."""
    take = sync_to_async(lambda: "".join(islice(pieces, 500)))
    while chunk := await take():
        yield chunk
