"""Postgres and Redis from the installed programs, on loopback ports of their own."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psycopg2

from benchmarks.harness.processes import NotInstalled, Process, free_port, listens


class Service(NamedTuple):
    url: str
    process: Process


@contextmanager
def postgres(*arguments: str) -> Iterator[Service]:
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        raise NotInstalled("Postgres is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    port = free_port()
    url = f"postgres://tileattack@127.0.0.1:{port}/postgres"
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        options: dict[str, Any] = {"user": user, "cwd": folder}
        make = [initdb, "-D", "data", "-U", "tileattack", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run(make, check=True, capture_output=True, **options)
        command = [
            Path(initdb).with_name("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-k",
            folder,
        ]
        log = Path(folder, "log")
        with Process(
            [*command, *arguments], log, lambda: _accepts(url), signal.SIGQUIT, **options
        ) as process:
            yield Service(url, process.ready())


@contextmanager
def redis(*arguments: str) -> Iterator[Service]:
    if not shutil.which("redis-server"):
        raise NotInstalled("Redis is not installed")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, *arguments]
    with (
        tempfile.TemporaryDirectory() as folder,
        Process(command, Path(folder, "log"), lambda: listens(port), cwd=folder) as process,
    ):
        yield Service(f"redis://127.0.0.1:{port}/0", process.ready())


def _accepts(url: str) -> bool:
    try:
        psycopg2.connect(url).close()
    except psycopg2.OperationalError:
        return False
    return True
