"""A child process: a Celery worker for the queues given. It ends when its standard input does."""

import os
import sys
import threading

import django
from celery.beat import Service

from tileattack.celery import app

# Enough for the periodic work to go on beside a run, and for detection beside a training.
THREADS = 4


def main(queues: str) -> None:
    django.setup()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if "celery" in queues.split(","):
        beat = Service(app, max_interval=1, scheduler_cls="celery.beat:Scheduler")
        threading.Thread(target=beat.start, daemon=True).start()
    elif hasattr(os, "nice"):
        os.nice(10)  # Players come before files, detection and training.
    options = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--prefetch-multiplier=0"]
    app.worker_main(
        ["--quiet", "worker", "--pool=threads", f"--concurrency={THREADS}", "-Q", queues, *options]
    )


def _end_with_parent() -> None:
    """The pipe closes however the parent ends, even by `kill -9`. Jobs cut short are queued again."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
