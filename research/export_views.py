"""Downloads. A worker writes the file first, so the admin sees what the format could not hold."""

from collections.abc import AsyncIterator
from pathlib import Path

from asgiref.sync import sync_to_async
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from corpora import exports, jobs
from corpora.models import Job
from research.access import admins_only, visible_tasks
from spans import formats


@admins_only
@require_POST
def start(request: HttpRequest, slug: str) -> HttpResponse:
    task = get_object_or_404(visible_tasks(), slug=slug)
    format, layer = request.POST.get("format"), request.POST.get("layer") or None
    if format not in formats.WRITABLE or layer not in (None, *formats.LAYERS):
        raise Http404
    return redirect("export", jobs.enqueue(Job.Kind.EXPORT, task, format=format, layer=layer).pk)


@admins_only
def page(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id, kind=Job.Kind.EXPORT)
    context = {
        "job": job,
        "format": formats.WRITABLE[job.arguments["format"]],
        "is_kept": exports.file_of(job).exists(),
    }
    return render(request, "research/export.html", context)


@admins_only
def download(request: HttpRequest, job_id: int) -> StreamingHttpResponse:
    job = get_object_or_404(Job, pk=job_id, kind=Job.Kind.EXPORT, state=Job.State.DONE)
    file = exports.file_of(job)
    if not file.exists():
        raise Http404
    disposition = content_disposition_header(True, job.result["name"])
    headers = {"Content-Disposition": disposition, "Content-Length": file.stat().st_size}
    return StreamingHttpResponse(_streamed(file), content_type="application/octet-stream", headers=headers)


async def _streamed(path: Path) -> AsyncIterator[bytes]:
    """Under ASGI, Django would hold the whole of a plain iterator in memory."""
    with path.open("rb") as file:
        while piece := await sync_to_async(file.read)(1 << 18):
            yield piece
