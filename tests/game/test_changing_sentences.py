"""A sentence is corrected or removed while people play it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from benchmarks.harness.processes import eventually
from corpora.crowd import trust
from corpora.models import Assignment, Item, Job, Judgement, Player, Sentence, Task, Trust
from corpora.revising import duplicates, removing, replacing
from game.models import Standing
from game.rules import Refusal
from game.scores import leaderboard
from spans import InputError, Notices
from tests.support.consistency import check_counts, check_everything, let_workers_finish
from tests.support.corpus import record, store, work
from tests.support.correcting import correct, current, judgements
from tests.support.studies import RIGHT, PaidWorker, study
from tests.support.table import Clock, Guest, pair, play_alone

pytestmark = pytest.mark.django_db(transaction=True)

RUN_ON = "[a fox] ran [a crow] sang"
HALVES = [["[a fox] ran"], ["[a crow] sang"]]


def settled():
    let_workers_finish()
    check_everything(task := Task.objects.get())
    assert not Assignment.objects.exists()
    return task


def test_partners_finish_on_the_old_sentence_and_what_fits_is_carried_over(clock):
    ann, bo = pair(store([record(RUN_ON)]), clock)
    ann.mark("[a fox] ran")
    correct(0, "split", 3)
    correct(1, "fix", 2, "sings")
    ann.finish("a fox ran [a crow]")
    assert bo.finish("[a fox] [ran a crow]")["you"]["points"] == 1
    assert judgements() == [["[a fox] ran"], ["[a crow] sings"]]
    assert not Job.objects.filter(kind=replacing.CARRY_LATE.name).exists()
    ann.leave()
    assert bo.round()["tokens"] == ["a", "fox", "ran"]
    assert ann.play() == {"type": "exhausted"}
    assert settled().judgements_stored == 3


def test_a_round_on_a_duplicate_counts_for_the_copy_that_it_is_merged_into(clock, admin_client):
    task = store([record(RUN_ON, doc="first"), record("to become a copy", doc="second")])
    kept, copy = current()
    same = {name: getattr(kept.sentence, name) for name in ("text", "tokens", "offsets", "digest")}
    Sentence.objects.filter(items=copy).update(**same)  # As an earlier release stored a file twice.
    guest = Guest(task, clock)
    guest.play()
    guest.move("skip")
    guest.play()
    duplicates.merge(task, None, Notices())
    guest.finish(RUN_ON)
    assert judgements() == [[RUN_ON]]
    assert "A duplicate was merged" in admin_client.get(f"/console/tasks/tale/sentences/{kept.pk}/").text
    settled()


def test_a_late_answer_takes_only_a_free_slot(clock):
    task = store([record(RUN_ON)], judgements_wanted=1)
    late = Guest(task, clock)
    late.play()
    late.leave()
    correct(0, "split", 3)
    other = Guest(task, clock)
    assert other.play()["tokens"] == ["a", "fox", "ran"]
    late.finish(RUN_ON)
    other.finish()
    assert judgements() == [["a fox ran"], ["[a crow] sang"]]
    settled()


def test_a_worker_carries_the_answer_if_the_server_dies_first(clock, monkeypatch):
    guest = Guest(store([record(RUN_ON)]), clock)
    guest.play()
    old = current()[0]
    correct(0, "split", 3)
    with monkeypatch.context() as dying:
        dying.setattr(transaction, "on_commit", lambda *arguments, **options: None)
        guest.finish(RUN_ON)
    assert judgements() == [[], []]
    work()
    replacing.carry_late_answer(Task.objects.get(), old.pk, guest.player.pk)
    assert judgements() == HALVES
    settled()


def test_a_skip_frees_the_lease_and_a_late_check_counts_once(clock):
    task = store([record("skip me"), record(RUN_ON, gold=True, role="check")])
    Task.objects.update(check_share=0)
    guest = Guest(task, clock)
    guest.play()
    correct(0, "fix", 1, "it")
    guest.move("skip")
    assert guest.round()["tokens"] == ["skip", "it"]
    guest.play()
    correct(1, "split", 3)
    guest.finish(RUN_ON)
    assert (judgements()[1:], guest.play()["type"]) == (HALVES, "exhausted")
    settled()
    assert list(Trust.objects.values_list("checks", "right", "possible")) == [(1, 4, 4)]


def test_a_paid_worker_is_credited_once():
    worker = PaidWorker(study(others=3, checks=0, qualifying=0, first_size=2))
    worker.agree()
    guest = worker.sit()
    guest.play()
    correct(0, "split", 2)
    assert guest.finish(RIGHT)["batch"]["done"] == 1
    assert (guest.round(RIGHT)["tokens"][-1], guest.play()["reason"]) == ("far1", "study")
    assert (worker.batch.done, settled().judgements_stored) == (2, 3)


def test_an_ordinary_done_asks_nothing_about_replacements(clock):
    guest = Guest(store([record(RUN_ON)]), clock)
    guest.play()
    with CaptureQueriesContext(connection) as queries:
        guest.move("done")
    made = [query["sql"] for query in queries]
    assert any("corpora_judgement" in statement or "EXECUTE" in statement for statement in made)
    assert [statement for statement in made if "replacement" in statement or "corpora_job" in statement] == []


def test_the_context_is_the_text_as_it_is_now(clock, client):
    task = store([record(text) for text in ("one", "two three", "four", "five", "six")])
    correct(0, "fix", 0, "One")
    client.get("/play/tale/")
    guest = Guest(task, clock, player=Player.objects.get())
    while guest.play()["tokens"] != ["two", "three"]:
        guest.move("skip")
    correct(1, "split", 1)
    correct(3, "fix", 0, "Four")
    assert client.get(f"/play/tale/rounds/{guest.view['id']}/neighbours/").json() == {
        "before": "One ",
        "sentence": "two three ",
        "after": "Four five ",
    }


def test_removed_rounds_leave_the_leaderboard(clock):
    detector = {"detectors": {"d": RUN_ON}}
    task = store([record(RUN_ON, doc="goes", **detector), record(RUN_ON + " on", doc="stays", **detector)])
    play_alone(task, clock, RUN_ON, "Gone")
    both = Guest(task, clock, "Both")
    both.round("a [fox] ran")
    both.round(RUN_ON)
    correct(0, "split", 3)
    settled()
    removing.remove_documents(task, ["goes"])
    settled()
    lines = [(line.standing.player.nickname, line.standing.points) for line in leaderboard.top(task)]
    assert (lines, Standing.objects.count()) == ([("Both", 4)], 2)


def test_a_player_whose_sentence_is_removed_is_told_once_and_plays_on(clock):
    task = store([record("goes", doc="goes"), record("stays", doc="stays")])
    ann, bo = pair(task, clock)
    ann.move("done")
    removing.remove_documents(task, ["goes"])
    work()
    assert (ann.look()["code"], ann.visit.refresh(clock.now).message) == ("unknown-round", None)
    with pytest.raises(Refusal, match="has been removed"):
        bo.move("done")
    ann.leave()
    assert bo.round()["tokens"] == ["stays"]
    settled()

    removing.delete_task(task)
    assert ann.play() == {"type": "closed"}
    work()
    assert (Sentence.objects.exists(), bo.play()) == (False, {"type": "closed"})
    bo.leave()


@pytest.mark.parametrize("policy", ["fixed", "adaptive"])
def test_corrections_and_exclusions_amid_a_crowd_leave_everything_right(policy):
    """Each has a database connection of their own. On Postgres a deadlock would raise an error here."""
    lines = [record(f"{RUN_ON} s{n}") for n in range(8)]
    lines += [record(f"{RUN_ON} c{n}", gold=True, role="check", doc="checks") for n in range(4)]
    task = store(lines, judgements_wanted=3)
    Task.objects.update(policy=policy, trust_bar=0)
    guests, is_over = [Guest(task, Clock()) for _ in range(6)], threading.Event()

    def play(guest):
        for _ in range(14):
            if guest.play()["type"] == "searching":
                guest.clock.advance(5)
                guest.look()
            if guest.view.get("phase") == "playing":
                guest.move("done")
            elif guest.view.get("phase") == "waiting":
                guest.clock.advance(61)
                guest.look()

    def keep_correcting():
        # Otherwise all the corrections could be over before there is a judgement to carry.
        judged = eventually(Item.objects.live().filter(judged__gt=0).first)
        correct(current().index(judged), "fix", 0, "first")
        for step in range(12):
            playing = Item.objects.live().filter(seats__finished_at=None, seats__isnull=False).first()
            index = current().index(playing) if playing else step
            with suppress(InputError):  # It has one token, or is its document's last.
                correct(index, *[("split", 1), ("fix", 0, f"w{step}"), ("join",)][step % 3])

    def keep_excluding():
        while not is_over.wait(0.05):
            trust.exclude(task, guests[0].player)
            trust.include(task, guests[0].player)
        trust.exclude(task, guests[0].player)

    def in_thread(work, *arguments):
        try:
            work(*arguments)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        excluding = pool.submit(in_thread, keep_excluding)
        running = [
            pool.submit(in_thread, keep_correcting),
            *(pool.submit(in_thread, play, g) for g in guests),
        ]
        errors = [each.exception() for each in running]
        is_over.set()
        assert [*errors, excluding.exception()] == [None] * 8
    check_counts(task)
    assert Judgement.objects.exclude(original_id=None).exists()
    assert not guests[0].player.judgements.filter(left_out=False).exists()
    assert not Item.objects.in_play().filter(sentence__document__name="tale", claims__gt=3).exists()
    let_workers_finish()
    check_everything(task)
