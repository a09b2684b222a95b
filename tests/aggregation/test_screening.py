"""Simulated nuisance players, and the honest ones who must not be mistaken for them."""

import random
from dataclasses import replace

import pytest

from aggregation import SpanModel, aggregate
from spans import Sentence, Span
from spans.scoring import score
from tests.support.corpus import toy_sentences
from tests.support.crowd import judged

pytestmark = pytest.mark.filterwarnings("error")


def at_random(length, rng):
    start = rng.randrange(length)
    return [Span(start, min(length, start + rng.randint(1, 3)))]


# Each takes the sentence's length, a generator that the ring shares, and the member's own.
STRATEGIES = {
    "the first three tokens": lambda n, shared, own: [Span(0, 3)],
    "each of the last two": lambda n, shared, own: [Span(n - 2, n - 1), Span(n - 1, n)],
    "the whole sentence": lambda n, shared, own: [Span(0, n)],
    "every token": lambda n, shared, own: [Span(i, i + 1) for i in range(n)],
    "nothing": lambda n, shared, own: [],
    "the same random span": lambda n, shared, own: at_random(n, shared),
    "their own random spans": lambda n, shared, own: at_random(n, own),
}


def honest(count=100, players=2):
    rng = random.Random(1)
    return [
        replace(s, annotations={f"h{n}": [g for g in s.gold if rng.random() < 0.75] for n in range(players)})
        for s in toy_sentences(count)
    ]


def with_ring(sentences, marks, is_fresh=False):
    return [
        replace(s, annotations=s.annotations | {f"r{n}" + f"/{i}" * is_fresh: marks(i, s) for n in range(3)})
        for i, s in enumerate(sentences)
    ]


def blindly(strategy):
    own = random.Random(0)
    return lambda i, s: STRATEGIES[strategy](len(s.tokens), random.Random(i), own)


def f1(silver, sentences):
    return score(zip(silver.spans, (s.gold for s in sentences), strict=True)).f1


def discounted(silver):
    return [name for each in silver.discounted for name in each]


@pytest.mark.parametrize("is_fresh", [False, True])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_blind_ring_of_three_costs_two_honest_players_at_most_three_points(strategy, is_fresh):
    crowd = honest()
    silver = aggregate(with_ring(crowd, blindly(strategy), is_fresh))
    assert f1(silver, crowd) >= f1(aggregate(crowd), crowd) - 3
    assert len(discounted(silver)) > 200
    assert all(name.startswith("r") for name in discounted(silver))


def test_fresh_guests_are_discounted_where_a_short_sentence_cuts_their_pattern_off():
    crowd = [*honest(), Sentence(["Oh", "!"], annotations={"h0": [], "h1": []})]
    silver = aggregate(with_ring(crowd, lambda _, s: [Span(0, min(3, len(s.tokens)))], is_fresh=True))
    assert (silver.spans[-1], len(silver.discounted[-1])) == ({}, 3)


def test_one_honest_player_is_enough_to_expose_a_blind_ring_as_one_group():
    crowd = honest(players=1)
    silver = aggregate(with_ring(crowd, blindly("the same random span")))
    assert silver.spans == aggregate(crowd).spans
    assert {group for each in silver.discounted for group in each.values()} == {"blind:ring r0"}


@pytest.mark.parametrize("is_fresh", [False, True])
def test_a_ring_that_copies_one_sloppy_answer_counts_once(is_fresh):
    crowd = honest()
    ring = with_ring(
        crowd, lambda i, s: [g for g in s.gold if random.Random(f"{i}{g}").random() < 0.6], is_fresh
    )
    silver = aggregate(ring)
    assert f1(silver, crowd) >= f1(aggregate(crowd), crowd) - 3
    assert max(map(len, silver.discounted)) == 2
    assert all(group.startswith("copy:") for each in silver.discounted for group in each.values())


@pytest.mark.parametrize("is_fresh", [False, True])
@pytest.mark.parametrize("others", [0, 1, 2])
def test_people_who_agree_because_they_are_right_are_no_ring(others, is_fresh):
    crowd = with_ring(honest(players=others), lambda _, s: s.gold, is_fresh)
    silver = aggregate(crowd)
    assert (discounted(silver), f1(silver, crowd)) == ([], 100)


@pytest.mark.parametrize("players", [2, 4, 6, 10])
def test_a_classroom_in_which_everyone_plays_one_round_is_not_suspect(players):
    crowd = [
        replace(s, annotations={f"{name}/{i}": marks for name, marks in s.annotations.items()})
        for i, s in enumerate(honest(300, players=players))
    ]
    assert discounted(aggregate(crowd)) == []


@pytest.mark.parametrize("is_fresh", [False, True])
def test_people_who_accept_a_detectors_suggestions_are_no_ring(is_fresh):
    crowd = [replace(s, detectors={"d": dict.fromkeys(s.gold[::2], 0.9)}) for s in honest()]
    assert discounted(aggregate(with_ring(crowd, lambda _, s: list(s.detectors["d"]), is_fresh))) == []


@pytest.mark.parametrize("is_fresh", [False, True])
def test_nine_shared_sentences_are_no_evidence(is_fresh):
    crowd = honest()
    assert discounted(aggregate(with_ring(crowd[:9], blindly("every token"), is_fresh) + crowd[9:])) == []


def test_the_next_honest_guest_counts_and_the_next_nuisance_does_not():
    crowd = honest(101)
    model = SpanModel.fit(with_ring(crowd[:100], blindly("the whole sentence"), is_fresh=True))
    last = crowd[100]
    answers = {"honest": last.gold, "nuisance": [Span(0, len(last.tokens))]}
    silver = model.predict([replace(last, annotations=answers)])
    assert (set(silver.spans[0]), list(silver.discounted[0])) == (set(last.gold), ["nuisance"])


def test_a_sentence_with_only_blind_judgements_has_no_spans_and_stays_in_doubt():
    crowd = honest()
    crowd[0].annotations.clear()
    silver = aggregate(with_ring(crowd, blindly("the whole sentence")))
    assert silver.spans[0] == {}
    assert silver.doubt[0] > 1


def test_the_simulated_crowds_random_clicker_is_the_only_one_discounted():
    assert set(discounted(aggregate(judged(toy_sentences(200), 5)))) <= {"p0"}
