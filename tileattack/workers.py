"""A Celery worker and beat, the same whether `serve` or a process manager runs them."""

import os
import warnings
from pathlib import Path
from typing import Any

from celery import beat, bootsteps
from django.conf import settings

from tileattack.celery import app

# Enough for the periodic work to go on beside a run, and for detection beside a training.
THREADS = 4
_PULSE_SECONDS = 5


def run_worker(queues: str, threads: int = THREADS) -> None:
    if "celery" not in queues.split(",") and hasattr(os, "nice"):
        os.nice(10)  # Players come before files, detection and training.
    # Messages are JSON, so the warning about root and pickles does not apply.
    os.environ["C_FORCE_ROOT"] = "1"
    warnings.filterwarnings("ignore", "You're running the worker")
    app.steps["consumer"].add(Pulse)
    options = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--prefetch-multiplier=0"]
    app.worker_main(
        ["--quiet", "worker", "--pool=threads", f"--concurrency={threads}", "-Q", queues, *options]
    )


def run_beat() -> None:
    """It keeps no state, and what it sets off is safe to repeat, so it may die or be doubled."""
    beat.Service(app, max_interval=1, scheduler_cls=Scheduler).start()


class Pulse(bootsteps.StartStopStep):  # type: ignore[misc]
    """Shows life for as long as the worker is connected to its broker."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    _timer: Any = None

    def start(self, consumer: Any) -> None:
        _show_life()
        self._timer = consumer.timer.call_repeatedly(_PULSE_SECONDS, _show_life)

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()


class Scheduler(beat.Scheduler):  # type: ignore[misc]
    def tick(self, *arguments: Any, **options: Any) -> Any:
        _show_life()
        return super().tick(*arguments, **options)


def _show_life() -> None:
    if settings.PULSE_FILE:
        Path(settings.PULSE_FILE).touch()
