"""Uploading: send the files, look at a preview, and then store them."""

import uuid

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from corpora import uploads
from corpora.models import Job
from research.access import admins_only, visible_tasks
from research.forms import UploadForm
from research.progress import progress_of
from spans import InputError
from spans.formats import limits


@admins_only
def upload(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    task = get_object_or_404(visible_tasks(), slug=slug) if slug else None
    form = UploadForm(*([request.POST, request.FILES] if request.method == "POST" else []), task=task)
    if form.is_valid():
        given = form.cleaned_data
        name = uuid.uuid4().hex if given["uploads"] else given["upload"]
        try:
            for file in given["uploads"]:
                uploads.store_piece(name, file.name, 0, file.chunks())
            return redirect("import", uploads.queue_preview(name, form.options(), form.reading()).pk)
        except InputError as error:
            form.add_error("uploads", str(error))
    return render(request, "research/upload.html", {"form": form, "task": task, "largest": limits.FILE_BYTES})


@admins_only
@require_http_methods(["PUT"])
def piece(request: HttpRequest, upload: str) -> HttpResponse:
    try:
        data = iter(lambda: request.read(1 << 16), b"")
        uploads.store_piece(upload, request.GET.get("name", ""), int(request.GET.get("offset", "0")), data)
    except ValueError as error:
        return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")
    return HttpResponse(status=204)


@admins_only
def import_page(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id, kind__in=[Job.Kind.PREVIEW, Job.Kind.IMPORT])
    if "cancel" in request.POST:
        uploads.cancel(job)
        return redirect("console")
    if "confirm" in request.POST:
        uploads.confirm(job)
        return redirect("import", job.pk)
    task = visible_tasks().filter(slug=job.arguments["options"]["slug"]).first()
    if job.kind == Job.Kind.PREVIEW:
        form = UploadForm.as_previewed(job, task)
        return render(request, "research/preview.html", {"job": job, "task": task, "form": form})
    detecting = progress_of(Job.objects.filter(group=job.result.get("detection") or "none"))
    active = job.is_active or bool(detecting and detecting.is_active)
    context = {"storing": job, "detecting": detecting, "active": active, "existing": task}
    return render(request, "research/import_progress.html", context)
