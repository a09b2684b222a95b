from itertools import permutations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from aggregation.agreement import alpha, measure, unitizing_alpha
from aggregation.agreement.alpha import unitizing_over
from spans import InputError
from tests.support.corpus import record, toy_sentences
from tests.support.crowd import judged

DISTANCES = {
    "nominal": lambda a, b: a != b,
    "jaccard": lambda a, b: 1 - len(a & b) / len(a | b),
    "dice": lambda a, b: 1 - 2 * len(a & b) / (len(a) + len(b)),
    "masi": lambda a, b: 1 - len(a & b) / len(a | b) * (1 if a == b else 2 / 3 if a < b or b < a else 1 / 3),
}


def test_krippendorffs_nominal_example():
    """Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability"."""
    coders = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    units = [[None if value == "." else value for value in unit] for unit in zip(*coders, strict=True)]
    assert alpha(units).value == pytest.approx(0.743, abs=5e-4)


def test_krippendorffs_unitizing_example():
    """Content Analysis, 2004, page 254."""
    both = [(180, 240, "k"), (300, 350, "k")]
    ours, theirs = [(225, 295, "c"), (370, 400, "c")], [(220, 300, "c"), (355, 375, "c"), (400, 420, "c")]
    alone = unitizing_alpha([ours, theirs], length=300, begin=150)
    assert (*alone, alone.value) == pytest.approx((0.0144, 0.0532, 0.7286), abs=5e-5)
    assert unitizing_alpha([ours + both, theirs + both], 300, 150).value == pytest.approx(0.8591, abs=5e-4)


def test_stretches_add_up_to_one_continuum():
    stretches = [(6, [[(0, 2, "")], [(1, 3, "")]]), (4, [[], []]), (5, [[(1, 2, "")], [(3, 5, "")]])]
    whole = unitizing_alpha([[(0, 2, ""), (11, 12, "")], [(1, 3, ""), (13, 15, "")]], 15)
    assert unitizing_over(stretches) == pytest.approx(whole)


def test_overlapping_units_are_refused():
    with pytest.raises(InputError, match="overlap"):
        unitizing_alpha([[(0, 3, ""), (1, 2, "")], []], 5)


@pytest.mark.parametrize("name", DISTANCES)
@given(units=st.lists(st.lists(st.frozensets(st.integers(0, 4), min_size=1), max_size=4), max_size=6))
def test_alpha_is_its_definition(name, units):
    distance, pairable = DISTANCES[name], [unit for unit in units if len(unit) > 1]
    values = [value for unit in pairable for value in unit]
    assume(values)
    observed = sum(distance(*pair) / (len(unit) - 1) for unit in pairable for pair in permutations(unit, 2))
    expected = sum(distance(*pair) for pair in permutations(values, 2)) / (len(values) - 1)
    assert alpha(units, name) == pytest.approx((observed / len(values), expected / len(values)), abs=1e-12)


def test_missing_every_inner_mention_is_not_perfect_agreement():
    found = measure([record("a b c d e", players=["[a b [c d]] e", "[a b c d] e"], sent=n) for n in range(5)])
    assert (found.by_depth[0].f1, found.by_depth[1].f1, round(found.pairwise.f1, 1)) == (100, 0, 66.7)
    assert all(each.value < 0.9 for each in found.alphas.values())


def test_full_agreement():
    found = measure([record(answer, players=[answer] * 3) for answer in ("[a [b]] c", "d [e] f", "g h")])
    assert found.pairwise == (100, 100, 100, 9)
    assert [each.value for each in found.alphas.values()] == pytest.approx([1] * 5)


def test_nothing_marked_is_undefined_and_not_nan():
    found = measure([record("a b", players=["a b"] * 2)])
    assert (found.pairwise, found.by_depth) == (None, {})
    assert {each.value for each in found.alphas.values()} == {None}


def test_one_annotator_is_refused():
    with pytest.raises(InputError, match="two annotators"):
        measure([record("a", players=["[a]"])])


def test_the_interval_narrows_with_data_and_order_changes_nothing():
    crowd = judged(toy_sentences(400), 3)
    few, many = measure(crowd[:25]), measure(crowd)
    assert many.pairwise.low < many.pairwise.f1 < many.pairwise.high
    assert 2 * (many.pairwise.high - many.pairwise.low) < few.pairwise.high - few.pairwise.low
    assert measure(crowd[24::-1]) == few
