import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation import AnnotatorRates
from benchmarks import strategies
from corpora.models import Detection
from corpora.results import runs
from game.models import Seat, Unsettled
from game.rules import Board
from game.scores import leaderboard, progress, settling
from game.scores.consensus import Voter, consensus
from spans import Span
from spans.overlap import Overlap
from tests.support.corpus import marks, record, store, toy_sentences
from tests.support.table import Guest, pair, play_alone

RIGHT, SHORT, JUNK = "[a fox] met [the goat]", "[a fox] met the goat", "[a] [fox] [met] [the] [goat]"


def points(task, period=leaderboard.ALL_TIME):
    settling.settle_due()
    return {line.standing.player.nickname: line.standing.points for line in leaderboard.top(task, period)}


def play_together(task, clock, first, second, room=""):
    ann, bo = pair(task, clock, room)
    ann.finish(first)
    bo.finish(second)
    for guest in (ann, bo):
        guest.leave()
    return ann


@pytest.mark.django_db
class TestSettling:
    def test_colluders_keep_their_points_only_until_two_others_have_played(self, clock):
        task = store([record(RIGHT)])
        play_together(task, clock, JUNK, JUNK)
        play_alone(task, clock, RIGHT, name="Cy")
        assert (points(task)["Ann"], points(task)["Bo"]) == (10, 10)
        play_alone(task, clock, RIGHT)
        runs.aggregate(task)
        for period in (leaderboard.ALL_TIME, leaderboard.week_of(clock.now)):
            assert (points(task, period)["Ann"], points(task, period)["Bo"]) == (-5, -5)
        assert not Unsettled.objects.exists()

    @pytest.mark.parametrize("line", [record(RIGHT, gold=True), record(RIGHT, detectors={"d": RIGHT})])
    def test_gold_or_a_detector_settles_at_once(self, clock, line):
        task = store([line])
        play_together(task, clock, JUNK, JUNK)
        assert points(task) == {"Ann": -5, "Bo": -5}

    def test_a_detector_that_was_trained_on_the_sentence_does_not(self, clock):
        task = store([record(RIGHT, detectors={"d": RIGHT})])
        Detection.objects.update(votes=False)
        play_together(task, clock, JUNK, JUNK)
        assert points(task) == {"Ann": 10, "Bo": 10}

    def test_a_replayed_player_counts_as_a_seat(self, clock):
        task = store([record(RIGHT, players=[JUNK])])
        play_alone(task, clock, JUNK)
        play_alone(task, clock, JUNK)
        settling.settle_due()
        replayer = Seat.objects.get(round__opponent="replay")
        assert replayer.accuracy is None

    def test_you_were_right_after_all_is_told_once(self, clock):
        task = store([record(RIGHT)])
        ann = play_together(task, clock, RIGHT, SHORT)
        assert (points(task)["Ann"], progress.take_news(ann.player)) == (1, [])
        for _ in range(2):
            play_alone(task, clock, RIGHT)
        assert points(task)["Ann"] == 4
        assert [news.phrases for news in progress.take_news(ann.player)] == [["the goat"]]
        play_alone(task, clock, RIGHT)
        assert (points(task)["Ann"], progress.take_news(ann.player)) == (4, [])
        profile = progress.profile(ann.player, clock.now.date())
        assert (profile.points, profile.accuracy, len(profile.confirmations)) == (4, [100], 1)

    def test_friends_are_on_no_board(self, clock):
        task = store([record(RIGHT, gold=True)])
        assert play_together(task, clock, RIGHT, RIGHT, room="ours").look()["result"]["outcome"] == "won"
        assert points(task) == {}

    def test_a_late_settlement_goes_to_the_week_of_its_round(self, clock):
        task = store([record(RIGHT), record(RIGHT)])
        then = leaderboard.week_of(clock.now)
        guest = Guest(task, clock, "Ann")
        guest.round(RIGHT)
        guest.leave()
        clock.advance(7 * 24 * 3600)
        for _ in range(3):
            play_alone(task, clock, RIGHT)
        assert (points(task, then), "Ann" in points(task, leaderboard.week_of(clock.now))) == (
            {"Ann": 4},
            False,
        )


class TestConsensus:
    def test_a_reliable_player_outweighs_two_who_click_at_random(self):
        careful, random_clicker = (
            AnnotatorRates(50, 0.9, 0, 0, 0.1, 0.03, 0),
            AnnotatorRates(50, 0, 0.3, 0, 0.7, 0.8, 0),
        )
        voters = [Voter(marks(RIGHT), careful), *[Voter(marks(JUNK), random_clicker)] * 2]
        assert consensus(Board(5), voters, None) == marks(RIGHT)

    def test_people_overrule_a_detector(self):
        assert consensus(Board(5), [Voter(marks(RIGHT))] * 4, dict.fromkeys(marks(JUNK), 1.0)) == marks(RIGHT)

    spans = st.sets(
        st.builds(lambda start, width: Span(start, start + width), st.integers(0, 3), st.integers(1, 3))
    )
    share = st.floats(0, 1)
    rates = st.none() | st.builds(AnnotatorRates, st.integers(0, 10**6), *[share] * 6)

    @given(
        st.lists(st.builds(Voter, spans, rates), min_size=2, max_size=5), st.sampled_from(["flat", "nested"])
    )
    def test_it_is_always_an_answer_that_could_be_played(self, voters, overlap):
        board = Board(6, overlap=Overlap(overlap))
        answer = consensus(board, voters, None)
        assert board.playable(answer) == answer
        assert set(answer) <= {span for voter in voters for span in voter.marks}


def test_careful_play_leads_the_simulated_strategies():
    results = strategies.simulate(toy_sentences(300), random.Random(0))
    assert max(results["points"], key=results["points"].get) == "careful"
    assert max(results["round_points"], key=results["round_points"].get) == "colluding"
