"""The Celery tasks. Celery is never in the path of a move."""

from typing import Any

from celery import shared_task
from django.utils import timezone

from corpora import (
    assignments,
    detection,
    exports,
    importing,
    jobs,
    kinds,
    runs,
    snapshots,
    statistics,
    training,
    uploads,
)
from corpora.models import Job


def perform(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    if job.kind == Job.Kind.PREVIEW:
        return uploads.run_preview(job)
    if job.kind == Job.Kind.IMPORT:
        return uploads.run_import(job, progress)
    assert job.task is not None
    if job.kind in (Job.Kind.FIND, Job.Kind.RANKER) and (kind := kinds.named(job.task.kind)):
        return kind.perform(job.task, job, progress)
    if job.kind == Job.Kind.DETECT:
        return detection.detect(job.task, job, progress)
    if job.kind == Job.Kind.EXPORT:
        return exports.write_for_download(job.task, job, progress)
    if job.kind == Job.Kind.TRAIN:
        return training.train(job.task, job, progress)
    if job.kind == Job.Kind.SNAPSHOT:
        return snapshots.make(job.task, job, progress)
    if job.kind == Job.Kind.STATISTICS:
        statistics.work_out(job.task, job.arguments["report"], progress)
    else:
        runs.aggregate(job.task, progress)
    return {}


@shared_task  # type: ignore[untyped-decorator]
def run_jobs(kind: str) -> None:
    jobs.drain(Job.objects.filter(kind=kind), perform)


@shared_task  # type: ignore[untyped-decorator]
def tick() -> None:
    """What beat sets off every few seconds. Deadlines are columns, so a missed tick loses nothing."""
    now = timezone.now()
    runs.queue_due(now)
    jobs.requeue_stalled(now)
    assignments.release_expired(now)
    importing.discard_abandoned(now)
    uploads.discard_forgotten(now)
    exports.discard_old(now)
    runs.prune(now)
