"""Keep the workers running for as long as the server does."""

import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RESTART_SECONDS = 2
# One process per entry, so that file and model jobs can neither slow down aggregation nor crash it.
_WORKER_QUEUES = ("celery", "files", "detection,training")

logger = logging.getLogger(__name__)


@contextmanager
def supervised_workers() -> Iterator[None]:
    stop = threading.Event()
    threads = [
        threading.Thread(target=_supervise, args=[queues, stop], daemon=True) for queues in _WORKER_QUEUES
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
    while not stop.is_set():
        with subprocess.Popen(
            # -P: a folder called "game" or "spans" in the working directory must not shadow ours.
            [sys.executable, "-P", "-m", "tileattack.embedded.worker", queues],
            stdin=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C reaches only the server, which then stops the worker.
        ) as worker:
            while worker.poll() is None and not stop.wait(0.2):
                pass
            if stop.is_set():
                worker.kill()
                return
        logger.warning("A worker stopped with status %s; starting another", worker.returncode)
        stop.wait(_RESTART_SECONDS)
