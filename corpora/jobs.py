"""Job rows: queued, claimed by one worker, kept alive by a heartbeat, and queued again if it stops.

The work must be safe to repeat.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, TypeAlias

from celery import current_app
from django.db import DatabaseError, connection, transaction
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

logger = logging.getLogger(__name__)


def no_progress(done: int, total: int) -> None:
    """For callers that do not watch."""


def enqueue(kind: str, task: Task | None = None, **arguments: Any) -> Job:
    job = Job.objects.create(kind=kind, task=task, arguments=arguments)
    wake_worker(job.pk)
    return job


def wake_worker(job_id: int) -> None:
    def send() -> None:
        current_app.send_task("corpora.tasks.run_job", [job_id], retry=False)

    # If the broker is down the row still stands, and `requeue_stalled` sends the message later.
    transaction.on_commit(send, robust=True)


def run(job_id: int, work: Work, watcher: Progress = no_progress) -> None:
    """Do the job, unless another worker has claimed it. A failure is written to its row."""
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    if not queued.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, heartbeat_at=timezone.now()):
        return
    job = Job.objects.get(pk=job_id)
    # Once the job has been given to another worker, this one's reports match no row.
    ours = Job.objects.filter(pk=job_id, state=Job.State.RUNNING, attempts=job.attempts)

    def progress(done: int, total: int) -> None:
        job.done, job.total = done, total
        watcher(done, total)

    try:
        with _heartbeat(job, ours):
            result = work(job, progress)
    except InputError as error:
        ours.update(state=Job.State.FAILED, error=str(error))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        ours.update(state=Job.State.FAILED, error=f"{type(error).__name__}: {error}")
    else:
        ours.update(state=Job.State.DONE, result=result, done=job.total, total=job.total)


def requeue_stalled(now: datetime) -> None:
    """Recover from a dead worker or a lost message."""
    stalled = Job.objects.filter(state__in=ACTIVE, heartbeat_at__lt=now - STALLED_AFTER)
    for pk, attempts in list(stalled.values_list("pk", "attempts")):
        if attempts >= MAX_ATTEMPTS:
            error = f"the worker stopped {attempts} times during this job; it may have run out of memory"
            stalled.filter(pk=pk).update(state=Job.State.FAILED, error=error)
        elif stalled.filter(pk=pk).update(state=Job.State.QUEUED, heartbeat_at=now):
            wake_worker(pk)


@contextmanager
def _heartbeat(job: Job, row: QuerySet[Job]) -> Iterator[None]:
    """Report life and progress from a thread, so that one long step does not look like a death."""
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            try:
                row.update(heartbeat_at=timezone.now(), done=job.done, total=job.total)
            except DatabaseError:
                connection.close()
        connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
