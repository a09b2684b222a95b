"""The child process that runs a Celery worker for the given queues. It exits when its stdin closes."""

import os
import sys
import threading

from tileattack import workers
from tileattack.cli import site


def main(queues: str) -> None:
    with site.database(migrate=False):
        threading.Thread(target=_end_with_parent, daemon=True).start()
        if "celery" in queues.split(","):
            threading.Thread(target=workers.run_beat, daemon=True).start()
        workers.run_worker(queues)


def _end_with_parent() -> None:
    """Exit when the parent dies. Even `kill -9` closes the pipe. Interrupted jobs are requeued later."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
