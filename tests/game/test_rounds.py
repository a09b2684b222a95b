from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from corpora.crowd import assignments
from corpora.models import Assignment, Item, Judgement, Task
from corpora.results import runs
from game.models import Round, Seat
from game.rules import Refusal
from game.scores import leaderboard
from game.sockets import protocol
from spans import Span
from tests.support.corpus import record, store
from tests.support.table import Guest, pair, play_alone

pytestmark = pytest.mark.django_db

PLAIN, RIGHT, SHORT = "a fox met the goat", "[a fox] met [the goat]", "[a fox] met the goat"


@pytest.fixture
def task():
    return store([record(PLAIN, detectors={"dep": RIGHT})])


def shown(view):
    return [(tuple(mark["span"][:2]), mark["by"], mark["matched"]) for mark in view["marks"]]


class TestOpponents:
    def test_the_cascade(self, task, clock):
        assert play_alone(task, clock)["opponent"]["kind"] == "pipeline"
        runs.aggregate(task)
        # An empty game is not replayed, and one judgement is no silver.
        assert play_alone(task, clock, SHORT)["opponent"]["kind"] == "pipeline"
        replay = play_alone(task, clock, SHORT)
        assert (replay["opponent"]["kind"], shown(replay)) == ("replay", [((0, 2), "you", True)])
        runs.aggregate(task)
        assert play_alone(task, clock)["opponent"]["kind"] == "silver"
        assert Judgement.objects.count() == 4

    def test_last_comes_a_solo_round(self, clock):
        view = play_alone(store([record(PLAIN)]), clock, RIGHT)
        assert (view["opponent"]["kind"], view["result"]["outcome"], view["you"]["points"]) == (
            "none",
            "draw",
            0,
        )

    @pytest.mark.parametrize(
        ("name", "setting", "marks"),
        [("", "high-f1", 1), ("", "high-recall", 2), ("other", "high-recall", 3)],
    )
    def test_a_task_names_its_detector_and_setting(self, clock, name, setting, marks):
        scored = {"best": [[0, 2, "", 0.9], [3, 5, "", 0.3]], "other": [[0, 1], [1, 2], [2, 3]]}
        task = store([record(PLAIN) | {"detectors": scored}])
        Task.objects.update(opponent_detector=name, opponent_setting=setting)
        assert len(play_alone(task, clock)["marks"]) == marks

    def test_a_bots_mark_shows_only_once_matched_and_made(self, task, clock):
        guest = Guest(task, clock)
        guest.play()
        assert shown(guest.mark(SHORT)) == [((0, 2), "you", False)]
        clock.now = guest.visit.refresh(clock.now).wake_at
        assert shown(guest.look()) == [((0, 2), "you", True)]
        clock.advance(60)
        assert shown(guest.look()) == [((0, 2), "you", True)]
        assert shown(guest.move("mark", Span(3, 5)))[1] == ((3, 5), "opponent", True)


class TestPairing:
    def test_the_wait_is_under_five_seconds_and_only_if_someone_is_there(self, task, clock):
        first = Guest(task, clock)
        assert first.play()["type"] == "round"
        second = Guest(task, clock)
        assert second.play()["type"] == "searching"
        clock.advance(4)
        assert second.play()["type"] == "searching"
        clock.advance(0.9)
        assert second.look()["opponent"]["kind"] == "pipeline"

    def test_someone_who_left_is_not_paired(self, task, clock):
        first, second = Guest(task, clock), Guest(task, clock)
        first.play()
        first.leave()
        assert second.play()["opponent"]["kind"] == "pipeline"

    def test_a_pair_gets_an_item_that_is_new_to_both(self, clock):
        task = store([record("one"), record("two")])
        first = Guest(task, clock)
        first.play()
        first.finish()
        second = Guest(task, clock)
        second.play()
        assert (first.play()["tokens"], first.view["opponent"]["kind"]) == (["two"], "human")

    def test_nobody_plays_an_item_twice(self, task, clock):
        guest = Guest(task, clock)
        assert guest.play()["id"] == guest.play()["id"]
        guest.finish()
        assert guest.play() == {"type": "exhausted"}

    def test_a_stranger_cannot_look(self, task, clock):
        first, _ = pair(task, clock)
        with pytest.raises(Refusal, match="no seat"):
            Guest(task, clock).ask(protocol.Look(first.view["id"]))


