from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from benchmarks.harness.processes import eventually
from corpora import jobs, tasks
from corpora.importing import TaskOptions, uploads
from corpora.models import Job
from tests.support.corpus import record, store

pytestmark = pytest.mark.django_db(transaction=True)


def give_up_on_running_jobs():
    jobs.requeue_stalled(timezone.now() + timedelta(minutes=1))


def test_a_job_that_loses_the_database_is_queued_again_and_has_not_failed():
    def cut_off(job, progress):
        raise OperationalError("server closed the connection unexpectedly")

    Job.objects.create(kind="aggregate")
    jobs.drain(Job.objects.all(), cut_off)
    give_up_on_running_jobs()
    jobs.drain(Job.objects.all(), lambda job, progress: {"by": "second"})
    assert list(Job.objects.values_list("state", "result")) == [("done", {"by": "second"})]


def test_a_worker_that_was_given_up_on_stops_at_its_next_step(monkeypatch):
    monkeypatch.setattr(jobs.running, "HEARTBEAT_SECONDS", 0.05)

    def slow(job, progress):
        give_up_on_running_jobs()
        jobs.drain(Job.objects.all(), lambda job, progress: {"by": "second"})
        try:
            eventually(lambda: progress(1, 2), 20)
        except TimeoutError:
            pytest.fail("it went on working")

    Job.objects.create(kind="aggregate")
    jobs.drain(Job.objects.all(), slow)
    assert Job.objects.get().result == {"by": "second"}


@pytest.mark.parametrize(
    "lost_in", ["corpora.importing.attaching.apply", "corpora.importing.uploads.partial"]
)
def test_an_import_that_loses_the_database_is_stored_once_by_its_retry(monkeypatch, lost_in):
    """It is lost before the import commits, or after that but before the job is marked as done."""

    def lose_it(*arguments, **options):
        raise OperationalError("server closed the connection unexpectedly")

    uploads.store_piece(upload := "a" * 32, "a.jsonl", 0, [b'{"tokens": ["a", "fox"]}'])
    job = uploads.queue(uploads.IMPORT, upload, TaskOptions("tale", language="xx", must_be_new=True), {})
    with monkeypatch.context() as patch:
        patch.setattr(lost_in, lose_it if lost_in.endswith("apply") else lambda *_, **__: lose_it)
        jobs.drain(Job.objects.filter(pk=job.pk))
    give_up_on_running_jobs()
    jobs.drain(Job.objects.all())
    job.refresh_from_db()
    assert (job.error, job.result["summary"]) == ("", "Stored 1 document and 1 sentence.")
    assert (job.task.items.count(), uploads.folder_of(upload).exists()) == (1, False)


def test_a_job_of_an_unknown_kind_fails_and_aggregates_nothing():
    task = store([record("a fox", players=["[a fox]"])])
    job = task.jobs.create(kind="from-the-future")
    tasks.run_jobs(job.kind)
    job.refresh_from_db()
    assert (job.state, "from-the-future" in job.error, task.runs.count()) == ("failed", True, 0)


def test_a_tick_does_nothing_while_another_is_running(monkeypatch):
    begun = []

    def tick_in_another_thread():
        tasks.tick()
        connection.close()

    def first_step(now):
        begun.append(now)
        if len(begun) == 1:
            with ThreadPoolExecutor() as pool:
                pool.submit(tick_in_another_thread).result()

    monkeypatch.setattr(tasks.runs, "queue_due", first_step)
    tasks.tick()
    assert len(begun) == 1
    tasks.tick()
    assert len(begun) == 2
