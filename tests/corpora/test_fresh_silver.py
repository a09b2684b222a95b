"""A large task is fitted on a sample and computed in shards. Between runs, updates keep its silver fresh."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from itertools import count
from zipfile import ZipFile

import pytest
from django.db import connection, transaction
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

import aggregation
from corpora import jobs, managing
from corpora.crowd import judging, trust
from corpora.models import Change, Item, Job, Player, Run, Silver, Snapshot, Task
from corpora.results import adjudication, changes, exports, reports, runs, shards, silver, snapshots, updates
from corpora.revising import removing
from spans import InputError, Notices, Span
from spans.formats.jsonl import to_record
from spans.span import scored_to_rows
from tests.support.consistency import check_everything, check_updated_silver, let_workers_finish
from tests.support.corpus import add, lines_of, record, store, toy_sentences, work, written
from tests.support.crowd import judged
from tests.support.large import shrink_limits

pytestmark = pytest.mark.django_db(transaction=True)

JUDGED = 100
numbers = count()


@pytest.fixture
def unfitted(monkeypatch):
    """The last sentence has no judgement."""
    shrink_limits(monkeypatch, sample=24, shard=20, few=40)
    lines = [*map(to_record, judged(toy_sentences(JUDGED), 2)), record("the owl slept", doc="last")]
    task = store(lines, judgements_wanted=9)
    work()
    Job.objects.all().delete()
    return task


@pytest.fixture
def task(unfitted):
    runs.aggregate(unfitted)
    Task.objects.update(aggregate_after=timezone.now())
    return Task.objects.get()


def item_at(index):
    return list(Item.objects.order_by("pk"))[index]


def judge(task, index):
    player = Player.objects.create(pseudonym=f"new-{next(numbers)}")
    with transaction.atomic():
        assert judging.submit(task, item_at(index), player, [Span(0, 2)], timezone.now())
    return player


def rows(**filters):
    found = Silver.objects.filter(**filters or {"run__published_by__isnull": False})
    return {row["item_id"]: row for row in found.values()}


def is_due(**later):
    return changes.due(timezone.now() + timedelta(**later)).exists()


def notices_of(task):
    written(task, "jsonl", notices := Notices())
    return " ".join(notices)


def from_scratch(lines):
    found = aggregation.aggregate([line for line in lines if line.get("annotations")], overlap="nested")
    return list(map(scored_to_rows, found.spans))


def silver_in(lines):
    return [line["spans"] for line in lines if "spans" in line]


def before_each_shard(monkeypatch, step):
    def work(job, progress):
        step(job)
        return shards.SHARD.work(job, progress)

    monkeypatch.setitem(jobs.types, "shard", replace(shards.SHARD, work=work))


def during_the_first_shard(monkeypatch, in_another_thread):
    """Returns a list that will hold the thread's result."""
    seen = []

    def once(job):
        if not seen:
            with ThreadPoolExecutor() as pool:
                seen.append(pool.submit(in_another_thread).result())

    before_each_shard(monkeypatch, once)
    return seen


class TestUpdates:
    @pytest.mark.parametrize(("index", "read"), [(7, 3), (-1, 1)])
    def test_a_judgement_rewrites_only_its_own_item(self, task, index, read):
        before = rows()
        judge(task, index)
        assert "out of date" in notices_of(task)
        updates.apply_due()
        changed = {pk: row["judged"] for pk, row in rows().items() if row != before.get(pk)}
        assert (changed, Run.objects.count(), is_due(), notices_of(task)) == (
            {item_at(index).pk: read},
            1,
            False,
            "",
        )
        assert check_updated_silver(task)

    def test_it_reads_no_more_of_the_task_than_its_item(self, task):
        judge(task, 0)
        updates.apply_due()
        judge(task, 1)
        with CaptureQueriesContext(connection) as queries:
            updates.apply_due()
        reads = [query["sql"] for query in queries if "corpora_judgement" in query["sql"]]
        assert reads
        assert all(f"IN ({item_at(1).pk})" in statement for statement in reads)
        assert not any('SELECT "corpora_run"."model"' in query["sql"] for query in queries)

    def test_imports_and_removals_of_a_few_items_are_updates_too(self, task):
        add([record("a b", players=["[a] b"], doc="extra")])
        updates.apply_due()
        assert len(rows()) == JUDGED + 1
        removing.remove_documents(task, ["extra"])
        updates.apply_due()
        assert (len(rows()), check_updated_silver(task), is_due()) == (JUDGED, True, False)

    def test_it_ranks_its_item_for_the_adaptive_policy(self, task):
        managing.change_settings(task, policy="adaptive")
        runs.aggregate(task)
        judge(task, -1)
        guessed = item_at(-1).priority
        updates.apply_due()
        assert 0 < item_at(-1).priority != guessed
        assert check_updated_silver(task)

    def test_a_report_from_before_it_is_out_of_date(self, task):
        judge(task, -1)
        reports.compute(task, "dashboard")
        task.reports.update(rests_until=timezone.now())
        assert reports.latest(Task.objects.get(), "dashboard", timezone.now())[1] is None
        updates.apply_due()
        assert reports.latest(Task.objects.get(), "dashboard", timezone.now())[1].is_active

    def test_a_backlog_is_worked_off_newest_first(self, task, monkeypatch):
        monkeypatch.setattr(updates, "SIZE", 2)
        for index in range(5):
            judge(task, index)
        updates.apply_due()
        assert list(task.changes.order_by("applied_at", "-pk")) == list(task.changes.order_by("-pk"))
        assert check_updated_silver(task)

    def test_one_that_fails_is_left_to_a_refit(self, task, monkeypatch, caplog):
        judge(task, 0)
        with monkeypatch.context() as patch:
            patch.setattr(silver, "predict", lambda model, items: 1 / 0)
            updates.apply_due()
        assert ("could not be updated" in caplog.text, is_due()) == (True, True)
        let_workers_finish()
        check_everything(task)


