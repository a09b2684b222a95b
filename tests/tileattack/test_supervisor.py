"""The workers of `serve`, played by small real processes."""

import sys

import psutil
import pytest

from benchmarks.harness.processes import eventually
from corpora.models import Job
from tileattack.embedded import supervisor
from tileattack.web import health

pytestmark = pytest.mark.django_db(transaction=True)

WAIT = "import sys; sys.stdin.read()  # A stand-in for a worker"


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    for name, value in {
        "_POLL_SECONDS": 0.02,
        "_RESTART_SECONDS": 0.01,
        "_IDLE_SECONDS": 0.3,
        "failing": set(),
    }.items():
        monkeypatch.setattr(supervisor, name, value)


def running():
    children = [each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE]
    return {words[-1] for each in children if WAIT in (words := each.cmdline())}


def test_a_worker_for_files_runs_only_while_it_has_work(monkeypatch):
    monkeypatch.setattr(supervisor, "_command", lambda queues: [sys.executable, "-c", WAIT, queues])
    with supervisor.supervised_workers():
        assert eventually(running) == {"celery"}
        for _ in range(2):
            job = Job.objects.create(kind="export")
            eventually(lambda: running() == {"celery", "files"})
            job.delete()
            eventually(lambda: running() == {"celery"})
    assert running() == set()


def test_a_worker_that_keeps_dying_is_reported_and_its_jobs_say_why(monkeypatch, caplog):
    def command(queues):
        return [sys.executable, "-c", "raise SystemExit(3)" if queues == "files" else WAIT]

    monkeypatch.setattr(supervisor, "_command", command)
    Job.objects.create(kind="export")
    with supervisor.supervised_workers():
        job = eventually(Job.objects.filter(state="failed").first)
    assert ("keeps stopping as it starts, with status 3" in job.error, "not being done" in caplog.text) == (
        True,
        True,
    )
    assert health._probe() == {"database": True, "workers": False}