class TestTwoPeople:
    def test_a_whole_round(self, task, clock):
        ann, bo = pair(task, clock)
        before = bo.view
        ann.mark("[a fox] [met] the goat")
        assert bo.look() == before
        clock.advance(1)
        assert shown(bo.mark(RIGHT)) == [((0, 2), "opponent", True), ((3, 5), "you", False)]
        assert ((3, 5), "opponent", False) in shown(ann.move("done"))
        assert (ann.view["phase"], bo.look()["opponent"]["done"], len(bo.view["marks"])) == (
            "waiting",
            True,
            2,
        )
        bo.move("withdraw", Span(3, 5))
        bo.move("done")
        assert [(v["you"]["points"], v["result"]["outcome"]) for v in (ann.look(), bo.view)] == [
            (1, "won"),
            (1, "lost"),
        ]
        assert Judgement.objects.get(player=bo.player).spans == [[0, 2, ""]]
        assert Seat.objects.get(player=bo.player).marks == [[0, 2, "", 1.0]]

    @pytest.mark.parametrize(("leaves", "seconds"), [(True, 10), (False, 60)])
    def test_a_partner_who_stops_holds_nobody_up_and_can_come_back(self, task, clock, leaves, seconds):
        ann, bo = pair(task, clock)
        if leaves:
            bo.leave()
        ann.finish(RIGHT)
        assert Judgement.objects.get().player == ann.player
        clock.advance(seconds - 1)
        assert ann.look()["phase"] == "waiting"
        clock.advance(1)
        assert ann.look()["result"] == {"outcome": "won", "needed": 2, "detector_stood_in": True}

        assert bo.play()["phase"] == "playing"
        assert bo.finish(SHORT)["result"]["outcome"] == "won"
        assert [(line.rank, line.standing.points, line.standing.won) for line in leaderboard.top(task)] == [
            (1, 4, 1),
            (2, 2, 1),
        ]


class TestSettings:
    def test_held_glints_show_nothing_before_done(self, task, clock):
        Task.objects.update(glints=False)
        ann, bo = pair(task, clock)
        before = ann.mark(SHORT)
        assert (shown(bo.mark(RIGHT))[0], bo.view["you"]["points"]) == (((0, 2), "you", False), 0)
        assert ann.look() == before
        assert shown(ann.move("done"))[0] == ((0, 2), "you", True)
        assert not any(mark["matched"] for mark in bo.look()["marks"])

    def test_in_a_flat_task_nobody_nests(self, clock):
        guest = Guest(store([record(PLAIN, detectors={"d": "[a [fox]] met"})], overlap="flat"), clock)
        guest.play()
        with pytest.raises(Refusal, match="do not overlap"):
            guest.mark("[a [fox]]")
        assert shown(guest.move("done")) == [((0, 2), "you", True)]


class TestSkipping:
    @pytest.mark.parametrize(("notation", "points"), [("", 0), (RIGHT, -2)])
    def test_it_casts_no_vote_shows_nothing_and_costs_what_was_marked(self, task, clock, notation, points):
        guest = Guest(task, clock)
        guest.play()
        guest.mark(notation)
        view = guest.move("skip")
        assert (view["result"]["outcome"], view["you"]["points"], view["set"]) == ("skipped", points, [])
        assert [mark for mark in view["marks"] if mark["by"] == "opponent"] == []
        assert (Judgement.objects.count(), Item.objects.get().claims) == (0, 0)
        assert sum(line.standing.points for line in leaderboard.top(task)) == points
        assert guest.play() == {"type": "exhausted"}
        guest.leave()
        assert play_alone(task, clock)["opponent"]["kind"] == "pipeline"

    def test_the_partner_is_scored_against_the_detector(self, task, clock):
        ann, bo = pair(task, clock)
        bo.mark(SHORT)
        assert bo.move("skip")["phase"] == "finished"
        assert ann.look()["opponent"]["skipped"]
        assert (ann.finish(RIGHT)["you"]["points"], ann.view["result"]["detector_stood_in"]) == (4, True)


