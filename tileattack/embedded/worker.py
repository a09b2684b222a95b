"""A child process: a Celery worker for the queues given. It ends when its standard input does."""

import os
import sys
import threading

import django

from tileattack import workers


def main(queues: str) -> None:
    django.setup()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if "celery" in queues.split(","):
        threading.Thread(target=workers.run_beat, daemon=True).start()
    workers.run_worker(queues)


def _end_with_parent() -> None:
    """The pipe closes however the parent ends, even by `kill -9`. Jobs cut short are queued again."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
