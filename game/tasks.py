"""The game's Celery task, which beat sets off every few seconds."""

import threading

from celery import shared_task

from game import settling

_busy = threading.Lock()


@shared_task  # type: ignore[untyped-decorator]
def settle() -> None:
    """A second thread would only repeat the first one's work."""
    if _busy.acquire(blocking=False):
        try:
            settling.settle_due()
        finally:
            _busy.release()