class TestFriends:
    def test_they_meet_only_each_other_however_long_it_takes(self, task, clock):
        host, stranger = Guest(task, clock), Guest(task, clock)
        host.play("room")
        for _ in range(10):
            clock.advance(14)
            assert host.look() == {"type": "searching"}
        assert stranger.play()["opponent"]["kind"] == "pipeline"
        assert Guest(task, clock).play("other")["type"] == "searching"
        assert Guest(task, clock).play("room")["id"] == host.look()["id"]

    def test_a_round_is_resumed_only_where_it_began(self, clock):
        task = store([record(f"sentence {number}") for number in range(4)])
        ann = Guest(task, clock, "Ann")
        alone = ann.play()["id"]
        assert ann.play("room") == {"type": "searching"}
        together = Guest(task, clock, "Bo").play("room")["id"]
        assert [ann.look()["id"], ann.play()["id"], ann.play("room")["id"]] == [together, alone, together]
        ann.play()
        ann.finish()
        assert (ann.play()["friendly"], ann.play("another")) == (False, {"type": "searching"})

    def test_the_faster_friend_waits_for_the_other_by_name(self, clock):
        ann, bo = pair(store([record("one"), record("two")]), clock, "room")
        for friend in (ann, bo):
            friend.finish()
        assert ann.play("room") == {"type": "searching", "friend": "Bo"}
        assert bo.play("room")["id"] == ann.look()["id"]

    def test_leaving_the_room_does_not_prolong_the_wait(self, task, clock):
        host = Guest(task, clock)
        host.play("room")
        assert host.play()["type"] == "round"

    def test_both_hear_when_nothing_is_new_to_both(self, clock):
        task = store([record("one"), record("two")])
        ann, bo = Guest(task, clock), Guest(task, clock)
        bo.play("elsewhere")
        ann.round()
        Item.objects.filter(judged=0).update(claims=2)
        ann.play("room")
        assert bo.round()["tokens"] == ["two"]
        assert [bo.play("room"), ann.look()] == [{"type": "exhausted"}] * 2


class TestQuota:
    def test_a_full_task_is_played_for_fun(self, clock):
        task = store([record(PLAIN)], judgements_wanted=1)
        assert [play_alone(task, clock, RIGHT)["votes"] for _ in range(2)] == [True, False]
        assert Judgement.objects.count() == 1

    @pytest.mark.parametrize("place_taken", [True, False])
    def test_an_expired_lease_returns_to_the_pool(self, clock, place_taken):
        task = store([record(PLAIN)], judgements_wanted=1)
        sleeper = Guest(task, clock)
        sleeper.play()
        sleeper.mark(SHORT)
        clock.advance(assignments.LEASE.total_seconds())
        assignments.release_expired(clock.now)
        assert (Item.objects.get().claims, Judgement.objects.count()) == (0, 0)
        if place_taken:
            play_alone(task, clock, RIGHT)
        assert sleeper.move("done")["votes"] != place_taken
        assert (Item.objects.get().claims, Judgement.objects.count()) == (1, 1)

    @pytest.mark.django_db(transaction=True)
    def test_twenty_players_at_once_never_pass_it(self, clock):
        store([record(f"sentence {number}") for number in range(3)], judgements_wanted=3)
        guests = [Guest(Task.objects.get(), clock) for _ in range(20)]

        def at_once(act):
            def in_thread(guest):
                try:
                    act(guest)
                finally:
                    connection.close()

            with ThreadPoolExecutor(len(guests)) as pool:
                list(pool.map(in_thread, guests))

        at_once(Guest.play)
        at_once(Guest.look)
        at_once(lambda guest: guest.finish("[sentence] x"))
        assert Round.objects.filter(opponent="human").count() == 10
        assert list(Item.objects.values_list("judged", "claims")) == [(3, 3)] * 3
        assert (Judgement.objects.count(), Assignment.objects.count()) == (9, 0)
        assert not Seat.objects.filter(finished_at=None).exists()


def test_the_leaderboard_shows_fifteen_and_you(task, clock, client):
    Task.objects.update(judgements_wanted=1)
    for number in range(16):
        play_alone(task, clock, RIGHT, name=f"<i>{number}</i>")
    page = client.get("/play/tale/leaderboard/").text
    assert (page.count('scope="row"'), "<i>" in page, "Sign up" in page) == (15, False, True)
