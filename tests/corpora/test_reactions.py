"""What follows when the votes that count, an item's answer or a setting changes."""

import json
from operator import call

import pytest
from django.db import transaction

from corpora import managing
from corpora.crowd import judging, trust
from corpora.models import Flag, Item, Job, Judgement, Player, Task, Trust
from corpora.results import adjudication, changes, reports
from game import tutorial
from game.models import Round, Unsettled
from game.scores import leaderboard
from spans import InputError
from spans.span import spans_from_rows
from tests.support.consistency import check_counts, check_everything, let_workers_finish
from tests.support.corpus import exported, marks, record, store
from tests.support.studies import PaidWorker, study
from tests.support.table import Clock, Guest, play_alone

pytestmark = pytest.mark.django_db(transaction=True)

RIGHT, JUNK = "[a fox] met [the goat]", "[a] [fox] [met] the goat"


def board(task):
    let_workers_finish()
    return {line.standing.player.nickname: line.standing.points for line in leaderboard.top(task)}


def silver(task):
    let_workers_finish()
    return [spans_from_rows(json.loads(line).get("spans", ())) for line in exported(task).splitlines()]


def test_the_silver_follows_the_tasks_overlap_rule_when_it_changes():
    task = store([record("Bank of England", players=["[Bank of [England]]"] * 3)])
    assert silver(task) == [marks("[Bank of [England]]")]
    managing.change_settings(task, overlap="flat")
    assert len(silver(task)[0]) == 1


def test_excluding_cheats_settles_the_rounds_that_they_had_decided():
    task, clock = store([record(RIGHT)], judgements_wanted=9), Clock()
    play_alone(task, clock, RIGHT, name="Ann")
    for name in ("Cheat 1", "Cheat 2", "Cheat 3"):
        play_alone(task, clock, JUNK, name=name)
    assert board(task)["Ann"] == -2
    cheats = Player.objects.filter(nickname__startswith="Cheat")
    for cheat in cheats:
        trust.exclude(task, cheat)
    assert board(task)["Ann"] == 0  # Too few voters are left, so her solo round's own points apply.
    check_everything(task)
    for cheat in cheats:
        trust.include(task, cheat)
    assert board(task)["Ann"] == -2


class TestCorrectingChecks:
    @pytest.fixture
    def task(self):
        """Its checks have wrong gold, which has stopped a careful player."""
        task = store([record(f"{JUNK} n{n}", gold=True, role="check") for n in range(5)])
        Task.objects.update(second_chance=False)
        guest = Guest(task, Clock())
        for _ in range(5):
            guest.round(RIGHT)
        guest.leave()
        assert Trust.objects.get().state == "stopped"
        return task

    def correct(self, task):
        for item in task.items.all():
            adjudication.decide(task, item, marks(RIGHT), None)

    def test_it_reinstates_the_player_and_undoing_it_stops_them_again(self, task):
        self.correct(task)
        let_workers_finish()
        assert (Trust.objects.get().state, Trust.objects.get().score) == ("trusted", 1)
        assert not Judgement.objects.filter(left_out=True).exists()
        check_everything(task)
        for item in task.items.all():
            adjudication.undo(task, item)
        let_workers_finish()
        assert (Trust.objects.get().state, Judgement.objects.filter(left_out=True).count()) == ("stopped", 5)

    def test_it_does_not_overrule_an_owners_exclusion(self, task):
        trust.exclude(task, Player.objects.get())
        self.correct(task)
        let_workers_finish()
        assert (Trust.objects.get().state, Trust.objects.get().score) == ("stopped", 1)

    def test_it_reaches_aggregation_and_the_bot(self, task):
        self.correct(task)
        let_workers_finish()
        published = Task.objects.get().published_run.silver.all()
        assert [spans_from_rows(row.spans) for row in published] == [marks(RIGHT)] * 5
        play_alone(task, Clock(), JUNK)
        for _ in range(2):
            store([record("one more", players=["[one] more"] * 2)])
        let_workers_finish()
        Task.objects.update(check_share=1)
        Guest(task, Clock()).play()
        dealt = Round.objects.latest("pk")
        assert (dealt.script_source, spans_from_rows(dealt.script)) == ("check", marks(RIGHT))

    def test_lowering_the_bar_reinstates_the_player_too(self, task):
        managing.change_settings(task, trust_bar=0)
        let_workers_finish()
        assert Trust.objects.get().state == "trusted"


def test_a_corrected_tutorial_step_teaches_the_correction():
    task = store([record(JUNK, gold=True, role="tutorial")])
    adjudication.decide(task, task.items.get(), marks(RIGHT), None)
    assert tutorial.steps(task)[0]["gold"] == marks(RIGHT)


