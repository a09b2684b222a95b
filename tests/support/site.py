"""A real installation in a folder of its own, driven as its users would."""

import json
import re
import shutil
import subprocess

import psutil

from benchmarks.harness.processes import eventually
from benchmarks.harness.sites import PROGRAM, clean_environment
from tests.support.corpus import write_lines

# A new task in the console learns from its players, and would download an encoder.
_NO_DOWNLOAD = {"TILEATTACK_ENCODER": "/no/encoder"}


class Site:
    """`migrated` is an empty database to begin with, which saves each site two seconds."""

    def __init__(self, folder, program=PROGRAM, migrated=None, **environment):
        self._migrated = migrated
        self.folder, self.program, self.process, self.port = folder, program, None, 0
        self.environment = clean_environment(folder) | _NO_DOWNLOAD | environment
        self._log = folder / f"serve-{id(self)}.log"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()

    def run(self, *arguments, status=0):
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.environment,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def load(self, slug, records, *options):
        """Import lines in a language without shipped detectors, so that only the lines' own play."""
        self._take_migrated()
        self.run(
            "import",
            write_lines(self.folder / f"{slug}.jsonl", records),
            "--task",
            slug,
            "--lang",
            "xx",
            *options,
        )
        return slug

    def export(self, slug, *options):
        return [json.loads(line) for line in self.run("export", "--task", slug, *options).stdout.splitlines()]

    def start(self):
        """A restart takes the same port."""
        self._take_migrated()
        with self._log.open("w") as log:
            command = [*self.program, "serve", "--port", str(self.port)]
            self.process = subprocess.Popen(
                command, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        eventually(lambda: re.search("dmin: .*\n", self.output) or self.process.poll() is not None)
        assert self.process.poll() is None, self.output
        self.url, self.port = re.search(r"(http://127.0.0.1:(\d+))/play/", self.output).groups()
        return self

    def _take_migrated(self):
        if self._migrated and not (database := self.folder / "home" / self._migrated.name).exists():
            database.parent.mkdir(exist_ok=True)
            shutil.copy(self._migrated, database)

    @property
    def output(self):
        return self._log.read_text()

    @property
    def admin_link(self):
        return re.search(r"First admin: +(\S+)", self.output)[1]

    @property
    def workers(self):
        return psutil.Process(self.process.pid).children()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            assert self.process.wait(20) == 0, self.output
            assert "Traceback" not in self.output, self.output
