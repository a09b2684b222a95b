from datetime import timedelta

import pytest
from django.utils import timezone

from corpora import jobs
from corpora.items.loading import load_items
from corpora.jobs.queue import MAX_ATTEMPTS
from corpora.models import Detection, Job, Judgement, Run, Sentence, Silver, Task
from corpora.results import runs
from corpora.voters import detection, training
from spans import InputError, language
from spans.formats.jsonl import to_record
from tests.support import corpus
from tests.support.corpus import record, store, toy_sentences
from tests.support.crowd import judged
from tests.support.table import Clock, play_alone

pytestmark = pytest.mark.django_db(transaction=True)


def later(**span):
    return timezone.now() + timedelta(**span)


def work():
    corpus.work()
    assert list(Job.objects.exclude(error="").values_list("error", flat=True)) == []


class TestRuns:
    def test_a_task_is_aggregated_only_when_its_votes_change(self):
        task = store([record("a fox ran", players=["[a fox] ran"]), record("it hid")])
        for _ in range(2):
            runs.queue_due(later(hours=1))
            work()
        first = Run.objects.get()
        assert list(runs.judgements_read(first.pk)) == [Judgement.objects.get().pk]
        assert [bool(each.sentence.spans) for each in load_items(task, run_id=first.pk)] == [True, False]

        play_alone(task, Clock(), "[a fox] ran")
        runs.queue_due(later(seconds=20))
        work()
        runs.prune(later(seconds=1))
        assert (Run.objects.get().published_by, Silver.objects.get().judged) == (task, 2)

    def test_a_half_written_run_is_never_published(self):
        task = store([record("a fox", players=["[a fox]"])])
        published = runs.aggregate(task)
        with pytest.raises(ZeroDivisionError):
            runs.aggregate(task, lambda done, total: 1 / 0)
        assert Task.objects.get().published_run == published
        runs.prune(later(hours=2))
        assert Run.objects.get() == published

    def test_an_export_keeps_its_run(self):
        task = store([record("a fox", players=["[a fox]"])])
        runs.aggregate(task)
        pinned = runs.pin_published(task, timezone.now())
        runs.aggregate(task)
        runs.prune(later(minutes=5))
        assert Silver.objects.filter(run=pinned).exists()

    def test_a_slow_run_does_not_replace_one_that_read_more(self):
        task, newer = store([record("a fox", players=["[a fox]"])]), []

        def meanwhile(done, total):
            play_alone(Task.objects.get(), Clock())
            newer.append(runs.aggregate(Task.objects.get()))

        runs.aggregate(task, meanwhile)
        assert [Task.objects.get().published_run] == newer


class TestJobs:
    def test_a_failure_is_recorded_and_blocks_no_other_job(self):
        def perform(job, progress):
            if job.arguments["bad"]:
                raise InputError("no good")
            return {"ok": True}

        for bad in (True, False):
            runs.AGGREGATE.enqueue(None, bad=bad)
        jobs.drain(Job.objects.all(), perform)
        assert list(Job.objects.order_by("pk").values_list("state", "error")) == [
            ("failed", "no good"),
            ("done", ""),
        ]

    def test_a_job_whose_worker_dies_is_queued_again_but_not_for_ever(self):
        def die(job, progress):
            raise SystemExit

        job, states = runs.AGGREGATE.enqueue(None), []
        for _ in range(MAX_ATTEMPTS):
            with pytest.raises(SystemExit):
                jobs.drain(Job.objects.all(), die)
            jobs.requeue_stalled(timezone.now())
            assert Job.objects.get().state == "running"
            jobs.requeue_stalled(later(minutes=1))
            job.refresh_from_db()
            states.append(job.state)
        assert states == ["queued", "queued", "failed"]

    def test_a_worker_that_was_given_up_on_cannot_report(self):
        def slow(job, progress):
            jobs.requeue_stalled(later(minutes=1))
            jobs.drain(Job.objects.all(), lambda job, progress: {"by": "second"})
            return {"by": "first"}

        runs.AGGREGATE.enqueue(None)
        jobs.drain(Job.objects.all(), slow)
        assert Job.objects.get().result == {"by": "second"}


class TestDetection:
    def test_it_fans_out_and_resumes(self, english_model, monkeypatch):
        monkeypatch.setattr(detection, "ITEMS_A_JOB", 4)
        monkeypatch.setattr(detection, "_ITEMS_A_COMMIT", 2)
        store([to_record(sentence) for sentence in toy_sentences(10)], language="en")
        assert list(Job.objects.order_by("pk").values_list("total", flat=True)) == [4, 4, 2]

        def die(done, total):
            raise SystemExit

        with pytest.raises(SystemExit):
            jobs.drain(Job.objects.all(), watcher=die)
        kept = set(Detection.objects.values_list("pk", flat=True))
        jobs.requeue_stalled(later(minutes=1))
        work()
        assert (len(kept), Detection.objects.count(), Detection.objects.filter(pk__in=kept).count()) == (
            4,
            20,
            4,
        )
        assert not Sentence.objects.filter(parse__isnull=True).exists()

    def test_it_catches_up_once_a_model_is_installed(self, english_model, monkeypatch):
        store([record("The fox ran home .")], language="en")
        with monkeypatch.context() as without:
            without.setattr(language, "installed_model", lambda code: None)
            without.setattr(detection, "load", lambda row: (_ for _ in ()).throw(InputError("no model")))
            work()
        assert "spacy download en_core_web_sm" in str(Job.objects.get().result)
        detection.catch_up()
        work()
        assert Detection.objects.count() == 2


class TestTraining:
    def test_a_better_detector_takes_over_and_never_votes_on_what_it_learned(self):
        task = store(
            [to_record(s) | {"detectors": {"old": [[0, 1]]}} for s in toy_sentences(120)], role="training"
        )
        store([to_record(s) | {"detectors": {"old": [[0, 1]]}} for s in toy_sentences(40, seed=1)])
        row = training.queue(task, "bilstm", "gold")
        with pytest.raises(InputError, match="already being trained"):
            training.queue(task, "bilstm", "gold")
        work()
        row.refresh_from_db()
        assert (row.comparison["rival"], row.comparison["against"], row.comparison["present"]) == (
            "old",
            "gold",
            0,
        )
        assert row.curve[-1] > 85 < row.comparison["new"]
        assert Task.objects.get().best_detector == "bilstm-1"
        votes = [each.sentence.role for each in load_items(task) if "bilstm-1" in each.sentence.detectors]
        assert (set(votes), len(votes) > 30) == ({"evaluation"}, True)
        assert Detection.objects.filter(detector="bilstm-1").count() == 160

    def test_one_that_is_no_better_does_not(self):
        task = store(
            [to_record(s) | {"detectors": {"old": s.gold}} for s in toy_sentences(60)], role="training"
        )
        training.queue(task, "bilstm", "gold")
        work()
        assert (Task.objects.get().best_detector, task.detectors.latest("pk").mode) == ("old", "off")

    def test_confident_silver_teaches_and_evaluation_gold_never_does(self):
        crowd = judged(toy_sentences(120), 6)
        task = store([to_record(s) | ({"gold": None} if s.number >= 25 else {}) for s in crowd])
        with pytest.raises(InputError, match="there are 0; make more under Adjudicate"):
            training.queue(task, "bilstm", "gold")
        runs.aggregate(task)
        task.refresh_from_db()
        row = training.queue(task, "bilstm", "silver")
        work()
        row.refresh_from_db()
        assert row.comparison["new"] > 80
        assert (
            sum(sentence in detection.load(row).trained_on for sentence in crowd[:25]) <= 2
        )  # Chance repeats.
