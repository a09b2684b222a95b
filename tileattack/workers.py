"""Start a Celery worker or Celery beat. Both `serve` and the production commands use these functions."""

import ctypes
import os
import platform
import warnings
from pathlib import Path
from typing import Any

from celery import beat, bootsteps
from django.conf import settings

from tileattack.celery import app

# Enough for updates and settling to continue during a run and its shard, and detection during training.
THREADS = 4
_PULSE_SECONDS = 5
_M_ARENA_MAX = -8  # From glibc's malloc.h.


def run_worker(queues: str, threads: int = THREADS) -> None:
    if "celery" in queues.split(","):
        _share_one_heap()
    elif hasattr(os, "nice"):
        os.nice(10)  # File, detection and training jobs must not slow down players.
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every view, which takes 35 MB.
    # Messages are JSON, so the warning about root and pickles does not apply.
    os.environ["C_FORCE_ROOT"] = "1"
    warnings.filterwarnings("ignore", "You're running the worker")
    app.steps["consumer"].add(Pulse)
    options = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--prefetch-multiplier=0"]
    app.worker_main(
        ["--quiet", "worker", "--pool=threads", f"--concurrency={threads}", "-Q", queues, *options]
    )


def run_beat() -> None:
    """Run the scheduler. It is stateless and its jobs are idempotent, so it may be killed or run twice."""
    beat.Service(app, max_interval=1, scheduler_cls=Scheduler).start()


class Pulse(bootsteps.StartStopStep):  # type: ignore[misc]
    """Touches the health check's pulse file for as long as the worker is connected to its broker."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    _timer: Any = None

    def start(self, consumer: Any) -> None:
        _touch_pulse_file()
        self._timer = consumer.timer.call_repeatedly(_PULSE_SECONDS, _touch_pulse_file)

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()


class Scheduler(beat.Scheduler):  # type: ignore[misc]
    def tick(self, *arguments: Any, **options: Any) -> Any:
        _touch_pulse_file()
        return super().tick(*arguments, **options)


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, which would keep the memory of its largest run."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _touch_pulse_file() -> None:
    if settings.PULSE_FILE:
        Path(settings.PULSE_FILE).touch()
