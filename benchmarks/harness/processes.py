"""A child process that can be killed, started again and measured."""

import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

from spans import InputError

T = TypeVar("T")


class NotInstalled(InputError):
    pass


def eventually(check: Callable[[], T], seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition was still false after {seconds} seconds")
        time.sleep(0.1)
    return result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def cpu_seconds(pid: int) -> float:
    """The user and system CPU time of all the process's threads."""
    if sys.platform == "linux":
        return time.clock_gettime((~pid << 3) | 2)  # Its CPU clock; /proc counts only hundredths.
    return float(sum(psutil.Process(pid).cpu_times()[:2]))


class Process:
    def __init__(
        self,
        command: Sequence[object],
        log: Path,
        is_ready: Callable[[], object] = lambda: True,
        stop_signal: int = signal.SIGTERM,
        **options: Any,
    ) -> None:
        self.command, self.log = [str(word) for word in command], log
        self._is_ready, self._stop_signal, self._options = is_ready, stop_signal, options

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()

    def start(self) -> Self:
        with self.log.open("a") as log:
            self._child = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )
        return self

    def ready(self) -> Self:
        eventually(lambda: not self.is_running or self._is_ready(), 120)
        if not self.is_running:
            raise InputError(f"{' '.join(self.command)} stopped:\n{self.output[-3000:]}")
        return self

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def is_running(self) -> bool:
        return self._child.poll() is None

    @property
    def output(self) -> str:
        return self.log.read_text()

    @property
    def children(self) -> list[int]:
        return [child.pid for child in psutil.Process(self.pid).children(recursive=True)]

    def cpu_seconds_with_children(self) -> float:
        """Include children that have ended, because Postgres starts a process for each connection."""
        times = psutil.Process(self.pid).cpu_times()
        total = float(times.children_user + times.children_system)
        for pid in (self.pid, *self.children):
            with suppress(OSError, psutil.NoSuchProcess):
                total += cpu_seconds(pid)
        return total

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def stop(self, how: int | None = None, patience: float = 20) -> int:
        self._child.send_signal(how or self._stop_signal)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(patience)
        self.kill()
        return self._child.returncode
