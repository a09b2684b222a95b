import pytest
from hypothesis import given
from hypothesis import strategies as st

from shellnouns import answers, rating
from spans import Span

TOKENS = ["He", "knew", "that", "the", "keel", "was", "rusting", "."]


def test_the_papers_example_gives_yes_at_seven_tenths():
    no, yes = Span(0, 1, "0"), Span(0, 1, "-1")
    assert answers.decide(TOKENS, [(no, 0.75), (yes, 0.75), (yes, 1.0)]) == (yes, 0.7)


def test_that_x_and_x_are_one_answer_in_its_longer_form():
    votes = [Span(2, 7), Span(3, 7), Span(0, 7)]
    assert answers.decide(TOKENS, [(vote, 1) for vote in votes]) == (Span(2, 7), 0.6667)


@given(st.floats(0.01, 1))
def test_four_equal_votes_of_eight_are_a_half_whatever_the_trust(trust):
    labels = ["-1"] * 4 + ["0", "0", "-2", "none"]
    assert answers.decide(TOKENS, [(Span(0, 1, label), trust) for label in labels]) == (Span(0, 1, "-1"), 0.5)


@pytest.mark.parametrize(("confidence", "band"), [(0.49, 0), (0.5, 1), (0.6, 2), (0.8, 3), (0.99, 3), (1, 4)])
def test_bands_start_where_the_papers_do(confidence, band):
    assert answers.band_of(confidence) == band


@given(st.lists(st.sampled_from(["-1"] * 6 + ["0", "-2", "none"]), max_size=30))
def test_the_previous_sentence_is_never_more_than_half_of_the_gold_asked(pool):
    asked, others = [], sum(label != "-1" for label in pool)
    wanted = others + min(others, len(pool) - others)
    while (index := answers.next_in_balance(pool, asked)) is not None:
        asked.append(pool.pop(index))
        assert 2 * asked.count("-1") <= len(asked)
    assert len(asked) == wanted


def test_table_five_of_the_paper():
    table = [[171, 44, 11, 7], [12, 27, 7, 4], [2, 4, 6, 1], [1, 2, 0, 1]]
    pairs = [
        (a, b)
        for a, row in zip(rating.GRADES, table, strict=True)
        for b, count in zip(rating.GRADES, row, strict=True)
        for _ in range(count)
    ]
    found = rating.comparison(pairs)
    assert (found["acceptable"], found["total"]) == (254, 300)
    assert [row["counts"] for row in found["rows"]] == table
    assert ([row["total"] for row in found["rows"]], found["column_totals"]) == (
        [233, 50, 13, 4],
        [186, 77, 24, 13],
    )
