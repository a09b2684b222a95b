"""Run the workers beside the server. Those for files and models run only while they have work."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection
from django.db.models import QuerySet

from corpora import jobs
from corpora.models import Job

# One process per entry, so that file and model jobs can neither slow down aggregation nor crash it.
_ALWAYS, _ON_DEMAND = "celery", ("files", "detection,training")
_POLL_SECONDS, _IDLE_SECONDS = 0.25, 600
_RESTART_SECONDS, _LONGEST_PAUSE_SECONDS = 2, 60
# A worker that a job kills lives longer than this, as the job is not tried again at once.
_SHORT_LIFE_SECONDS, _MOST_SHORT_LIVES = 15, 3

logger = logging.getLogger(__name__)

failing: set[str] = set()  # The queues of the workers that keep dying.


@contextmanager
def supervised_workers() -> Iterator[None]:
    stop = threading.Event()
    threads = [
        threading.Thread(target=_supervise, args=[queues, stop], daemon=True)
        for queues in (_ALWAYS, *_ON_DEMAND)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _supervise(queues: str, stop: threading.Event) -> None:
    short_lives = 0
    while not stop.is_set():
        if not _is_needed(queues):
            stop.wait(_POLL_SECONDS)
            continue
        started = time.monotonic()
        if (status := _run(queues, stop)) is None:
            short_lives = 0
            continue
        short_lives = short_lives + 1 if time.monotonic() - started < _SHORT_LIFE_SECONDS else 0
        if short_lives < _MOST_SHORT_LIVES:
            logger.warning("A worker stopped with status %s; starting another", status)
        else:
            _report(queues, status)
        stop.wait(
            min(_RESTART_SECONDS * 2 ** max(short_lives - _MOST_SHORT_LIVES, 0), _LONGEST_PAUSE_SECONDS)
        )
    connection.close()


def _run(queues: str, stop: threading.Event) -> int | None:
    """Run one worker. Returns its exit status if it died, or `None` if it was no longer needed."""
    started = needed_at = time.monotonic()
    # A new session, so that Ctrl-C reaches only the server, which then stops the worker.
    with subprocess.Popen(_command(queues), stdin=subprocess.PIPE, start_new_session=True) as worker:
        while worker.poll() is None:
            if time.monotonic() - started > _SHORT_LIFE_SECONDS:
                failing.discard(queues)
            if _is_needed(queues):
                needed_at = time.monotonic()
            if time.monotonic() - needed_at > _IDLE_SECONDS or stop.wait(_POLL_SECONDS):
                worker.kill()
                return None
    return worker.returncode


def _command(queues: str) -> list[str]:
    # -P: a folder called "game" or "spans" in the working directory must not shadow ours.
    return [sys.executable, "-P", "-m", "tileattack.embedded.worker", queues]


def _is_needed(queues: str) -> bool:
    try:
        return queues == _ALWAYS or _jobs_of(queues).filter(state__in=Job.ACTIVE).exists()
    except Error:
        connection.close()
        return False


def _report(queues: str, status: int) -> None:
    """Fail the waiting jobs too. The console then shows the cause, and offers to try them again."""
    failing.add(queues)
    cause = f'the worker for "{queues}" keeps stopping as it starts, with status {status}'
    logger.error("Some work is not being done, as %s. Any error of its own is above.", cause)
    with suppress(Error):
        waiting = _jobs_of(queues).filter(state=Job.State.QUEUED)
        waiting.update(state=Job.State.FAILED, error=f"{cause}; see the output of tileattack serve")


def _jobs_of(queues: str) -> QuerySet[Job]:
    return Job.objects.filter(
        kind__in=[name for name, each in jobs.types.items() if each.queue in queues.split(",")]
    )
