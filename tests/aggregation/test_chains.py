"""Merging and scoring coreference chains. The workers here are simulated."""

import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation.chains import aggregate_chains, measure_agreement
from spans import InputError
from spans.chains import joined, score
from tests.support.corpus import write_lines

groups = st.lists(st.lists(st.integers(0, 7), max_size=4), max_size=4)


def passage(**annotations):
    words = [f"w{number}" for number in range(8)]
    return {
        "sentences": [words],
        "mentions": [[0, at, at + 1] for at in range(8)],
        "annotations": annotations,
    }


def test_the_score_matches_the_reference_scorers_worked_example():
    """From Pradhan and colleagues (2014), Scoring Coreference Partitions of Predicted Mentions."""
    found = score([(["ab", "cd", "fghi"], ["abc", "defg"])])
    assert found == pytest.approx((40, 500 / 11, 52), abs=0.01)


@given(groups)
def test_joined_groups_are_disjoint_and_score_100_against_themselves(some):
    chains = joined(some)
    assert sorted(mention for chain in chains for mention in chain) == sorted(
        {each for group in some for each in group}
    )
    assert all(any(set(group) <= set(chain) for chain in chains) for group in some if group)
    assert score([(chains, chains)]).conll == pytest.approx(100 * any(len(chain) > 1 for chain in chains))


@given(st.lists(st.lists(groups, max_size=3), min_size=1, max_size=3))
def test_the_chains_are_consistent_and_each_later_mention_has_a_link(crowd):
    silver = aggregate_chains(passage(**dict(zip("abc", answers, strict=False))) for answers in crowd)
    assert len(silver.passages) == len(crowd)
    for chains, links in silver.passages:
        assert joined(chains) == chains
        assert [link[:2] for link in links] == [pair for c in chains for pair in zip(c[1:], c, strict=False)]
        assert all(0 <= link.probability <= 1 for link in links)


def test_one_answer_or_a_unanimous_one_stands():
    chains = [[0, 3, 5], [1, 2]]
    assert aggregate_chains([passage(a=chains)]).passages[0].chains == chains
    assert aggregate_chains([passage(a=chains, b=chains)]).passages[0].chains == chains


def test_a_worker_who_links_at_random_is_found_out_and_overruled():
    rng = random.Random(0)
    truths = [[sorted(rng.sample(range(8), 3))] for _ in range(30)]
    silver = aggregate_chains(passage(a=each, b=each, careless=[rng.sample(range(8), 4)]) for each in truths)
    assert silver.annotators["careless"].invented > 3 * silver.annotators["a"].invented
    assert score(zip((each.chains for each in silver.passages), truths, strict=True)).conll > 95


def test_a_phrase_is_not_linked_to_one_inside_it_on_one_persons_word():
    nested = {"sentences": [["his", "dog"]], "mentions": [[0, 0, 2], [0, 0, 1]]}
    assert aggregate_chains([nested | {"annotations": {"a": [[0, 1]], "b": []}}]).passages[0].chains == []


def test_agreement_is_perfect_only_for_equal_chains():
    same, other = (
        measure_agreement([passage(a=[[0, 1], [2, 3, 4]], b=b)]) for b in ([[4, 3, 2], [1, 0]], [[0, 1, 2]])
    )
    assert (same.pairwise.conll, same.alpha.value) == pytest.approx((100, 1))
    assert (other.pairwise.muc, other.alpha.value < 0.5) == (pytest.approx(40), True)
    with pytest.raises(InputError, match="two annotators"):
        measure_agreement([passage(a=[])])


def test_the_command_adds_chains_to_each_line_and_names_a_bad_one(site, tmp_path):
    lines = [passage(a=[[0, 1]]) | {"doc": "d", "gold": "is never read"}, passage()]
    done = site.run("chains", write_lines(tmp_path / "a.jsonl", lines))
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["doc"], first["chains"], second["chains"]) == ("d", [[0, 1]], [])
    assert "line 2" in done.stderr
    refused = site.run(
        "chains", write_lines(tmp_path / "b.jsonl", [passage(), passage(a=[[0, 8]])]), status=1
    )
    assert ('line 2: the chains of "a"' in refused.stderr, refused.stdout) == (True, "")


def test_a_linker_settles_a_split_vote_but_never_overrules_a_crowd_that_agrees():
    def chains_with(links, **annotations):
        guess = np.zeros((8, 8))
        guess[tuple(zip(*links, strict=True))] = 1
        return aggregate_chains([passage(**annotations)], linker=lambda _: guess).passages[0].chains

    split = {"a": [[0, 1], [2, 3]], "b": [], "c": []}
    assert chains_with([(0, 1)], **split) == [[0, 1]]
    assert [2, 3] in chains_with([(0, 1)], a=[[2, 3]])
    agreed = [passage(a=[[2, 3, 4]], b=[[2, 3, 4]])] * 20
    assert aggregate_chains(agreed, linker=lambda _: np.ones((8, 8))).passages[0].chains == [[2, 3, 4]]
