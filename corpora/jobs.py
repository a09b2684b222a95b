"""Job rows: queued, claimed by one worker, kept alive by a heartbeat, and queued again if it stops.

The table is the queue. A Celery message only tells a worker to look at it, so a lost or doubled message does
no harm. The work itself must be safe to repeat.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, TypeAlias

from celery import current_app
from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from corpora.models import Job, Task
from spans import InputError

Progress: TypeAlias = Callable[[int, int], None]
Work: TypeAlias = Callable[[Job, Progress], dict[str, Any]]

HEARTBEAT_SECONDS = 1
STALLED_AFTER = timedelta(seconds=20)
MAX_ATTEMPTS = 3
ACTIVE = (Job.State.QUEUED, Job.State.RUNNING)
# Slow work has queues of its own, so that it never delays aggregation.
QUEUES: dict[str, str] = {
    Job.Kind.DETECT: "detection",
    Job.Kind.TRAIN: "training",
    **dict.fromkeys([Job.Kind.PREVIEW, Job.Kind.IMPORT, Job.Kind.EXPORT, Job.Kind.SNAPSHOT], "files"),
    Job.Kind.STATISTICS: "files",
    Job.Kind.FIND: "detection",
    Job.Kind.RANKER: "training",
}
_MOST_WORKERS_WOKEN = 32

logger = logging.getLogger(__name__)


class _GivenUp(Exception):
    """The job was taken for dead, and is now another worker's."""


def no_progress(done: int, total: int) -> None:
    """For callers that do not watch."""


def enqueue(kind: str, task: Task | None = None, *, user_id: int | None = None, **arguments: Any) -> Job:
    job = Job.objects.create(kind=kind, task=task, user_id=user_id, arguments=arguments)
    wake_workers(kind)
    return job


def wake_workers(kind: str, count: int = 1) -> None:
    def send() -> None:
        for _ in range(min(count, _MOST_WORKERS_WOKEN)):
            options = {"queue": QUEUES.get(kind, "celery"), "expires": 60, "retry": False}
            current_app.send_task("corpora.tasks.run_jobs", [str(kind)], **options)

    # If the broker is down the rows still stand, and `requeue_stalled` tries again.
    transaction.on_commit(send, robust=True)


def drain(jobs: QuerySet[Job], work: Work, watcher: Progress = no_progress) -> None:
    """Do these jobs, oldest first, sharing them with any other worker. A failure is written to its row."""
    queued = jobs.filter(state=Job.State.QUEUED)
    while job := queued.order_by("pk").first():
        claim = queued.filter(pk=job.pk, attempts=job.attempts)
        if claim.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, heartbeat_at=timezone.now()):
            job.attempts += 1
            _run(job, work, watcher)


def retry(failed: QuerySet[Job]) -> None:
    failed = failed.filter(state=Job.State.FAILED)
    kinds = set(failed.values_list("kind", flat=True))
    failed.update(state=Job.State.QUEUED, error="", stalls=0, heartbeat_at=timezone.now())
    for kind in kinds:
        wake_workers(kind)


def requeue_stalled(now: datetime) -> None:
    """Recover from a dead worker or a lost message."""
    stalled = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - STALLED_AFTER)
    if stalled.exists():
        error = (
            f"the worker stopped {MAX_ATTEMPTS} times in this job, perhaps for want of memory or a database"
        )
        stalled.filter(stalls__gte=MAX_ATTEMPTS - 1).update(state=Job.State.FAILED, error=error)
        stalled.update(state=Job.State.QUEUED, stalls=F("stalls") + 1)
    for kind in set(Job.objects.filter(state=Job.State.QUEUED).values_list("kind", flat=True).distinct()):
        wake_workers(kind)


def _run(job: Job, work: Work, watcher: Progress) -> None:
    # Once the job has been given to another worker, this one's reports match no row.
    ours = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)

    given_up, started = threading.Event(), time.monotonic()

    def progress(done: int, total: int) -> None:
        if given_up.is_set():
            raise _GivenUp
        job.done, job.total = done, total
        watcher(done, total)

    try:
        with _heartbeat(job, ours, given_up):
            result = work(job, progress)
    except _GivenUp:
        logger.warning("Job %s (%s) was left to another worker", job.pk, job.kind)
    except InputError as error:
        ours.update(state=Job.State.FAILED, error=str(error))
    except (InterfaceError, OperationalError) as error:
        # No fault of the job's. Its heartbeat has stopped, so it will be queued again.
        logger.warning("Job %s (%s) lost the database: %s", job.pk, job.kind, error)
        connection.close()
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        ours.update(state=Job.State.FAILED, error=f"{type(error).__name__}: {error}")
    else:
        ours.update(state=Job.State.DONE, result=result, done=job.total, total=job.total)
        fields = {"job": job.pk, "kind": job.kind, "ms": round(1000 * (time.monotonic() - started))}
        logger.info("job done", extra={"fields": fields})


@contextmanager
def _heartbeat(job: Job, row: QuerySet[Job], given_up: threading.Event) -> Iterator[None]:
    """Report life and progress from a thread, so that one long step does not look like a death."""
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            try:
                if not row.update(heartbeat_at=timezone.now(), done=job.done, total=job.total):
                    given_up.set()
            except Error:
                connection.close()
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
