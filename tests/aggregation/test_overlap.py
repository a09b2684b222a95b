import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation import aggregate
from spans import InputError, Span, to_brackets
from spans.overlap import Overlap
from tests.support.corpus import marks, parsed, record

pytestmark = pytest.mark.filterwarnings("error")


def three_of_four(first, second, sentences=50):
    """Two spans a sentence, each missed by a different one of four players."""
    rng, lines = random.Random(0), []
    for number in range(sentences):
        names = rng.sample("abcd", 4)
        answers = dict(zip(names, [[first], [second], [first, second], [first, second]], strict=True))
        lines.append({"tokens": [f"w{number}-{token}" for token in range(8)], "annotations": answers})
    return lines


def test_a_crossing_task_keeps_the_crossing_spans_that_most_players_marked():
    silver = aggregate(three_of_four([1, 4], [3, 6]), overlap="crossing").spans
    assert all(set(spans) == {Span(1, 4), Span(3, 6)} for spans in silver)


def test_a_crossing_task_keeps_only_one_of_two_rival_boundaries():
    answers = {"a": [[0, 2]], "b": [[0, 2]], "c": [[1, 3]], "d": [[1, 3]]}
    assert (
        len(aggregate([{"tokens": list("abcd"), "annotations": answers}], overlap="crossing").spans[0]) == 1
    )


def test_a_nested_task_keeps_a_nested_pair_even_if_nesting_is_rare():
    rivals = [record("a b c d", players=["[a b c] d"] * 2 + ["a [b c] d"] * 2)] * 100
    silver = aggregate([*three_of_four([1, 4], [3, 4], sentences=1), *rivals], overlap="nested").spans
    assert (set(silver[0]), {len(spans) for spans in silver[1:]}) == ({Span(1, 4), Span(3, 4)}, {1})


@pytest.mark.parametrize("method", ["spans", "madge", "majority"])
def test_a_flat_task_publishes_no_nested_span(method):
    sentence = parsed("Bank/PROPN/ROOT/0 of/ADP/prep/1 England/PROPN/pobj/2")
    sentence.annotations = dict.fromkeys("abc", marks("[Bank of [England]]"))
    published = {rule: aggregate([sentence], method, overlap=rule).spans[0] for rule in ("flat", "nested")}
    assert to_brackets(sentence.tokens, published["nested"]) == "[Bank of [England]]"
    assert len(published["flat"]) == 1


answers = st.lists(
    st.builds(lambda start, width: [start, start + width], st.integers(0, 3), st.integers(1, 3))
)
lines = st.fixed_dictionaries(
    {
        "tokens": st.just(list("abcdef")),
        "annotations": st.dictionaries(st.sampled_from("pqrs"), answers),
        "detectors": st.dictionaries(st.sampled_from("de"), answers),
        "gold": answers,
        "role": st.sampled_from(["evaluation", "check"]),
    }
)


@given(st.lists(lines, max_size=4), st.sampled_from(Overlap))
def test_silver_always_obeys_the_stated_rule(given_lines, rule):
    for spans in aggregate(given_lines, overlap=rule.value).spans:
        assert not any(rule.forbids(a, b) for a, b in combinations(spans, 2))


def test_an_unknown_rule_is_refused():
    with pytest.raises(InputError, match='"deep" is not an overlap rule; choose from flat, nested, crossing'):
        aggregate([], overlap="deep")
