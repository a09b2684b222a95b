"""A task that is played as a story."""

import pytest

from corpora import managing
from corpora.models import Player
from corpora.revising import correcting
from game import views
from spans import Notices
from tests.support.corpus import record, store
from tests.support.table import Guest, pair

pytestmark = pytest.mark.django_db


def story(plan, **options):
    """A sentence for each letter: "s" needs judgements, "c" is a check and "x" has all its judgements."""
    fields = {"s": {}, "c": {"gold": True, "role": "check"}, "x": {"players": ["[a]"] * 5}}
    lines = [
        record(f"{n} [a fox] ran off" + " far" * (7 * n % 5), **fields[letter])
        for n, letter in enumerate(plan)
    ]
    task = store(lines, **options)
    managing.change_settings(task, policy="story", trust_bar=0)
    return task


def read(guest, rounds=99):
    numbers = []
    while len(numbers) < rounds and guest.play()["type"] == "round":
        numbers.append(int(guest.finish("0 [a fox]")["tokens"][0]))
    return numbers


@pytest.mark.parametrize(
    ("plan", "order"),
    [
        ("cssccssc", [0, 1, 2, 3, 4, 5, 6, 7]),
        # A check amid finished sentences is passed over with them, until they are played for fun.
        ("xcxcsxs", [3, 4, 6, 0, 2, 5]),
        ("cccccccs", [2, 3, 4, 5, 6, 7]),
    ],
)
def test_sentences_come_in_order_and_checks_only_in_their_place(clock, plan, order):
    assert read(Guest(story(plan), clock)) == order


def test_a_share_of_zero_turns_the_checks_off(clock):
    managing.change_settings(task := story("scs"), check_share=0)
    assert read(Guest(task, clock)) == [0, 2]


def test_a_reader_waits_for_nobody_and_a_friends_room_has_its_own_place(clock):
    task = story("sssssss")
    ann, bo = pair(task, clock, "ours")
    for guest in (ann, bo):
        assert guest.finish()["tokens"][0] == "0"
    assert (read(ann, 2), read(bo, 1)) == ([1, 2], [1])
    ann.play("ours")
    assert bo.play("ours")["tokens"][0] == "3"
    bo.finish()
    assert read(bo) == [2, 4, 5, 6]


def test_a_story_starts_at_its_beginning_after_shuffled_play_and_survives_a_correction(clock):
    managing.change_settings(task := story("ssssssss"), policy="fixed")
    shuffled = read(guest := Guest(task, clock), 3)
    managing.change_settings(task, policy="story")
    rest = [n for n in range(8) if n not in shuffled]
    assert read(guest, 2) == rest[:2]
    correcting.correct(task, guest.player.seats.latest("pk").item_id, "split", 3, "", None, Notices())
    assert read(guest) == rest[2:]


def test_the_text_so_far_comes_in_pages_and_stays_in_its_document(client, clock, monkeypatch):
    monkeypatch.setattr(views, "_STORY_PAGE", 2)
    task = store([record("other", doc="a"), *(record(f"line {n}", doc="b") for n in range(5))])
    client.get("/play/tale/")
    guest = Guest(task, clock, player=Player.objects.get())

    def text_so_far(skip=0):
        return client.get(f"/play/tale/rounds/{guest.view['id']}/story/", {"skip": skip})

    assert (guest.round()["story"], text_so_far().status_code) == (False, 404)
    managing.change_settings(task, policy="story")
    assert (guest.round()["story"], text_so_far().json()["text"]) == (True, "")
    for _ in range(3):
        guest.round()
    assert [text_so_far(skip).json() for skip in (0, 2)] == [
        {"text": "line 1 line 2 ", "sentences": 2, "more": True},
        {"text": "line 0 ", "sentences": 1, "more": False},
    ]
