"""The API's routes. They only translate; slow work becomes a job, which the caller polls."""

from importlib.metadata import version
from typing import Any

from django.db.models import Exists, F, OuterRef
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import NinjaAPI, Query, Status
from ninja.security import HttpBearer, django_auth

from corpora.crowd.access import tasks_of
from corpora.items.loading import relabelled
from corpora.models import Item, Job, Judgement, Task
from corpora.results import exports, runs
from frontend.templatetags.names import with_api_fields
from research.api import (
    corpus_routes,
    gold_routes,
    label_routes,
    learner_routes,
    sentence_routes,
    voter_routes,
)
from research.api.access import as_page, page_of, task_or_404
from research.api.schemas import ExportIn, JobOut, JudgementOut, Page, Paging, RunOut, TaskOut
from research.console import export_views
from research.console.access import jobs_of
from research.models import Token
from spans import InputError
from spans.span import spans_from_rows


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Any:
        if user := Token.holder_of(token):
            request.user = user
        return user


# The interactive page is off, as it would load scripts from another site.
api = NinjaAPI(
    title="TileAttack", version=version("tileattack"), auth=[TokenAuth(), django_auth], docs_url=None
)
for routes in (corpus_routes, gold_routes, label_routes, learner_routes, sentence_routes, voter_routes):
    api.add_router("", routes.router)


@api.exception_handler(InputError)
def bad_input(request: HttpRequest, error: Any) -> HttpResponse:
    return api.create_response(request, {"detail": with_api_fields(str(error))}, status=400)


@api.get("/tasks", response=Page[TaskOut])
def list_tasks(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    """The tasks whose team you are on."""
    return page_of(tasks_of(request.user).select_related("corpus"), paging)


@api.get("/tasks/{slug}", response=TaskOut)
def get_task(request: HttpRequest, slug: str) -> Task:
    """A task's progress."""
    return task_or_404(request, slug)


@api.get("/tasks/{slug}/jobs", response=Page[JobOut])
def list_jobs(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """Among them are the jobs of parsing and detection that follow an import."""
    return page_of(task_or_404(request, slug).jobs.all(), paging)


@api.get("/tasks/{slug}/runs", response=Page[RunOut])
def list_runs(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """The published run, and those that an export or a snapshot keeps."""
    task = task_or_404(request, slug)
    is_published = Exists(Task.objects.filter(published_run=OuterRef("pk")))
    listed = task.runs.defer("judgement_ids", "annotators", "model")
    return page_of(listed.annotate(published=is_published), paging)


@api.post("/tasks/{slug}/runs", response={202: JobOut})
def start_run(request: HttpRequest, slug: str) -> Any:
    """Aggregate from scratch now. A task keeps its silver up to date without this."""
    return Status(
        202, runs.AGGREGATE.enqueue(task_or_404(request, slug, to_change=True), user_id=request.user.pk)
    )


@api.get("/tasks/{slug}/judgements", response=Page[JudgementOut])
def list_judgements(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """Sentence by sentence, in the order in which those were stored."""
    task = task_or_404(request, slug)
    last = (
        Judgement.objects.filter(pk=paging.after, item__task=task).values_list("item", flat=True).first() or 0
    )
    # The page is found by way of its items, or the database would sort all of the task's judgements.
    judged = task.items.filter(pk__range=(last, task.last_live_item), judged__gt=0).order_by("pk")
    judged = judged.exclude(status__in=Item.GONE)
    unseen = Judgement.objects.filter(item__in=list(judged.values_list("pk", flat=True)[: paging.limit + 2]))
    unseen = unseen.exclude(item=last, pk__lte=paging.after).order_by("item", "pk")
    rows = Judgement.objects.filter(
        pk__in=list(unseen.values_list("pk", flat=True)[: paging.limit + 1])
    ).annotate(
        doc=F("item__sentence__document__name"),
        sent=F("item__sentence__number"),
        annotator=F("player__pseudonym"),
        excluded=F("left_out"),
    )
    found = list(rows.order_by("item", "pk"))
    for judgement in found:
        judgement.spans = relabelled(task, spans_from_rows(judgement.spans))
    return as_page(found, paging)


@api.post("/tasks/{slug}/exports", response={202: JobOut})
def start_export(request: HttpRequest, slug: str, given: ExportIn) -> Any:
    """When the job is done, its file can be fetched for a day."""
    task, choices = task_or_404(request, slug), exports.Choices(**given.dict(exclude={"refresh"}))
    return Status(202, exports.queue(task, choices, request.user.pk, refresh=given.refresh))


@api.get("/jobs/{job_id}", response=JobOut)
def get_job(request: HttpRequest, job_id: int) -> Job:
    return get_object_or_404(jobs_of(request.user), pk=job_id)


@api.get("/jobs/{job_id}/file")
def get_file(request: HttpRequest, job_id: int) -> HttpResponseBase:
    """The file of a finished export or snapshot."""
    return export_views.file_of(get_job(request, job_id))
