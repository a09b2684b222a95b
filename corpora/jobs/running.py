"""Claim queued jobs and do them, with a heartbeat that shows that the worker is alive."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import Error, InterfaceError, OperationalError, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from corpora.jobs.progress import Progress, no_progress, progress_of
from corpora.jobs.queue import Work, requeue_stalled, types
from corpora.models import Job
from spans import InputError

HEARTBEAT_SECONDS = 1
_POLL_SECONDS = 0.5
_PROCESS_TURN = threading.Lock()  # Held during a job whose type is `one_per_process`.

logger = logging.getLogger(__name__)


class Postponed(Exception):
    """Raised by a job that must wait for other jobs. It goes back in the queue, and shows this message."""


class _GivenUp(Exception):
    """This worker was presumed dead, and its job was given to another."""


def perform(job: Job, progress: Progress) -> dict[str, Any] | None:
    if job.kind not in types:
        raise InputError(f'this release has no job of the kind "{job.kind}"')
    return types[job.kind].work(job, progress)


def drain(jobs: QuerySet[Job], work: Work = perform, watcher: Progress = no_progress) -> bool:
    """Try each queued job once, oldest first, sharing them with other workers. A failure goes in its row.

    Returns whether this thread got any of the jobs.
    """
    queued, last, has_worked = jobs.filter(state=Job.State.QUEUED), 0, False
    while job := queued.filter(pk__gt=last).order_by("pk").first():
        claim, last = queued.filter(pk=job.pk, attempts=job.attempts), job.pk
        turn = _PROCESS_TURN if job.kind in types and types[job.kind].one_per_process else threading.Lock()
        if not turn.acquire(blocking=False):
            queued = queued.exclude(kind=job.kind)
            continue
        try:
            if claim.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, heartbeat_at=timezone.now()):
                job.attempts, has_worked = job.attempts + 1, True
                _run(job, work, watcher)
        finally:
            turn.release()
    return has_worked


def complete(jobs: QuerySet[Job], watcher: Progress = no_progress) -> None:
    """Do these jobs in this process, and wait for any of them that a worker has taken."""
    while (state := progress_of(jobs)) and state.is_active:
        watcher(state.done, state.total)
        job = jobs.filter(state=Job.State.QUEUED).order_by("pk").first()
        if not job or not drain(
            jobs.filter(pk=job.pk), watcher=lambda done, _: watcher(state.done + done, state.total)
        ):
            time.sleep(_POLL_SECONDS)
            requeue_stalled(timezone.now())


def _run(job: Job, work: Work, watcher: Progress) -> None:
    # Once the job has been given to another worker, this worker's updates match no row.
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
    except Postponed as reason:
        ours.update(state=Job.State.QUEUED, attempts=F("attempts") - 1, result={"waiting": str(reason)})
    except InputError as error:
        ours.update(state=Job.State.FAILED, error=str(error))
    except (InterfaceError, OperationalError) as error:
        # The job is not at fault. Its heartbeat has stopped, so it will be queued again.
        logger.warning("Job %s (%s) lost the database: %s", job.pk, job.kind, error)
        connection.close()
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        ours.update(state=Job.State.FAILED, error=f"{type(error).__name__}: {error}")
    else:
        ours.update(state=Job.State.DONE, result=result or {}, done=job.total, total=job.total)
        fields = {"job": job.pk, "kind": job.kind, "ms": round(1000 * (time.monotonic() - started))}
        logger.info("job done", extra={"fields": fields})


@contextmanager
def _heartbeat(job: Job, row: QuerySet[Job], given_up: threading.Event) -> Iterator[None]:
    """Store the time and the progress from a thread, so that a long step does not look like a crash."""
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
