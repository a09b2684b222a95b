"""Keep the worker running for as long as the server does."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RESTART_SECONDS = 2

logger = logging.getLogger(__name__)


@contextmanager
def supervised_worker() -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_supervise, args=[stop], daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _supervise(stop: threading.Event) -> None:
    while not stop.is_set():
        with subprocess.Popen(
            # -P: a folder called "game" or "spans" where the user stands must not shadow ours.
            [sys.executable, "-P", "-m", "tileattack.embedded.worker"],
            stdin=subprocess.PIPE,
            # Messages are JSON, so the warning about root and pickles does not apply.
            env=os.environ | {"C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore:You're running the worker"},
            start_new_session=True,  # Ctrl-C is for the server, which then stops the worker.
        ) as worker:
            while worker.poll() is None and not stop.wait(0.2):
                pass
            if stop.is_set():
                worker.kill()
                return
        logger.warning("The worker stopped with status %s; starting another", worker.returncode)
        stop.wait(_RESTART_SECONDS)
