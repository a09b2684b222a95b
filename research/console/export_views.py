"""Exports and snapshots. A worker writes the file first, so the page can say what it could not hold."""

import asyncio
from collections.abc import AsyncIterator
from io import BytesIO
from pathlib import Path
from typing import Any

from django import forms
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from corpora import kinds
from corpora.crowd import suspects
from corpora.models import Detector, Job, Task
from corpora.results import exports, snapshots
from corpora.voters import sharing
from research.console.access import console_page, jobs_of, task_page
from spans import InputError
from spans.formats.splitting import Split


class PublishForm(forms.Form):
    format = forms.ChoiceField()
    layer = forms.ChoiceField(
        label="In a format with one layer",
        choices=[("", "Silver, if there is any"), ("gold", "Gold")],
        required=False,
    )
    label = forms.CharField(
        label="Label for spans without one",
        required=False,
        max_length=100,
        help_text="Some tools, such as doccano, want a label on every span.",
    )
    threshold = forms.FloatField(
        label="Least probability",
        min_value=0,
        max_value=1,
        required=False,
        widget=forms.NumberInput(attrs={"step": "any", "placeholder": "0"}),
        help_text="Silver spans below it are left out. Higher gives fewer spans, and surer ones.",
    )
    only_judged = forms.BooleanField(
        label="Only what has been judged",
        required=False,
        help_text="Choose this for training, or a model learns that unjudged text has nothing in it.",
    )
    split = forms.CharField(
        label="Split into train, dev and test",
        required=False,
        max_length=40,
        widget=forms.TextInput(attrs={"placeholder": "No split"}),
        help_text="Their shares of the documents, such as 80,10,10. The parts come in one zip.",
    )
    seed = forms.IntegerField(
        label="Seed of the split",
        required=False,
        min_value=0,
        max_value=2**31,
        widget=forms.NumberInput(attrs={"placeholder": "0"}),
        help_text="The same seed and documents give the same split.",
    )
    licence = forms.CharField(
        required=False,
        max_length=500,
        help_text="For a snapshot’s datasheet, such as: CC BY 4.0; texts by their authors.",
    )

    def __init__(self, data: Any, task: Task, licence: str) -> None:
        super().__init__(data, initial={"licence": licence})
        titles = [(name, format.title) for name, format in kinds.of(task).formats.items()]
        self.fields["format"] = forms.ChoiceField(choices=titles)
        kinds.of(task).adapt_form("publish", self)

    def clean_split(self) -> str | None:
        if not (shares := self.cleaned_data["split"]):
            return None
        try:
            Split.parse(shares)
        except InputError as error:
            raise forms.ValidationError("%(cause)s.", params={"cause": error}) from None
        return str(shares)

    def choices(self) -> exports.Choices:
        given = {name: value for name, value in self.cleaned_data.items() if value and name != "licence"}
        return exports.Choices(**given)

    def clean_licence(self) -> str:
        if "snapshot" in self.data and not self.cleaned_data["licence"]:
            raise forms.ValidationError(
                "A snapshot needs a licence. Check what the texts’ own licence allows."
            )
        return str(self.cleaned_data["licence"])


@task_page(anyone_posts=True)
def publish(request: HttpRequest, task: Task) -> HttpResponse:
    published = list(task.snapshots.order_by("-pk")[:20])
    form = PublishForm(request.POST or None, task, published[0].datasheet["licence"] if published else "")
    if form.is_valid():
        choices = form.choices()
        if "snapshot" in request.POST:
            job = snapshots.queue(task, choices, form.cleaned_data["licence"], request.user.pk)
        else:
            job = exports.queue(task, choices, request.user.pk, refresh=True)
        return redirect("export", task.slug, job.pk)
    context = {"task": task, "form": form, "snapshots": published, "suspect": suspects.of(task).count()}
    if kinds.of(task).items_are_sentences:
        context["cards"] = [kind.next_step_card for kind in kinds.registered.values() if kind.next_step_card]
    return render(request, "research/publish.html", context)


@task_page()
def page(request: HttpRequest, task: Task, job_id: int) -> HttpResponse:
    writers = (exports.EXPORT, snapshots.SNAPSHOT, sharing.PREDICTIONS)
    job = get_object_or_404(task.jobs, pk=job_id, kind__in=[each.name for each in writers])
    format = job.arguments.get("choices", {}).get("format")
    context: dict[str, Any] = {"task": task, "job": job, "format": kinds.of(task).formats.get(format)}
    context |= {"snapshot": task.snapshots.filter(job=job).first(), "is_kept": exports.file_of(job).exists()}
    return render(request, "research/export.html", context)


@console_page
@require_safe
def download(request: HttpRequest, slug: str, job_id: int) -> StreamingHttpResponse:
    """A snapshot keeps its address when its task is deleted and gives up its slug."""
    is_named = Q(task__slug=slug) | Q(task__corpus__name=slug)
    return file_of(get_object_or_404(jobs_of(request.user).filter(is_named), pk=job_id))


def file_of(job: Job) -> StreamingHttpResponse:
    path, name = exports.file_of(job), job.result.get("name", "")
    if snapshot := getattr(job, "snapshot", None):
        path, name = snapshots.file_of(snapshot), f"{snapshot.task.corpus.name}-snapshot-{snapshot.pk}.zip"
    if not name or not path.exists():
        raise Http404
    headers = {
        "Content-Disposition": content_disposition_header(True, name),
        "Content-Length": path.stat().st_size,
    }
    return StreamingHttpResponse(_streamed(path), content_type="application/octet-stream", headers=headers)


def detector_archive(row: Detector) -> HttpResponse:
    sharing.write_archive(row, archive := BytesIO())
    headers = {"Content-Disposition": content_disposition_header(True, f"{row.task.slug}-{row.name}.zip")}
    return HttpResponse(archive.getvalue(), content_type="application/zip", headers=headers)


async def _streamed(path: Path) -> AsyncIterator[bytes]:
    """Under ASGI, Django would hold the whole of a plain iterator in memory."""
    with path.open("rb") as file:
        while piece := await asyncio.to_thread(file.read, 1 << 18):
            yield piece
