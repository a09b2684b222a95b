"""A whole site in a folder: embedded, or as the processes of docker-compose.yml without their containers."""

import os
import secrets
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import psycopg2
import yaml

from benchmarks.harness import services
from benchmarks.harness.players import Door
from benchmarks.harness.processes import Process, free_port, listens
from spans import InputError

ROOT = Path(__file__).parents[2]
PROGRAM = (sys.executable, "-m", "tileattack")
BACKGROUND = ("worker", "files", "training", "beat")


def compose_command(service: str) -> list[str]:
    return list(yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"][service]["command"])


def clean_environment(folder: Path) -> dict[str, str]:
    """Copy this process's environment, without any variable that could point at a real site."""
    ours = ("TILEATTACK_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {"TILEATTACK_HOME": str(folder / "home")}


@dataclass
class Installation:
    folder: Path
    environment: dict[str, str]
    running: ExitStack
    services: dict[str, Process] = field(default_factory=dict)
    background: dict[str, Process] = field(default_factory=dict)
    webs: list[Process] = field(default_factory=list)
    doors: list[Door] = field(default_factory=list)

    def run(self, *arguments: object) -> str:
        command = [*PROGRAM, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise InputError(f"tileattack {arguments[0]} failed:\n{done.stderr}")
        return done.stdout

    def connect(self) -> Any:
        if url := self.environment.get("DATABASE_URL"):
            return psycopg2.connect(url)
        return sqlite3.connect(self.folder / "home/tileattack.sqlite3", timeout=60)

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """Query the database directly, so that no bug in the product can hide what is stored."""
        with closing(self.connect()) as connection, connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def start(self, webs: int = 2, *, background: bool = True) -> None:
        if self.services:
            self.run(*compose_command("prepare")[1:])
            for _ in range(webs):
                self._start_web(compose_command("web")[1:], is_production=True)
            self.background = {name: self.start_background(name) for name in BACKGROUND if background}
        else:
            self._start_web(["serve"], is_production=False)
        for process in (*self.webs, *self.background.values()):
            process.ready()

    def start_background(self, service: str) -> Process:
        name = f"{service}-{secrets.token_hex(2)}"
        pulse = self.folder / f"{name}.pulse"
        return self._start(name, compose_command(service)[1:], pulse.exists, TILEATTACK_PULSE_FILE=str(pulse))

    def _start_web(self, arguments: list[str], is_production: bool) -> None:
        door = Door(free_port(), is_production)
        # Of two --host or --port options, the later counts.
        arguments = [*arguments, "--host", "127.0.0.1", "--port", str(door.port)]
        self.webs.append(self._start(f"web-{door.port}", arguments, partial(_answers, door)))
        self.doors.append(door)

    def _start(self, name: str, arguments: list[str], is_ready: Any, **more: str) -> Process:
        log, environment = self.folder / f"{name}.log", self.environment | more
        process = Process([*PROGRAM, *arguments], log, is_ready, env=environment, cwd=self.folder)
        return self.running.enter_context(process)


@contextmanager
def installation(folder: Path, *, production: bool, **settings: str) -> Iterator[Installation]:
    """Set up a site, with Postgres and Redis running if `production`. `start` runs its own processes."""
    with ExitStack() as running:
        site = Installation(folder, clean_environment(folder) | settings, running)
        if production:
            database = running.enter_context(services.postgres(*compose_command("postgres")[1:]))
            broker = running.enter_context(services.redis(*compose_command("redis")[1:]))
            site.services = {"postgres": database.process, "redis": broker.process}
            site.environment = {
                "DATABASE_URL": database.url,
                "REDIS_URL": broker.url,
                "TILEATTACK_PRODUCTION": "1",
                "TILEATTACK_HOSTS": "127.0.0.1",
                "TILEATTACK_PROXIES": "127.0.0.1",
                "TILEATTACK_SECRET_KEY": secrets.token_hex(32),
            } | site.environment
        try:
            yield site
        finally:
            for process in site.background.values():
                process.kill()  # On SIGTERM, a worker would first finish its job.


def _answers(door: Door) -> bool:
    return listens(door.port) and door.get("/readyz").status == 200
