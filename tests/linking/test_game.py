"""The linking game, through its pages."""

import json
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F
from django.test import Client

from corpora.models import Assignment, Judgement, Task, Trust
from corpora.results import adjudication, runs
from linking.answers import from_rows, to_spans
from linking.models import Round
from tests.support.corpus import lines_of, work
from tests.support.linking import (
    FOX,
    LONG,
    Linker,
    all_new,
    by_words,
    chains_in,
    linking_task,
    rightly,
    sentences,
)
from tests.support.studies import PaidWorker, go_idle

pytestmark = pytest.mark.django_db

FOX_CHAINS = [["A fox", "She", "her"], ["a lantern", "it"], ["a badger", "He"]]


def checks(count):
    return [sentences([*FOX, f"Tale{number} ."], f"check{number}", "check") for number in range(count)]


def test_a_newcomer_gets_the_tutorial_once_and_may_skip_it(client):
    linking_task()
    page = client.get("/play/chains/", follow=True)
    lesson = page.context["passage"]
    assert {lesson["right"][each][0] for each in lesson["asked"]} >= {"new", "nothing", "not-a-phrase", "0-2"}
    assert client.post(page.request["PATH_INFO"], {"skip": ""}, follow=True).context["round"]
    assert client.get("/play/chains/").context["round"] == Round.objects.get()


def test_a_tasks_own_tutorial_offers_the_right_entity_of_an_earlier_passage(client):
    linking_task(sentences(LONG, role="tutorial"), sentences(FOX, "other"))
    page = client.get("/link/chains/tutorial/?step=3")
    lesson = page.context["passage"]
    fox = lesson["mentions"][0]["id"]
    assert (page.context["steps"], set(lesson["right"][fox]) & set(lesson["offers"][fox])) == (3, {"0-2"})
    assert client.post("/link/chains/tutorial/?step=2")["Location"].endswith("step=3")


def test_chains_join_across_passages_even_after_a_gap():
    task = linking_task(sentences(LONG), judgements_wanted=1)
    player = Linker()
    player.play(), player.play(), player.look()
    board = player.page.context["passage"]
    offered = [board["earlier"][each] for each in board["offers"][player.id_of("The fox")]]
    assert [(each["words"], each["mentions"]) for each in offered] == [
        ("a lantern", 3),
        ("a badger", 3),
        ("A fox", 3),
    ]
    (found,) = player.client.get(board["search"], {"q": "FOX"}).json()["found"]
    assert (found["words"], found["around"]) == ("A fox", ["", " found a lantern."])
    player.done(rightly(player.round) | {player.id_of("The fox"): found["id"]})
    runs.aggregate(task)
    assert chains_in(lines_of(task)) == chains_in(lines_of(task), "gold_entity_ids")
    assert chains_in(lines_of(task))[0] == ["A fox", "She", "her", "The fox", "she"]


def test_the_cascade_of_opponents_and_then_a_round_for_fun():
    task = linking_task(sentences([*FOX, "[A fox]1 slept ."]))
    met = []
    for _ in range(4):
        met.append((Linker().play().context["opponent"]["kind"], Round.objects.latest("pk").votes))
        runs.aggregate(task)
    assert met == [("pipeline", True), ("replay", True), ("silver", True), ("silver", False)]
    assert Judgement.objects.count() == 3
    assert Round.objects.latest("pk").outcome == "won"


def test_with_nothing_to_match_it_is_a_solo_round():
    linking_task()
    page = Linker().play()
    assert (page.context["round"].outcome, "no replies to compare" in page.text) == ("draw", True)


def test_two_people_meet_and_a_match_glints_for_both_once_both_have_replied():
    linking_task()
    ann, bob = Linker(), Linker()
    ann.look(), bob.look()
    she, her, fox = map(ann.id_of, ["She", "her", "A fox"])
    first = ann.reply({she: fox, her: she})
    assert (first["opponent"]["kind"], first["matches"]) == ("person", [])
    assert bob.reply({she: fox, her: fox})["matches"] == ann.reply({})["matches"] == [she, her]
    assert ann.reply({})["points"] == 4


