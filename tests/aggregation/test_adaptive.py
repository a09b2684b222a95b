from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aggregation import aggregate
from aggregation.adaptive import UNJUDGED, Standing, after_claim, forecast, is_confident, priority
from spans import Sentence, Span
from spans.scoring import score
from tests.support.corpus import toy_sentences
from tests.support.crowd import judged

pytestmark = pytest.mark.filterwarnings("error")

USUAL = Standing(tokens=20, judgements=2, doubt=1.0, spans=5, expected_right=4.6)
SETTLED = USUAL._replace(doubt=0.05, expected_right=4.98)
NEW = Standing(tokens=10, judgements=0, doubt=0, spans=0, expected_right=0)

judged_standings = st.builds(
    lambda tokens, judgements, doubt, spans, share: Standing(tokens, judgements, doubt, spans, spans * share),
    *(st.integers(1, 60), st.integers(1, 9), st.floats(0, 20), st.integers(0, 12), st.floats(0, 1)),
)


def standings_of(sentences):
    silver = aggregate(sentences)
    return list(map(Standing.of, sentences, silver.spans, silver.doubt)), silver.spans


def test_a_standing_sums_up_an_item():
    sentence = Sentence(["a", "b", "c"], annotations={"x": [], "y": [Span(0, 1)]})
    assert Standing.of(sentence, {Span(0, 1): 0.75, Span(1, 3): 0.5}, 0.9) == (3, 2, 0.9, 2, 1.25)


@pytest.mark.parametrize("change", [{"doubt": 2.0}, {"tokens": 10}, {"judgements": 1}])
def test_priority_favours_more_doubt_fewer_tokens_and_fewer_judgements(change):
    assert priority(USUAL._replace(**change)) > priority(USUAL)


@given(judged_standings)
def test_every_item_gets_one_judgement_first_and_a_claim_lowers_its_priority(standing):
    assert 0 < after_claim(priority(standing)) < priority(standing) < priority(NEW) == UNJUDGED
    assert after_claim(UNJUDGED) >= after_claim(priority(standing))


def test_confidence_is_the_items_estimated_f1():
    assert is_confident(USUAL, 0.9)
    assert not is_confident(USUAL, 0.91)


def test_an_item_that_all_leave_empty_retires():
    assert is_confident(Standing(4, 3, 0.02, 0, 0), 0.95)


def test_nothing_retires_on_one_judgement_or_at_full_confidence():
    certain = Standing(4, 1, 0, 2, 2)
    assert not is_confident(certain, 0)
    assert not is_confident(certain._replace(judgements=9), 1)


def test_there_is_no_forecast_without_a_judgement():
    assert forecast([], most=5, adaptive=True) == forecast([NEW], most=5, adaptive=True) == []


def test_unjudged_items_come_first_and_get_a_lower_f1_than_those_judged_twice():
    now, once, *_ = forecast([USUAL, NEW, NEW], most=3, adaptive=True)
    assert now == forecast([USUAL], most=3, adaptive=True)[0]
    assert (once.judgements, once.tokens) == (2, 20)
    assert once.f1 < now.f1


def test_the_adaptive_forecast_rises_sooner_to_the_same_end():
    items = [USUAL, SETTLED] * 50
    adaptive, even = (forecast(items, most=5, adaptive=choice) for choice in (True, False))
    assert all(a.f1 > e.f1 for a, e in zip(adaptive[1:-1], even[1:-1], strict=True))
    assert adaptive[-1] == pytest.approx(even[-1])


@settings(max_examples=60)
@given(judged_standings, st.lists(judged_standings | st.just(NEW)), st.integers(1, 12), st.booleans())
def test_a_forecast_rises_and_ends_with_every_item_at_the_maximum(one, others, most, adaptive):
    items = [one, *others]
    points = forecast(iter(items), most=most, adaptive=adaptive)
    wanted = [max(most - item.judgements, 0) for item in items]
    assert points[0][:2] == (0, 0)
    assert points[-1][:2] == (
        sum(wanted),
        sum(n * item.tokens for n, item in zip(wanted, items, strict=True)),
    )
    assert len(points) <= 42
    assert all(0 <= point.f1 <= 100 + 1e-9 for point in points)
    assert all(a.judgements < b.judgements and a.tokens <= b.tokens for a, b in pairwise(points))
    assert all(a.f1 <= b.f1 + 1e-9 for a, b in pairwise(points[NEW in items :]))


@pytest.mark.parametrize("players", [1, 2, 4])
def test_checks_with_many_judgements_give_a_true_estimate_for_items_with_few(players):
    checks = [replace(check, role="check") for check in judged(toy_sentences(100, seed=1), 8)]
    items = judged(toy_sentences(300), players)
    standings, spans = standings_of(items + checks)
    true = score((found, item.gold) for found, item in zip(spans, items, strict=False)).f1
    assert forecast(standings[: len(items)], most=8, adaptive=True)[0].f1 == pytest.approx(true, abs=4)


def test_an_empty_answer_from_a_careless_player_is_asked_about_again_sooner():
    crowd, blank = judged(toy_sentences(150), 4), next(toy_sentences(1))
    best = max((rates := aggregate(crowd).annotators), key=lambda name: rates[name].exact)
    standings, _ = standings_of([replace(blank, annotations={name: []}) for name in ("p0", best)] + crowd)
    assert priority(standings[0]) > 2 * priority(standings[1])
