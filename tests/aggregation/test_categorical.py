import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation import dawid_skene, weighted_vote
from spans import InputError

pytestmark = pytest.mark.filterwarnings("error")


def test_the_papers_weighted_vote():
    assert weighted_vote([("no", 0.75), ("yes", 0.75), ("yes", 1.0)]) == ("yes", pytest.approx(0.7))


@pytest.mark.parametrize(
    ("votes", "verdict"), [([], (None, 0)), ([("a", 0)], (None, 0)), ([("a", 1), ("b", 1)], (None, 0.5))]
)
def test_a_vote_without_a_winner(votes, verdict):
    assert weighted_vote(votes) == verdict


def test_trust_cannot_be_negative():
    with pytest.raises(InputError):
        weighted_vote([("a", -1)])


def test_it_recovers_simulated_annotators():
    rng, labels = random.Random(0), ["cat", "dog", "owl"]
    accuracies = {"sharp": 0.95, "fair": 0.8, "guess": 1 / 3, "guess too": 1 / 3, "poor": 0.5}
    truth = {item: rng.choice(labels) for item in range(1500)}
    votes = [
        (
            item,
            name,
            label if rng.random() < accuracy else rng.choice([x for x in labels if x != label]),
        )
        for item, label in truth.items()
        for name, accuracy in accuracies.items()
    ]
    found = dawid_skene(votes, max_iterations=500)
    assert found.converged
    assert sum(found.answers[item] == label for item, label in truth.items()) > 0.93 * len(truth)
    for name, confusion in zip(found.annotators, found.confusions, strict=True):
        assert confusion.diagonal().mean() == pytest.approx(accuracies[name], abs=0.05)


@pytest.mark.parametrize(
    ("votes", "answers"),
    [([], {}), ([(1, "a", "x")], {1: "x"}), ([(1, "a", "x"), (2, "a", "y")], {1: "x", 2: "y"})],
)
def test_degenerate_votes(votes, answers):
    assert dawid_skene(votes).answers == answers


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 3), st.integers(0, 2)), min_size=1, max_size=30))
def test_order_names_and_container_change_nothing(votes):
    options = {"max_iterations": 10, "tolerance": 0}
    found = dawid_skene(votes, **options)
    assert found.posteriors.sum(axis=1) == pytest.approx(1, abs=1e-5)
    for other in (np.array(votes), [(item, f"w{3 - name}", label) for item, name, label in reversed(votes)]):
        again = dawid_skene(other, **options)
        assert again.items == found.items
        assert again.posteriors == pytest.approx(found.posteriors, abs=1e-3)
