from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from benchmarks.harness.processes import eventually
from corpora import jobs
from corpora.models import Job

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
    monkeypatch.setattr(jobs, "HEARTBEAT_SECONDS", 0.05)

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
