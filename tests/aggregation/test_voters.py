"""Who has a say: detectors once they have earned it, and experts always."""

import random
from dataclasses import replace

import pytest

from aggregation import aggregate
from spans import InputError, Span, to_brackets
from spans.scoring import score
from tests.support.corpus import record, toy_sentences
from tests.support.crowd import judged


def f1(sentences, skip=0):
    pairs = list(zip(aggregate(sentences).spans, (s.gold for s in sentences), strict=True))
    return score(pairs[skip:]).f1


def as_checks(sentences, count):
    return [replace(s, role="check") for s in sentences[:count]] + sentences[count:]


def with_a_poor_detector(sentences):
    """It is sure of half the gold, and of every last token."""
    return [
        replace(
            s, detectors={"d": dict.fromkeys([*s.gold[::2], Span(len(s.tokens) - 1, len(s.tokens))], 0.99)}
        )
        for s in sentences
    ]


@pytest.mark.parametrize("checks", [0, 3, 10, 40])
def test_a_careful_lone_annotator_is_not_overruled_by_a_poor_detector(checks):
    alone = [replace(s, annotations={"me": s.gold}) for s in with_a_poor_detector(toy_sentences(100))]
    assert f1(as_checks(alone, checks), skip=checks) == 100
    assert aggregate(as_checks(alone, checks)).untested_detectors == ["d"]


def test_a_detector_that_follows_another_scheme_changes_nothing_however_long_it_is_tested():
    crowd = judged(toy_sentences(100), 2)
    beside = [replace(s, detectors={"d": {Span(1, 2): 0.9, s.gold[0]: 0.9}}) for s in crowd]
    assert aggregate(beside).spans == aggregate(crowd).spans


def test_a_good_detector_helps_a_single_player_once_checks_or_other_people_have_tested_it():
    rng, sentences = random.Random(0), list(toy_sentences(200))
    for s in sentences:
        s.detectors["d"] = {span: 0.9 for span in s.gold if rng.random() < 0.9}
    alone = judged(sentences, 1)
    untested = f1(alone, skip=30)
    assert untested == f1([replace(s, detectors={}) for s in alone], skip=30)
    assert f1(as_checks(alone, 30), skip=30) > untested + 10
    assert f1(judged(sentences, 3)[:30] + alone[30:], skip=30) > untested + 10


@pytest.mark.parametrize(
    ("own", "expected"), [("[Ann]PER", "[Ann]PER met [Paris]LOC"), ("[Ann]", "[Ann] met [Paris]")]
)
def test_a_detectors_span_keeps_its_label_unless_the_task_has_none(own, expected):
    found = {"d": "[Ann]PER met [Paris]LOC"}
    checks = [
        record(f"Ann met Paris {n}", players=[f"{own} met Paris {n}"], detectors={"d": f"{found['d']} {n}"})
        | {"role": "check", "gold": [[0, 1, "PER"], [2, 3, "LOC"]]}
        for n in range(12)
    ]
    line = record("Ann met Paris", players=[f"{own} met Paris"], detectors=found)
    assert to_brackets(line["tokens"], aggregate([line, *checks]).spans[0]) == expected


def test_a_detectors_label_is_kept_while_nobody_has_marked_anything():
    checks = [
        record(f"Paris won {n}", players=[f"Paris won {n}"], detectors={"d": f"[Paris]LOC won {n}"})
        | {"role": "check", "gold": [[0, 1, "LOC"]]}
        for n in range(12)
    ]
    line = record("Paris lost", players=["Paris lost"], detectors={"d": "[Paris]LOC lost"})
    assert list(aggregate([line, *checks]).spans[0]) == [Span(0, 1, "LOC")]


def by_experts(experts, crowd, **fields):
    line = record(experts[0], players=[*experts, *crowd]) | fields
    silver = aggregate([line], experts=list(line["annotations"])[: len(experts)])
    return to_brackets(line["tokens"], silver.spans[0])


@pytest.mark.parametrize("answer", ["[the cat]PET sat down", "the cat sat down", "[the [cat]] sat down"])
def test_the_crowd_does_not_overturn_an_expert(answer):
    assert by_experts([answer], ["the [cat]X [sat]X down"] * 9) == answer


def test_experts_decide_by_majority_and_the_crowd_breaks_their_ties():
    long, short = "[the cat] sat down", "the [cat] sat down"
    assert by_experts([long, long, short], [short] * 5) == long
    assert by_experts([long, short], [short]) == short
    assert by_experts([long, short], [long]) == long


def test_a_checks_gold_comes_before_an_expert():
    assert by_experts(["[a] b"], [], role="check", gold=[[1, 2]]) == "a [b]"


def test_an_experts_answers_teach_the_model_as_checks_do():
    crowd = judged(toy_sentences(100), 2)
    helped = [replace(s, annotations=s.annotations | {"e": s.gold}) for s in crowd[:30]] + crowd[30:]
    assert aggregate(helped, experts=["e"]).spans == aggregate(as_checks(crowd, 30)).spans


def test_only_the_span_model_takes_experts():
    with pytest.raises(InputError, match="takes experts"):
        aggregate([], "majority", experts=["e"])
