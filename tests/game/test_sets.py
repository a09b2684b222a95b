from datetime import timedelta

import pytest

from game.scores import progress
from tests.support.corpus import record, store
from tests.support.table import Guest

pytestmark = pytest.mark.django_db


@pytest.fixture
def task():
    return store([record("w " * (3 + length), detectors={"d": "[w]"}) for length in range(10, 0, -1)])


def test_each_set_climbs_from_short_sentences_to_long(task, clock):
    guest, views = Guest(task, clock), []
    for notation in ["[w]", "[w]", "", "[w]", "[w]", "[w]"]:
        clock.advance(10)
        views.append(guest.round(notation))
        if len(views) == 5:
            assert progress.latest_set(task, guest.player) == (["won", "won", "lost", "won", "won"], 8, 2)
    assert [len(view["tokens"]) for view in views] == [5, 7, 9, 11, 13, 4]
    assert [view["you"]["streak"] for view in views] == [1, 2, 0, 1, 2, 3]
    assert views[-1]["set"] == ["won"]


def test_every_sentence_is_dealt_in_the_end(task, clock):
    guest = Guest(task, clock)
    while guest.play()["type"] == "round":
        guest.move("skip")
    assert guest.player.seats.count() == 10


def test_days_in_a_row(task, clock):
    guest = Guest(task, clock)
    for days in (0, 2, 1, 0, 1):
        clock.advance(days * 24 * 3600)
        guest.round()
    today = clock.now.date()
    assert [progress.days_in_a_row(guest.player, today + timedelta(days=later)) for later in range(3)] == [
        3,
        3,
        0,
    ]