class TestAdjudicatedSentences:
    def test_they_are_not_dealt_until_the_decision_is_undone(self):
        task = store([record(RIGHT), record(RIGHT, gold=True, role="adjudicated")])
        item, guest = task.items.earliest("pk"), Guest(task, Clock())
        adjudication.decide(task, item, marks(RIGHT), None)
        assert (guest.play()["type"], Task.objects.get().judgements_remaining) == ("exhausted", 0)
        adjudication.undo(task, item)
        assert (guest.play()["votes"], Task.objects.get().judgements_remaining) == (True, 5)

    def test_no_worker_is_paid_for_them(self):
        pilot = study(others=2)
        for item in Item.objects.in_play():
            adjudication.decide(pilot.task, item, [], None)
        worker = PaidWorker(pilot)
        worker.agree()
        assert worker.batch.state == "offered"

    def test_a_round_that_was_under_way_is_kept(self):
        task = store([record(RIGHT)])
        guest = Guest(task, Clock())
        guest.play()
        adjudication.decide(task, task.items.get(), [], None)
        guest.finish(RIGHT)
        assert Judgement.objects.count() == 1
        check_counts(task)

    def test_undoing_a_decision_on_imported_adjudicated_gold_restores_the_export(self):
        task = store([record(RIGHT, gold=True, role="adjudicated")])
        before = exported(task)
        adjudication.decide(task, task.items.get(), [], None)
        assert exported(task) != before
        adjudication.undo(task, task.items.get())
        assert exported(task) == before


def test_a_flag_opens_again_when_what_closed_it_is_undone():
    task = store([record(RIGHT, players=[RIGHT])])
    item, player = task.items.get(), Player.objects.get()
    judging.flag(item, player.pk, "tiles", Clock().now)
    changes = [
        lambda: adjudication.decide(task, item, [], None),
        lambda: adjudication.decide(task, item, marks(RIGHT), None),
        lambda: adjudication.undo(task, item),
        lambda: adjudication.undo(task, item),
        lambda: adjudication.set_retired(task, item, True),
        lambda: adjudication.set_retired(task, item, False),
        lambda: adjudication.decide(task, item, [], None),
        lambda: judging.flag(item, player.pk, "language", Clock().now),
    ]
    assert [Flag.objects.open().count() for _ in map(call, changes)] == [0, 0, 0, 1, 0, 1, 0, 1]
    assert adjudication.waiting(task) == item


def test_a_change_and_its_recorded_work_are_committed_together():
    task = store([record(RIGHT, gold=True, role="check")])
    play_alone(task, Clock(), RIGHT)
    let_workers_finish()

    def recorded():
        return (
            Job.objects.filter(state="queued").count(),
            Unsettled.objects.count(),
            changes.outdated().count(),
        )

    with transaction.atomic():
        adjudication.decide(task, task.items.get(), [], None)
        assert recorded() == (1, 1, 1)
        transaction.set_rollback(True)
    assert recorded() == (0, 0, 0)


class TestAnArchivedTask:
    @pytest.fixture
    def task(self):
        task = store([record(RIGHT)], audience="link")
        managing.set_state(task, "archived")
        return task

    def test_its_settings_and_its_link_are_locked(self, task, admin_client):
        address, before = "/console/tasks/tale/settings/", Task.objects.values().get()
        page = admin_client.get(address)
        fields = page.context["form"].initial | {"audience": "anyone", "countries": "", "save": ""}
        assert [admin_client.post(address, each).status_code for each in (fields, {"new_key": ""})] == [
            403,
            403,
        ]
        assert (Task.objects.values().get(), '"plain" disabled>' in page.text) == (before, True)
        assert ("/adjudicate/" in page.text, "is archived" in admin_client.post(address, fields).text) == (
            False,
            True,
        )
        with pytest.raises(InputError, match="archived"):
            managing.change_settings(task, glints=False)
        managing.set_state(task, "paused")
        admin_client.post(address, fields)
        assert Task.objects.get().audience == "anyone"

    def test_only_jobs_that_change_nothing_are_retried(self, task, admin_client):
        for kind in ("train", "export"):
            job = task.jobs.create(kind=kind, state="failed")
            admin_client.post("/console/tasks/tale/retry/", {"job": job.pk})
        assert task.jobs.get(kind="train").state == "failed"
        assert task.jobs.get(kind="export").state == "queued"


def test_the_dashboard_does_not_count_on_a_stopped_player():
    task = store([record(RIGHT), record(JUNK)], judgements_wanted=2)
    play_alone(task, Clock(), RIGHT)
    trust.exclude(task, Player.objects.get())
    assert reports.compute(task, "dashboard").data["players_short"] == 2
