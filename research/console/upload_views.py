"""Uploading: send the files, look at a preview, and then store them."""

import uuid
from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from corpora.crowd.access import tasks_of
from corpora.importing import TaskOptions, uploads
from corpora.jobs.progress import progress_of
from corpora.models import Job, Task
from research.console.access import console_page, jobs_of, only_for, task_page
from research.console.mapping_form import MappingForm
from research.console.upload_forms import ROLE_NAMES, SetUpForm, UploadForm
from spans import InputError
from spans.formats import limits


@only_for(lambda user: user.is_staff)
def new_task(request: HttpRequest) -> HttpResponse:
    return _upload(request, None)


@task_page(owners_only=True)
def add_files(request: HttpRequest, task: Task) -> HttpResponse:
    return _upload(request, task)


def _upload(request: HttpRequest, task: Task | None) -> HttpResponse:
    form = UploadForm(
        *([request.POST, request.FILES] if request.method == "POST" else []), task=task, user=request.user
    )
    if form.is_valid():
        given = form.cleaned_data
        has_files = given["uploads"] or given["upload"]
        name = given["upload"] if given["upload"] and not given["uploads"] else uuid.uuid4().hex
        try:
            for file in given["uploads"]:
                uploads.store_piece(name, file.name, 0, file.chunks())
            copy_of = None if has_files else given["copy_of"]
            return redirect(
                "import", uploads.queue(uploads.PREVIEW, name, form.options(), form.reading(), copy_of).pk
            )
        except InputError as error:
            form.add_error("uploads", str(error))
    return render(request, "research/upload.html", {"form": form, "task": task, "largest": limits.FILE_BYTES})


@console_page
@require_http_methods(["PUT"])
def piece(request: HttpRequest, upload: str) -> HttpResponse:
    try:
        data = iter(lambda: request.read(1 << 16), b"")
        uploads.store_piece(upload, request.GET.get("name", ""), int(request.GET.get("offset", "0")), data)
    except ValueError as error:
        return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")
    return HttpResponse(status=204)


@console_page
def import_page(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(
        jobs_of(request.user), pk=job_id, kind__in=[uploads.PREVIEW.name, uploads.IMPORT.name]
    )
    if "cancel" in request.POST:
        uploads.cancel(job)
        return redirect("console")
    task = tasks_of(request.user).filter(slug=job.arguments["options"]["slug"]).first()
    if job.kind == uploads.PREVIEW.name:
        return _preview(request, job, None if job.arguments["options"]["must_be_new"] else task)
    detecting = progress_of(Job.objects.filter(group=job.result.get("detection") or "none"))
    active = job.is_active or bool(detecting and detecting.is_active)
    context = {"storing": job, "detecting": detecting, "active": active, "existing": task}
    return render(request, "research/import_progress.html", context)


def _preview(request: HttpRequest, job: Job, task: Task | None) -> HttpResponse:
    """Both steps' fields are in one form, so neither button loses what was typed."""
    previewed = TaskOptions(**job.arguments["options"])
    if task is None and not previewed.must_be_new:
        raise Http404  # It has been deleted, or the user has left its team.
    if job.is_active:
        if request.method == "POST":
            return redirect("import", job.pk)
        return render(request, "research/preview.html", {"job": job})
    form = UploadForm.after_preview(request.POST, job, task, request.user)
    options = form.options() if form.is_valid() else previewed
    set_up = SetUpForm(request.POST or None, job, options)
    mapping = MappingForm(request.POST, job)
    chosen = {"fields": mapping.chosen()}
    if form.is_valid() and "again" in request.POST:
        typed = set_up.typed()
        options = replace(options, role=typed.get("role") if typed.get("role") in ROLE_NAMES else None)
        uploads.resubmit(job, uploads.PREVIEW, options, form.reading() | chosen, typed)
    elif form.is_valid() and "confirm" in request.POST and set_up.is_valid():
        uploads.resubmit(job, uploads.IMPORT, set_up.options(), form.reading() | chosen, {})
    else:
        effect = job.result.get("effect")
        has_effect = not effect or effect["new"] or effect["sentences"] or effect["conflicts"]
        context = {"job": job, "task": task, "form": form, "set_up": set_up, "effect": effect}
        context |= {"mapping": mapping, "may_import": not job.error and has_effect}
        return render(request, "research/preview.html", context)
    return redirect("import", job.pk)
