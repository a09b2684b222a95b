"""A fair opponent: plausible marks cost nothing, and a player can appeal to an expert."""

import json

import pytest
from django.test import Client

from corpora.models import Appeal, Player, Task
from corpora.results import adjudication
from corpora.revising import correcting, removing, undoing
from game.models import Seat
from game.scores import settling
from spans import Notices
from tests.support.corpus import add, marks, record, store, work
from tests.support.table import Guest, pair

pytestmark = pytest.mark.django_db

PLAYED, MINE = "[a fox] met the goat by the old mill", "[a fox] met [the goat] by [the [old [mill]]]"
SCORED = [[0, 2, "", 0.9], [3, 5, "", 0.4], [6, 9, "", 0.2], [8, 9, "", 0.1]]
GOAT, MILL = (3, 5), (6, 9)


def line(**fields):
    return record(PLAYED, **fields) | {"detectors": {"d": SCORED}}


@pytest.mark.parametrize(
    ("notation", "forgiven", "points", "outcome", "settled"),
    [
        ("[a fox] met [the goat]", [[3, 5, ""]], 2, "won", 1),
        ("[a fox] [met] the goat", [], 1, "won", 1),
        (MINE, [[3, 5, ""], [6, 9, ""]], 0, "lost", -2),
        ("a fox met [the goat]", [[3, 5, ""]], 0, "lost", -1),
    ],
)
def test_two_plausible_marks_are_free_in_the_round_alone(clock, notation, forgiven, points, outcome, settled):
    view = Guest(store([line()]), clock).round(notation)
    settling.settle_due()
    you = view["you"]
    assert (you["forgiven"], you["points"], view["result"]["outcome"]) == (forgiven, points, outcome)
    assert Seat.objects.get().settled_points == settled


@pytest.mark.parametrize(("partners_move", "points"), [("done", 1), ("skip", 2)])
def test_a_partner_forgives_nothing_but_the_detector_that_stands_in_does(clock, partners_move, points):
    ann, bo = pair(store([line()]), clock)
    bo.mark("a fox [met]")
    bo.move(partners_move)
    assert ann.finish("a fox [met] [the goat]")["you"]["points"] == points


class Appellant:
    """A guest with a browser, who has finished one round."""

    def __init__(self, task, clock, notation=MINE):
        self.client = Client()
        self.client.get("/play/tale/")
        self.guest = Guest(task, clock, player=Player.objects.latest("pk"))
        self.guest.round(notation)
        self.guest.leave()
        self.item = self.guest.player.seats.get().item

    def post(self, action="", span=(0, 0)):
        address = f"/play/tale/rounds/{self.guest.view['id']}/appeals/"
        return self.client.post(address, {"action": action, "start": span[0], "end": span[1]})

    def news(self):
        return self.post().json()["news"]

    def stored(self):
        appeals = self.client.get("/accounts/me/data.json").json()["appeals"]
        return [(" ".join(each["tokens"][slice(*each["span"][:2])]), each["outcome"]) for each in appeals]


@pytest.fixture
def task():
    return store([line(doc="a", sent=0), record("the end", doc="b")])


@pytest.fixture
def ann(task, clock):
    ann = Appellant(task, clock)
    for span in (GOAT, GOAT, MILL):
        assert ann.post("appeal", span).json()["problem"] == ""
    return ann


def test_an_expert_answers_and_the_player_hears_it_once(task, ann, admin_client):
    console = "/console/tasks/tale"
    assert "2 appeals are waiting" in admin_client.get(f"{console}/").text
    assert "1 player thinks that “<bdi>the goat</bdi>”" in admin_client.get(f"{console}/adjudicate/").text
    adjudication.decide(task, ann.item, [], None, "evaluation")  # That is marked blind.
    assert (ann.news(), adjudication.waiting(task)) == ("", ann.item)

    decide = f"{console}/sentences/{ann.item.pk}/decide/"
    admin_client.post(decide, {"spans": json.dumps(marks("a fox met [the goat] by the [old mill]"))})
    news = ann.news()
    assert all(words in news for words in ("agrees with you", "disagrees", "“<bdi>old mill</bdi>”")), news
    assert (ann.news(), adjudication.waiting(task)) == ("", None)
    ann.post("withdraw", MILL)
    assert ann.stored() == [("the old mill", "rejected"), ("the goat", "upheld")]
    assert "agrees with you" in ann.client.get("/accounts/me/").text

    admin_client.post(decide, {"undo": ""})
    assert (ann.stored()[0], adjudication.waiting(task)) == (("the old mill", "open"), ann.item)
    admin_client.post(decide, {"spans": json.dumps(marks(MINE))})
    assert ("the old mill</mark>" in (news := ann.news()), "the goat</mark>" in news) == (True, False)


def test_at_most_three_are_open_and_withdrawing_one_makes_room(ann):
    assert ann.post("appeal", (7, 9)).json()["problem"] == ""
    refused = ann.post("appeal", (8, 9)).json()
    assert ("3 appeals waiting" in refused["problem"], len(refused["appeals"])) == (True, 3)
    first = Appeal.objects.earliest("pk").pk
    for client, left in ((Client(), 3), (ann.client, 2), (ann.client, 2)):
        client.post("/accounts/me/appeals/withdraw/", {"appeal": first})
        assert Appeal.objects.count() == left
    ann.post("withdraw", MILL)
    assert [each["tokens"] for each in ann.post("appeal", (8, 9)).json()["appeals"]] == [[8, 9], [7, 9]]


def test_only_ones_own_unmatched_marks_can_be_appealed(task, ann, clock):
    assert [ann.post("appeal", span).status_code for span in ((0, 2), (2, 3), ("x", ""))] == [400] * 3
    assert ann.post("insist", GOAT).status_code == 400
    other = Appellant(task, clock)
    other.client = ann.client
    assert other.post().status_code == 404


def test_an_appeal_follows_a_correction_or_is_closed_by_it(task, ann):
    def correct(item_id, action, token):
        return correcting.correct(task, item_id, action, token, "", None, Notices()).items

    first, second = correct(ann.item.pk, "split", 5)
    assert ann.stored() == [("the old mill", "open"), ("the goat", "open")]
    assert "has been changed" in ann.post("appeal", (8, 9)).json()["problem"]
    correct(first, "join-tokens", 2)
    assert (ann.stored()[1], "Not decided" in ann.news()) == (("the goat", "closed"), True)
    assert adjudication.waiting(task).pk == second
    adjudication.decide(task, adjudication.waiting(task), marks("by [the old mill]"), None)
    assert ann.stored()[0] == ("the old mill", "upheld")


def test_an_appeal_survives_a_retyped_import_and_its_undoing(task, ann):
    add([record(PLAYED.replace("fox", "vixen"), doc="a", sent=0)], replace=True)
    assert adjudication.waiting(task).sentence.tokens[1] == "vixen"
    undoing.undo(Task.objects.get(), None)
    work()
    assert (adjudication.waiting(task), Appeal.objects.open().count(), len(ann.stored())) == (ann.item, 2, 2)


def test_appeals_end_with_their_sentence_or_their_player(task, ann, clock):
    for retired, outcome in ((True, "closed"), (False, "open")):
        adjudication.set_retired(task, ann.item, retired)
        assert ann.stored()[0][1] == outcome
    bo = Appellant(task, clock, "a fox [met]")
    bo.post("appeal", (2, 3))
    ann.client.post("/accounts/me/delete/")
    assert (Appeal.objects.count(), bo.stored()) == (1, [("met", "open")])
    removing.remove_documents(task, ["a"])
    assert bo.stored() == []
    work()
    assert not Appeal.objects.exists()