def test_the_bot_stands_in_for_a_partner_who_has_gone():
    linking_task()
    Linker().play()
    ann, bob = Linker(), Linker()
    ann.look(), bob.look()
    reply = {bob.id_of("She"): bob.id_of("A fox")}
    assert bob.reply(reply)["matches"] == []
    Round.objects.filter(pk=ann.round.pk).update(active_at=F("active_at") - timedelta(minutes=2))
    assert bob.reply(reply)["matches"] == list(reply)
    ann.reply(reply)
    summary = bob.done(rightly(bob.round))
    assert (summary.context["round"].outcome, "An AI gave 5 replies" in summary.text) == ("won", True)


def test_a_partner_who_says_new_to_everything_costs_nothing():
    linking_task()
    lazy, careful = Linker(), Linker()
    lazy.look(), careful.look()
    lazy.play(all_new)
    assert careful.play().context["round"].points == 0


def test_a_changed_reply_is_stored_but_never_glints():
    linking_task()
    Linker().play()
    player = Linker()
    she = player.look() and player.id_of("She")
    player.reply({she: "new"})
    state = player.reply({she: "0-2"})
    assert (state["matches"], state["points"]) == ([], -1)
    player.done(rightly(player.round))
    assert [6, 7, "0-2"] in Judgement.objects.latest("pk").spans


def test_without_glints_nothing_of_the_opponent_shows_before_done():
    linking_task(glints=False)
    Linker().play()
    player = Linker()
    state = player.reply(rightly(player.look()))
    assert (state["matches"], state["points"], player.done().context["matched"]) == ([], None, 6)


def test_a_reload_and_a_second_done_change_nothing():
    linking_task()
    player = Linker()
    replies = rightly(first := player.look())
    player.reply(replies), player.reply(replies)
    assert (player.look(), player.page.context["passage"]["answers"]) == (first, replies)
    player.done(), player.done(all_new(first))
    assert (len(Round.objects.get().moves), Judgement.objects.count(), Assignment.objects.count()) == (
        6,
        1,
        0,
    )
    assert player.reply({})["isOver"]


@pytest.mark.parametrize(
    "answer",
    [
        '{"6-7": "8-9"}',
        '{"6-7": "6-7"}',
        '{"6-7": "1-2"}',
        '{"1-2": "new"}',
        '{"6-7": "not-asked"}',
        '{"6-7": 1}',
        "[",
        "",
    ],
)
def test_a_bad_reply_is_refused_and_nothing_is_stored(answer):
    linking_task()
    player = Linker()
    player.look()
    assert player.client.post(player.page.context["replying"], {"answer": answer}).status_code == 409
    assert player.client.post(player.page.context["ending"], {"answer": answer}).status_code == 400
    assert (Round.objects.get().moves, Judgement.objects.count()) == ([], 0)


def test_done_needs_every_reply_and_nobody_plays_anothers_round():
    linking_task()
    player, other = Linker(), Linker()
    player.look()
    assert "has no reply" in player.done({"6-7": "new"}).text
    assert other.client.post(player.page.context["replying"], {"answer": "{}"}).status_code == 404


def test_a_skip_frees_the_slot_and_the_passage_does_not_return():
    task = linking_task(judgements_wanted=1)
    player = Linker()
    player.look()
    assert (
        "every passage" in player.client.post(player.page.context["ending"], {"skip": ""}, follow=True).text
    )
    assert (task.items.get().claims, Linker().look().votes) == (0, True)


def test_a_preview_stores_no_vote_and_uses_up_no_passage(admin_client):
    linking_task(sentences(LONG))
    admin = Linker(query="?preview", client=admin_client)
    numbers = [admin.play().context["round"].item.sentence.passage.number for _ in range(4)]
    assert (numbers, Judgement.objects.count()) == ([1, 2, 3, 1], 0)
    assert Linker(client=admin_client).look().item.sentence.passage.number == 1


