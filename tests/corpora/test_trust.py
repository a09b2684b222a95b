import json
import random

import pytest

from corpora.crowd import trust
from corpora.models import Judgement, Task, Trust
from corpora.results import runs
from game import tutorial
from tests.support.consistency import check_counts
from tests.support.corpus import exported, marks, record, store
from tests.support.table import Clock, Guest, pair, play_alone

pytestmark = pytest.mark.django_db

RIGHT, WRONG = "[a fox] ran", "a fox [ran]"


def task_with_checks(checks=12, others=30, wanted=2, **settings):
    lines = [record(f"{RIGHT} far{n}", detectors={"d": RIGHT}) for n in range(others)]
    lines += [
        record(f"{RIGHT} off{n}", gold=True, role="check", detectors={"d": RIGHT}) for n in range(checks)
    ]
    task = store(lines, judgements_wanted=wanted)
    Task.objects.update(**{"check_share": 0.25} | settings)
    task.refresh_from_db()
    return task


def play_on(guest, notation, rounds=40):
    """Until the game stops dealing. Returns what it said then."""
    for _ in range(rounds):
        if guest.play()["type"] != "round":
            return guest.view
        guest.finish(notation)
    return None


def is_check(view):
    return view["tokens"][-1].startswith("off")


def test_a_careful_player_earns_trust_and_a_check_has_no_quota():
    task = task_with_checks(checks=1, wanted=1, check_share=0.5)
    for _ in range(3):
        assert is_check(play_alone(task, Clock(), RIGHT))
    assert [(each.checks, each.score) for each in Trust.objects.all()] == [(1, 1.0)] * 3
    assert Task.objects.get().judgements_remaining == 30
    check_counts(task)


def test_a_careless_player_gets_a_second_chance_and_is_then_stopped(client):
    task = task_with_checks()
    guest = Guest(task, Clock())
    assert play_on(guest, WRONG) == {"type": "detour", "reason": "tutorial"}
    made = Judgement.objects.count()
    assert (made > 5, Judgement.objects.filter(left_out=True).count()) == (True, made)
    assert Task.objects.get().judgements_remaining == 60
    check_counts(task)

    tutorial.enrol(task, guest.player, finished=False)
    assert guest.play()["type"] == "detour"
    tutorial.enrol(task, guest.player, finished=True)
    guest.round(RIGHT)
    assert Judgement.objects.filter(left_out=False).count() == 1
    assert play_on(guest, WRONG) == {"type": "detour", "reason": "stopped"}
    tutorial.enrol(task, guest.player, finished=True)
    assert guest.play()["reason"] == "stopped"

    runs.aggregate(task)
    lines = list(map(json.loads, exported(task).splitlines()))
    assert not any("annotations" in line or "spans" in line for line in lines)
    assert sum("excluded_annotations" in line for line in lines) == Judgement.objects.count()

    trust.include(task, guest.player)
    assert (guest.play()["type"], Judgement.objects.filter(left_out=True).count()) == ("round", 0)
    check_counts(task)


def test_a_stopped_players_items_are_dealt_again_and_their_games_are_not_replayed():
    task, clock = task_with_checks(checks=0, others=1, wanted=1), Clock()
    guest = Guest(task, clock)
    guest.round(WRONG)
    guest.leave()
    trust.exclude(task, guest.player)
    view = Guest(task, clock).play()
    assert (view["votes"], view["opponent"]["kind"]) == (True, "pipeline")


def test_an_answer_that_comes_after_the_stop_is_kept_but_left_out():
    task = task_with_checks(checks=0)
    guest = Guest(task, Clock())
    guest.play()
    trust.exclude(task, guest.player)
    guest.finish(RIGHT)
    assert Judgement.objects.get().left_out
    check_counts(task)


def test_one_bad_answer_stops_nobody():
    guest = Guest(task_with_checks(check_share=0.5), Clock())
    assert is_check(guest.round(WRONG))
    assert play_on(guest, RIGHT, rounds=10) is None


def test_a_check_looks_like_the_item_that_it_replaces():
    task, clock = task_with_checks(checks=3, others=3, wanted=9), Clock()

    def dealt(share):
        Task.objects.update(check_share=share)
        guest = Guest(task, clock)
        view = guest.play()
        assert is_check(view) == bool(share)
        guest.finish(RIGHT)
        guest.leave()
        return view | {"id": 0, "tokens": [], "you": {}}

    kinds = []
    for _ in range(3):
        check, ordinary = dealt(0.5), dealt(0)
        assert check == ordinary
        kinds.append(check["opponent"]["kind"])
        runs.aggregate(task)
    assert kinds == ["pipeline", "replay", "silver"]


def test_a_check_that_nobody_has_played_gets_the_usual_bot_too():
    task = task_with_checks(check_share=0)
    play_alone(task, Clock(), RIGHT)
    Task.objects.update(check_share=0.5)
    view = play_alone(task, Clock(), RIGHT)
    assert (is_check(view), view["opponent"]["kind"]) == (True, "replay")


def test_trying_marks_until_one_glints_earns_little_trust():
    guest = Guest(task_with_checks(check_share=0.5), Clock())
    guest.play()
    for span in marks("[a] [fox] [ran] [off]"):
        guest.move("mark", span)
        guest.move("withdraw", span)
    guest.finish(RIGHT)
    assert Trust.objects.get().score == 2 / 6


def test_two_people_get_checks_too():
    first, _ = pair(task_with_checks(check_share=0.5), Clock())
    assert (is_check(first.view), first.view["opponent"]["kind"]) == (True, "human")


def test_checks_come_by_chance_at_the_tasks_rate():
    guest = Guest(task_with_checks(checks=40, others=80, check_share=0.2), Clock())
    guest.visit.rng = random.Random(1)
    checks = [is_check(guest.round(RIGHT)) for _ in range(70)]
    gaps = {len(gap) for gap in "".join("x" if check else "." for check in checks).split("x")}
    assert (10 <= sum(checks) <= 24, len(gaps) > 3) == (True, True)


def test_the_pages_say_so_politely(client):
    task = task_with_checks()
    client.get("/play/tale/")
    record = Trust.objects.create(task=task, player_id=client.session["guest_id"], state="retraining")
    assert "practise a little more" in client.get("/play/tale/").text
    assert "Mark every noun phrase" in client.get("/play/tale/tutorial/").text
    assert 'id="game"' in client.post("/play/tale/tutorial/", {"finished": ""}, follow=True).text
    trust.exclude(task, record.player)
    assert "Thank you for taking part" in client.get("/play/tale/").text


def test_a_task_can_be_limited_by_country(client, settings):
    task_with_checks(countries=["GB", "IE"])
    assert (
        client.get("/play/tale/", headers={"X-Country": "FR"}).status_code == 200
    )  # No proxy vouches for it.
    settings.COUNTRY_HEADER = "X-Country"
    asked = [client.get("/play/tale/", headers={"X-Country": code}).status_code for code in ("ie", "FR")]
    assert asked == [200, 403]
