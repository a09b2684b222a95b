"""Labels change while people play."""

import json

import pytest

from corpora.models import Judgement, Task, Trust
from corpora.revising import labels
from game import tutorial
from game.models import Move, Seat
from game.rounds.moves import MoveRequest
from game.rules import Action, Refusal
from spans import Span
from tests.support.consistency import check_everything, let_workers_finish
from tests.support.corpus import record, store
from tests.support.table import Guest, pair, play_alone

pytestmark = pytest.mark.django_db(transaction=True)

TOWN, LAND = "[Ann]PER left [Rome]GPE", "[Ann]PER left [Rome]LOC"
LABELS = ["PER", "GPE", "LOC"]


def change(action, *names):
    """As an owner does it, on another copy of the task than the players' sockets hold."""
    action(Task.objects.get(), *names)


def shown(view):
    return [(mark["span"][2], mark["matched"]) for mark in view["marks"]]


def test_partners_match_across_a_rename_whichever_name_they_send(clock, admin_client):
    ann, bo = pair(store([record(TOWN)], labels=LABELS), clock)
    ann.mark("[Ann]PER left Rome")
    change(labels.rename, "PER", "WHO")
    change(labels.rename, "GPE", "TOWN")
    assert shown(bo.mark("[Ann]WHO left [Rome]TOWN")) == [("WHO", True), ("TOWN", False)]
    assert (ann.look()["labels"], shown(ann.view)) == (["WHO", "TOWN", "LOC"], [("WHO", True)])
    with pytest.raises(Refusal, match="marked that already"):
        ann.mark("[Ann]WHO left Rome")
    ann.finish("Ann left [Rome]GPE")
    assert (bo.finish()["you"]["points"], ann.look()["you"]["points"]) == (4, 4)
    assert list(Move.objects.exclude(start=None).order_by("pk").values_list("label", flat=True)) == [
        *("PER", "WHO", "TOWN", "GPE")
    ]

    change(labels.rename, "WHO", "NAME")
    replay = admin_client.get(f"/console/tasks/tale/rounds/{ann.view['id']}/").context["record"]
    assert {move["span"][2] for move in replay["moves"] if move["span"]} == {"NAME", "TOWN"}
    let_workers_finish()
    check_everything(Task.objects.get())


def test_a_round_survives_a_merge_and_its_undoing(clock):
    guest = Guest(store([record(TOWN)], labels=LABELS), clock)
    guest.play()
    guest.mark(TOWN)
    change(labels.merge, "GPE", "LOC")
    withdrawal = MoveRequest(guest.view["id"], "w", Action.WITHDRAW, Span(2, 3, "LOC"))
    assert shown(guest.ask(withdrawal)) == [("PER", False)]
    guest.mark("Ann left [Rome]GPE")
    assert shown(guest.ask(withdrawal)) == [("PER", False), ("LOC", False)]  # A repeat changes nothing.
    guest.finish()

    change(labels.unmerge, "GPE")
    assert Judgement.objects.get().spans == [[0, 1, "PER"], [2, 3, "GPE"]]
    assert shown(guest.ask(withdrawal)) == [("PER", False), ("GPE", False)]


def test_a_page_without_labels_plays_on_and_a_new_label_can_be_used_at_once(clock):
    guest = Guest(store([record(TOWN, detectors={"d": "[Ann] left Rome"})]), clock)
    guest.play()
    change(labels.add, "PER")
    change(labels.add, "LOC")
    with pytest.raises(Refusal, match="Choose one"):
        guest.mark("Ann left [Rome]GPE")
    assert shown(guest.finish("[Ann] left [Rome]LOC")) == [("PER", True), ("LOC", False)]


@pytest.mark.parametrize("opponent", ["pipeline", "replay", "silver"])
def test_every_bot_plays_the_present_labels(clock, opponent):
    players = [TOWN] * 3 * (opponent == "silver")
    task = store([record(TOWN, detectors={"d": TOWN}, players=players)], labels=LABELS)
    if opponent == "replay":
        play_alone(task, clock, TOWN)
    let_workers_finish()
    change(labels.merge, "GPE", "LOC")
    view = play_alone(task, clock, LAND)
    assert (view["opponent"]["kind"], shown(view)) == (opponent, [("PER", True), ("LOC", True)])


def test_trust_and_points_follow_a_merge_and_its_undoing(clock):
    task = store([record(f"{TOWN} {n}", gold=True, role="check") for n in range(5)], labels=LABELS)
    Task.objects.update(trust_bar=0.8)
    guest = Guest(task, clock)
    for _ in range(5):
        guest.round(LAND)

    def standing():
        let_workers_finish()
        check_everything(task)
        return Trust.objects.get().state, {seat.settled_points for seat in Seat.objects.all()}

    assert standing() == ("retraining", {1})
    change(labels.merge, "GPE", "LOC")
    assert standing() == ("trusted", {4})
    Seat.objects.update(has_news=False)
    change(labels.rename, "LOC", "PLACE")
    assert (standing(), Seat.objects.filter(has_news=True).count()) == (("trusted", {4}), 0)
    change(labels.unmerge, "GPE")
    assert standing() == ("retraining", {1})


def test_a_first_label_costs_no_trust_when_the_checks_have_labels_of_their_own(clock):
    task = store([record(f"{TOWN} {n}", gold=True, role="check") for n in range(5)])
    guest = Guest(task, clock)
    for _ in range(5):
        guest.round("[Ann] left [Rome]")
    change(labels.add, "NAME")
    let_workers_finish()
    assert (Trust.objects.get().score, {seat.settled_points for seat in Seat.objects.all()}) == (1, {4})


def test_the_tutorial_and_the_adjudication_editor_accept_a_former_name(client, admin_client):
    task = store([record(TOWN, gold=True, role="tutorial"), record(f"{TOWN} .")], labels=LABELS)
    labels.rename(task, "GPE", "TOWN")
    (step,) = tutorial.steps(task)
    assert step["gold"] == [(0, 1, "PER"), (2, 3, "TOWN")]
    address = f"/play/tale/tutorial/{step['id']}/?start=2&end=3&label="
    assert client.get(address + "GPE").json()["kind"] is None
    assert "the label is TOWN" in client.get(address + "LOC").json()["message"]

    decide = f"/console/tasks/tale/sentences/{task.items.latest('pk').pk}/decide/"
    assert admin_client.post(decide, {"spans": json.dumps([[2, 3, "GPE"]])}).status_code == 302