class TestRefitting:
    def test_it_waits_for_enough_changes(self, task):
        due = []
        for index in range(JUDGED // changes.ITEMS_A_CHANGE):
            judge(task, index)
            due.append(is_due())
        assert due == [False] * 4 + [True]

    def test_a_quiet_task_ends_as_a_run_from_scratch_leaves_it(self, task):
        judge(task, 0)
        updates.apply_due()
        assert (is_due(minutes=4), is_due(minutes=6)) == (False, True)
        let_workers_finish()
        check_everything(task)
        assert (is_due(days=1), Change.objects.count(), Job.objects.filter(kind="shard").count()) == (
            False,
            0,
            0,
        )

    def test_a_small_task_is_refitted_after_any_change(self, task, monkeypatch):
        monkeypatch.setattr(changes, "FEW_ITEMS", JUDGED)
        judge(task, 0)
        assert is_due()

    @pytest.mark.parametrize(
        "change",
        [
            lambda task: managing.change_settings(task, overlap="flat"),
            lambda task: trust.exclude(task, judge(task, 0)),
            lambda task: adjudication.decide(task, item_at(0), [], None, "check"),
            lambda task: add([record(f"a {n}", players=[f"[a] {n}"]) for n in range(41)]),
        ],
        ids=["a setting", "an exclusion", "a check", "a large import"],
    )
    def test_a_change_to_the_whole_fit_does_not_wait(self, task, change):
        change(task)
        updates.apply_due()
        assert (is_due(), "out of date" in notices_of(task)) == (True, True)

    @pytest.mark.parametrize("model", [None, b"another format"])
    def test_after_an_upgrade_silver_stays_until_the_votes_change(self, task, model):
        Run.objects.update(model=model, created_at=timezone.now())
        Silver.objects.update(spans=[[0, 1, "", 0.5]], basis=F("basis") if model else None)
        let_workers_finish()
        assert (silver_in(lines_of(task)), notices_of(task)) == ([[[0, 1, "", 0.5]]] * JUDGED, "")
        judge(task, 0)
        updates.apply_due()
        assert is_due()
        let_workers_finish()
        check_everything(task)

    def test_a_refresh_replaces_the_silver_of_an_earlier_release(self, task):
        Run.objects.update(model=None, created_at=timezone.now())
        exports.queue(task, exports.Choices(), None, refresh=True)
        work()
        assert Task.objects.get().published_run.model

    def test_a_deleted_task_keeps_no_model(self, task):
        snapshots.queue(task, exports.Choices(), "CC0", None)
        work()
        judge(task, 0)
        removing.delete_task(task)
        let_workers_finish()
        runs.prune(timezone.now() + 2 * Run.PIN)
        assert (list(Run.objects.values_list("model", flat=True)), Change.objects.count()) == ([None], 0)


class TestShards:
    def test_together_they_give_what_the_library_gives(self, unfitted, monkeypatch):
        sizes, shown = [], []
        before_each_shard(monkeypatch, lambda job: sizes.append(job.total))
        runs.aggregate(unfitted, lambda done, total: shown.append((done, total)))
        assert (len(sizes) > 2, max(sizes), shown[-1], shown) == (True, 20, (JUDGED, JUDGED), sorted(shown))
        assert silver_in(lines := lines_of(unfitted)) == from_scratch(lines)
        check_everything(unfitted)

    def test_people_play_on_and_no_silver_goes_back_in_time(self, task, monkeypatch):
        seen = []

        def play(job):
            judge(task, len(seen))
            updates.apply_due()
            seen.append(rows()[item_at(len(seen)).pk]["judged"])

        before_each_shard(monkeypatch, play)
        run = runs.aggregate(task)
        assert seen == [rows(run=run)[item_at(index).pk]["judged"] for index in range(len(seen))]
        assert (set(seen), Task.objects.get().published_run, check_updated_silver(task)) == ({3}, run, True)

    def test_after_a_crash_the_run_resumes_without_a_second_fit(self, unfitted, monkeypatch):
        begun = []

        def die_in_the_second(job):
            begun.append(job.pk)
            if len(begun) == 2:
                raise SystemExit

        before_each_shard(monkeypatch, die_in_the_second)
        runs.AGGREGATE.enqueue(unfitted)
        with pytest.raises(SystemExit):
            work()
        assert Task.objects.get().published_run is None
        jobs.requeue_stalled(timezone.now() + timedelta(minutes=1))
        work()
        assert (Run.objects.count(), len(begun) - len(set(begun))) == (1, 1)
        check_everything(unfitted)

    def test_one_that_fails_publishes_nothing(self, task, monkeypatch):
        before_each_shard(monkeypatch, lambda job: 1 / 0)
        with pytest.raises(InputError, match="ZeroDivisionError"):
            runs.aggregate(task)
        assert (Task.objects.get().published_run_id, Job.objects.count()) == (task.published_run_id, 0)

    def test_a_process_does_one_at_a_time_and_goes_on_with_other_jobs(self, task, monkeypatch):
        def in_another_thread():
            reports.COMPUTE.enqueue(task, report="evaluation")
            jobs.drain(Job.objects.all())
            states = set(Job.objects.values_list("kind", "state"))
            connection.close()
            return states

        seen = during_the_first_shard(monkeypatch, in_another_thread)
        runs.aggregate(task)
        assert seen == [{("shard", "running"), ("shard", "queued"), ("statistics", "done")}]

    def test_large_tasks_take_turns_but_a_small_one_does_not_wait(self, task, monkeypatch):
        def in_another_thread():
            queued = [runs.AGGREGATE.enqueue(each) for each in Task.objects.order_by("pk")]
            jobs.drain(Job.objects.filter(kind="aggregate"))
            states = [Job.objects.get(pk=job.pk).state for job in queued]
            connection.close()
            return states

        monkeypatch.setattr(runs, "LARGE", JUDGED)
        store([record("a b", players=["[a] b"])], slug="small")
        seen = during_the_first_shard(monkeypatch, in_another_thread)
        runs.AGGREGATE.enqueue(task)
        work()
        assert (seen, set(Job.objects.values_list("state", flat=True))) == ([["queued", "done"]], {"done"})

    def test_a_large_old_run_is_deleted_over_several_ticks(self, task, monkeypatch):
        monkeypatch.setattr(runs, "_ROWS_A_STEP", 3)
        runs.aggregate(task)
        left = []
        for _ in range(2):
            runs.prune(timezone.now() + timedelta(seconds=1))
            left.append((Run.objects.count(), Silver.objects.count()))
        assert left == [(2, JUDGED + 25), (1, JUDGED)]


class TestExports:
    def test_silver_matches_the_listed_judgements_before_their_update(self, task):
        judge(task, -1)
        trust.exclude(task, Player.objects.get(pseudonym="p1"))
        early = lines_of(task)
        updates.apply_due()
        assert ("spans" in early[-1], early) == (True, lines_of(task))

    def test_a_refresh_is_exact_although_people_play_during_it(self, task, monkeypatch):
        def play(job):
            judge(task, -1)
            judge(task, job.pk % JUDGED)
            updates.apply_due()

        judge(task, 0)
        before_each_shard(monkeypatch, play)
        job = exports.queue(task, exports.Choices(), None, refresh=True)
        work()
        lines = [json.loads(line) for line in exports.file_of(job).read_text().splitlines()]
        assert sum(len(line.get("annotations", ())) for line in lines) == 2 * JUDGED + 1
        assert (silver_in(lines), item_at(-1).pk in rows()) == (from_scratch(lines), True)

    def test_a_snapshots_silver_is_exact_and_never_updated(self, task):
        judge(task, 0)
        updates.apply_due()
        snapshots.queue(task, exports.Choices(), "CC0", None)
        work()
        before = rows(run=(snapshot := Snapshot.objects.get()).run)
        judge(task, 0)
        updates.apply_due()
        with ZipFile(snapshots.file_of(snapshot)) as archive:
            lines = list(map(json.loads, archive.open("tale.jsonl")))
        assert silver_in(lines) == from_scratch(lines) == [before[pk]["spans"] for pk in sorted(before)]
        assert (rows(run=snapshot.run), rows()[item_at(0).pk]["judged"]) == (before, 4)
