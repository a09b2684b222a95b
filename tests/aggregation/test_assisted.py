"""A detector whose spans were filled in for an annotator has had its say."""

import pytest

from aggregation import aggregate
from spans import InputError
from spans.formats.jsonl import from_record, to_record
from tests.support.corpus import marks, record, toy_sentences

RIGHT, WRONG = "[the fox] met [a goat] .", "the [fox met] a goat ."


def test_it_has_no_vote_of_its_own_on_that_sentence():
    crowd = list(toy_sentences(40))
    for each in crowd:
        each.annotations, each.detectors = (
            dict.fromkeys("ab", each.gold),
            {"d": dict.fromkeys(each.gold, 0.9)},
        )
    people = record(RIGHT, players=[WRONG, RIGHT])
    with_vote = people | record(RIGHT, detectors={"d": WRONG})
    assisted = with_vote | {"assisted": {"p0": {"detector": "d", "spans": marks(WRONG)}}}
    silver = aggregate([*crowd, people, with_vote, assisted])
    without, counted, once = silver.spans[-3:]
    assert (silver.untested_detectors, once, counted != without) == ([], without, True)


def test_accepting_its_suggestions_does_not_prove_it():
    lines = [record(f"{RIGHT} n{n}", players=[RIGHT, RIGHT], detectors={"d": RIGHT}) for n in range(30)]
    assisted = {"assisted": {"p0": {"detector": "d", "spans": marks(RIGHT)}}}
    assert aggregate(lines).untested_detectors == []
    assert aggregate([line | assisted for line in lines]).untested_detectors == ["d"]


@pytest.mark.parametrize("value", [True, "yes", {}, {"ann": 3}, {"ann": {"detector": "d", "spans": []}}])
def test_the_field_is_written_as_it_was_read_even_if_it_is_the_users_own(value):
    assert to_record(from_record({"tokens": ["a"], "assisted": value}))["assisted"] == value


def test_its_spans_must_fit_the_sentence():
    with pytest.raises(InputError, match='"assisted" of "ann" ends past'):
        from_record({"tokens": ["a"], "assisted": {"ann": {"detector": "d", "spans": [[0, 2]]}}})
