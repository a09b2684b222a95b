"""The admin's pages: tasks, uploads and downloads."""

from collections.abc import AsyncIterator, Callable, Iterator
from functools import wraps
from itertools import islice
from typing import Any

from asgiref.sync import sync_to_async
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Least
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache

from corpora import jobs, uploads
from corpora.models import Job, Task
from research.exports import export
from research.forms import UploadForm
from spans import formats
from spans.errors import Notices

View = Callable[..., HttpResponseBase]


def admins_only(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not request.user.is_staff:
            raise PermissionDenied
        return view(request, **arguments)

    return never_cache(login_required(guarded))


@admins_only
def console(request: HttpRequest) -> HttpResponse:
    live = Q(items__live=True)
    tasks = _tasks().select_related("corpus", "published_run").defer("published_run__judgement_ids")
    counted = tasks.order_by("-pk").annotate(
        sentences=Count("items", filter=live),
        judgements=Sum("items__judged", filter=live, default=0),
        collected=Sum(Least("items__judged", "judgements_wanted"), filter=live, default=0),
        wanted=F("sentences") * F("judgements_wanted"),
    )
    troubled = Job.objects.filter(Q(state__in=jobs.ACTIVE) | Q(state=Job.State.FAILED), task__isnull=False)
    shown = troubled.exclude(kind=Job.Kind.AGGREGATE, state__in=jobs.ACTIVE).order_by("-pk")[:50]
    return render(request, "research/console.html", {"tasks": counted, "jobs": shown})


@admins_only
def upload(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    task = get_object_or_404(_tasks(), slug=slug) if slug else None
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
    detecting = Job.objects.filter(pk=storing.result.get("next") or 0).first()
    context = {
        "storing": storing,
        "detecting": detecting,
        "active": storing.is_active or bool(detecting and detecting.is_active),
        "existing": _tasks().filter(slug=storing.arguments["options"]["slug"]).first(),
    }
    return render(request, "research/import_progress.html", context)


@admins_only
def download(request: HttpRequest, slug: str, format: str) -> StreamingHttpResponse:
    task = get_object_or_404(_tasks(), slug=slug)
    if format not in formats.WRITERS:
        raise Http404
    return StreamingHttpResponse(
        _streamed(export(task, format, Notices())),
        content_type="text/plain; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"{task.slug}.{format}")},
    )


def _tasks() -> QuerySet[Task]:
    return Task.objects.exclude(state=Task.State.IMPORTING)


async def _streamed(pieces: Iterator[str]) -> AsyncIterator[str]:
    """Under ASGI, Django would hold the whole of a plain iterator in memory."""
    take = sync_to_async(lambda: "".join(islice(pieces, 500)))
    while chunk := await take():
        yield chunk
