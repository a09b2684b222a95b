"""The Celery tasks. Celery is never in the path of a move."""

from celery import shared_task
from django.utils import timezone

from corpora import importing, jobs
from corpora.crowd import assignments, suspects
from corpora.db.locks import exclusive
from corpora.importing import uploads
from corpora.models import Job
from corpora.results import exports, runs, updates
from corpora.voters import language_models


@shared_task  # type: ignore[untyped-decorator]
def run_jobs(kind: str) -> None:
    jobs.drain(Job.objects.filter(kind=kind))


@shared_task  # type: ignore[untyped-decorator]
def update_silver() -> None:
    """Beat starts this every second. If an earlier call is still at work, it does nothing."""
    updates.apply_due(wait=False)


@shared_task  # type: ignore[untyped-decorator]
def tick() -> None:
    """The periodic work, which beat starts every few seconds. A tick that finds another running does nothing.

    Deadlines are stored in the database, so a missed tick loses nothing.
    """
    with exclusive("tick", wait=False) as is_only_tick:
        if is_only_tick:
            now = timezone.now()
            suspects.queue_due(now)
            runs.queue_due(now)
            language_models.queue_due(now)
            jobs.requeue_stalled(now)
            assignments.release_expired(now)
            importing.discard_abandoned(now)
            uploads.discard_forgotten(now)
            exports.discard_old(now)
            runs.prune(now)
