"""What the profile shows a player of their past, and what the dashboard shows an owner of everyone's."""

import pytest

from corpora.crowd import trust, tutorials
from corpora.models import Player
from corpora.results import adjudication, runs
from game import KIND, tutorial
from game.results import engagement
from game.scores import history, settling
from spans import Span
from tests.support.corpus import marks, record, store, work
from tests.support.table import Guest, play_alone

pytestmark = pytest.mark.django_db

RIGHT, DETECTED = "[a fox] met [the goat]", "[a fox] [met] the goat"


def test_the_profile_shows_rank_rounds_and_what_the_marks_changed(client, clock):
    task = store([record(RIGHT, detectors={"d": DETECTED})])
    client.get("/play/tale/")
    ann = Guest(task, clock, player=Player.objects.get())
    ann.round("[a fox] met [the [goat]]")
    ann.leave()
    runs.aggregate(task)  # The silver is now her own marks, which is no news to her.
    assert history.changes(ann.player, KIND) == history.Changes(waiting=1)
    assert "1 sentence that you marked is waiting" in client.get("/accounts/me/").text
    for _ in range(4):
        play_alone(task, clock, RIGHT)
    runs.aggregate(task)
    work()
    settling.settle_due()

    text = "a fox met the goat "
    assert history.changes(ann.player, KIND) == history.Changes(1, 2, 1, 1, [(True, "the goat", text)], True)
    (past,) = history.past_rounds(history.past_seats(ann.player))
    assert past.marks == [("a fox", "", True), ("the goat", "", True), ("goat", "", False)]
    page = " ".join(client.get("/accounts/me/").text.split())
    for words in ("<b>5</b> of 5", "helped to add", "<bdi>3</bdi> points</b> (<bdi>0</bdi> in the round)"):
        assert words in page
    assert "no rounds here" in client.get("/accounts/me/rounds/?page=2").text

    adjudication.decide(task, task.items.get(), marks("[a fox] met the goat"), None)
    assert history.changes(ann.player, KIND) == history.Changes(1, 1, 0, 1, [(False, "met", text)], True)
    trust.exclude(task, ann.player)
    assert history.changes(ann.player, KIND).sentences == 0


def test_the_measures_of_the_game(admin_client, clock):
    task = store([record(RIGHT, gold=True, role="tutorial"), *[record(RIGHT)] * 4], judgements_wanted=1)
    clock.now = clock.now.replace(hour=9)

    def play(guest, seconds, notation, action="done"):
        guest.play()
        for step in ("mark", "withdraw"):
            guest.move(step, Span(2, 3))
        guest.mark(notation)
        clock.advance(seconds)
        guest.move(action)

    def dashboard():
        task.reports.update(rests_until=task.created_at)
        admin_client.get("/console/tasks/tale/")
        work()
        return " ".join(admin_client.get("/console/tasks/tale/").text.split())

    assert engagement.measure(task) is None
    ann = Guest(task, clock)
    play(ann, 10, RIGHT)
    play(ann, 20, "[a fox]")
    clock.advance(24 * 3600)
    play(ann, 50, RIGHT)
    play(ann, 600, RIGHT)  # Left open, so it is not timed.
    ann.leave()
    assert "From 4 rounds in 2 visits by 1 volunteer." in dashboard()
    bo = Guest(task, clock)
    play(bo, 40, RIGHT)  # Just for fun.
    play(bo, 40, RIGHT, "skip")
    for guest, finished in ((ann, True), (bo, False)):
        tutorial.enrol(task, guest.player, finished=finished)
    tutorials.begin(task, Guest(task, clock).player)

    page = dashboard()
    figures = {"Marks a minute": "3.5", "Seconds a judgement": "20", "Rounds a visit": "1.7"}
    for name, value in (figures | {"Finish the tutorial": "33%", "Return on another day": "50%"}).items():
        assert f"<dt>{name}</dt><dd>{value}</dd>" in page