def test_a_paused_task_lets_a_round_finish_but_deals_no_more():
    linking_task(sentences(LONG))
    player = Linker()
    player.look()
    Task.objects.update(state="paused")
    player.play()
    assert (player.look(), Judgement.objects.count()) == (None, 1)


def test_new_to_everything_fails_the_checks_and_is_left_out_until_retrained():
    task = linking_task(sentences(FOX), *checks(6), check_share=0)
    lazy, careful = Linker(), Linker()
    lazy.play(all_new)
    linking_task(*[sentences([*FOX, f"More{n} ."], f"more{n}") for n in range(2)], check_share=1)
    for _ in range(5):
        lazy.play(all_new), careful.play()
    assert sorted(Trust.objects.values_list("state", "right", "possible")) == [
        ("retraining", 0, 20),
        ("trusted", 40, 40),
    ]
    assert (lazy.look(), task.items.order_by("pk").first().counted) == (None, 0)
    lazy.client.post("/link/chains/tutorial/", {"skip": ""})
    assert lazy.look()


def test_a_corrected_check_changes_trust():
    task = linking_task(sentences(FOX), *checks(1), check_share=1)
    Linker().play(by_words({"She": "A fox"}))
    assert Trust.objects.values_list("right", "possible").get() == (2, 5)
    check = task.items.checks().get()
    adjudication.decide(task, check, to_spans(from_rows(check.gold) | from_rows([[8, 9, "new"]])), None)
    work()
    assert Trust.objects.values_list("right", "possible").get() == (2, 4)


def paid_study(**terms):
    documents = [sentences([*FOX, f"More{n} ."], f"more{n}") for n in range(4)]
    task = linking_task(*documents, *checks(2), audience="nobody")
    usual = {"pay": Decimal(1), "budget": 100, "completion_code": "DONE", "first_size": 2, "qualifying": 2}
    return task.studies.create(name="Pilot", platform="prolific", consent="Agreed?", **usual | terms)


def at_work(study, name="ann"):
    (worker := PaidWorker(study, name)).agree()
    assert "Tutorial" in worker.open().text
    return worker, Linker(query=f"?pass={worker.batch.token}", client=Client(enforce_csrf_checks=True))


def test_a_paid_worker_qualifies_does_a_batch_and_gets_the_code():
    study = paid_study()
    worker, player = at_work(study)
    assert (player.look().item.is_check, player.page.context["may_skip"]) == (True, False)
    assert player.reply(rightly(player.round))["points"] is None
    player.play_all()
    assert ("DONE" in player.page.text, worker.batch.state, Judgement.objects.count()) == (
        True,
        "finished",
        4,
    )
    lazy, player = at_work(study, "bob")
    player.play_all(all_new)
    assert lazy.batch.state == "screened-out"


def test_a_worker_who_has_lost_their_place_is_told_and_stores_nothing():
    study = paid_study(budget=Decimal("1.9"), bonus=0, qualifying=0)
    _, player = at_work(study)
    replies = rightly(player.look())
    go_idle()
    PaidWorker(study, "bob").agree()
    assert player.reply(replies)["isOver"]
    player.done(replies)
    assert Judgement.objects.count() == 0


def test_a_player_sees_and_downloads_their_own_rounds_and_can_be_erased():
    task = linking_task()
    player = Linker()
    player.play()
    assert "Linking" in player.client.get("/accounts/me/").text
    (played,) = json.loads(player.client.get("/accounts/me/data.json").content)["linking_rounds"]
    assert (played["task"], len(played["moves"])) == ("chains", 6)
    name = Round.objects.get().player.pseudonym
    player.client.post("/accounts/me/delete/", {"confirm": "on"})
    runs.aggregate(task)
    assert (chains_in(lines_of(task)), name in json.dumps(lines_of(task))) == (FOX_CHAINS, False)
