import pytest
from hypothesis import given
from hypothesis import strategies as st

from game import rules
from game.rules import Action, Board, Hand, Move, Refusal
from spans import Span
from tests.support.corpus import marks

RIGHT = "[[Alice] and [Bob]] left [home]"


def hand(notation):
    return Hand(dict.fromkeys(marks(notation), 1), moves=len(marks(notation)))


@pytest.mark.parametrize(
    ("mine", "points", "outcome"),
    [
        (RIGHT, 8, "won"),
        ("[Alice] and [Bob] left home", 4, "won"),
        ("[Alice] and [Bob] [left] home", 3, "lost"),
        ("Alice and Bob left home", 0, "lost"),
        ("Alice [and] Bob left home", -1, "lost"),
    ],
)
def test_scores(mine, points, outcome):
    assert (rules.points(hand(mine), marks(RIGHT)), rules.outcome(hand(mine), marks(RIGHT))) == (
        points,
        outcome,
    )


def test_nothing_to_match_is_a_draw():
    assert (rules.points(hand(RIGHT), []), rules.outcome(hand(RIGHT), [])) == (0, "draw")


def test_a_withdrawn_mark_still_costs_until_it_is_made_again():
    mine, span = hand("[Alice] and"), Span(0, 1)
    mine.play(Move(Action.WITHDRAW, span, 2))
    assert (mine.marks, rules.points(mine, [span])) == ({}, -1)
    mine.play(Move(Action.MARK, span, 3))
    assert rules.points(mine, [span]) == 2


@pytest.mark.parametrize(
    ("action", "span", "code"),
    [
        ("mark", (0, 2), "repeated"),
        ("mark", (1, 3), "crossing"),
        ("mark", (3, 5), "out-of-range"),
        ("mark", (-1, 1), "out-of-range"),
        ("mark", (2, 2), "out-of-range"),
        ("mark", (2, 3, "PER"), "label"),
        ("withdraw", (2, 3), "not-marked"),
    ],
)
def test_illegal_moves(action, span, code):
    with pytest.raises(Refusal) as refusal:
        rules.check(Board(4), hand("[a b] c d"), Move(Action(action), Span(*span), 2))
    assert refusal.value.code == code


def test_a_long_sentence_allows_a_move_for_each_token():
    busy, move = Hand(moves=rules.MAX_MOVES), Move(Action.MARK, Span(0, 1), 2)
    rules.check(Board(rules.MAX_MOVES + 1), busy, move)
    with pytest.raises(Refusal, match="at most 500 moves"):
        rules.check(Board(40), busy, move)


def test_a_bot_follows_the_clock_and_finishes_with_the_player():
    script = {Span(0, 1): 2.0, Span(1, 2): 9.0}
    assert rules.bot_hand(script, 5, Hand()) == Hand({Span(0, 1): 2.0})
    assert rules.bot_hand(script, 60, Hand(done_at=5)) == Hand({Span(0, 1): 2.0, Span(1, 2): 5}, done_at=5)


spans = st.builds(Span, st.integers(-1, 4), st.integers(0, 5))
moves = st.builds(Move, st.sampled_from([Action.MARK, Action.WITHDRAW]), spans, st.just(1.0))


@given(st.lists(moves | st.just(Move(Action.DONE, None, 1.0)), max_size=30), st.sets(spans, min_size=1))
def test_any_legal_play_nests_and_is_scored_by_the_rule(attempts, opposing):
    mine, ever = Hand(), set()
    for move in attempts:
        try:
            rules.check(Board(4), mine, move)
        except Refusal:
            continue
        assert not mine.done
        mine.play(move)
        ever |= {move.span} - {None}
    assert not any(a.crosses(b) for a in mine.marks for b in mine.marks)
    matches = len(mine.marks.keys() & opposing)
    assert rules.points(mine, opposing) == 2 * matches - (len(ever) - matches)
