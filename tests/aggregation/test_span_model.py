import random
from collections import Counter
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aggregation import aggregate
from aggregation.span_model import evidence
from spans import InputError, Span, to_brackets
from spans.scoring import score
from tests.support.corpus import marks, record, toy_sentences
from tests.support.crowd import judged

pytestmark = pytest.mark.filterwarnings("error")


def silver(*players, **fields):
    line = record(players[0], players=players, **fields)
    return to_brackets(line["tokens"], aggregate([line]).spans[0])


def f1(sentences, found=None):
    return score(zip(found or aggregate(sentences).spans, (s.gold for s in sentences), strict=True)).f1


def by_majority(sentence):
    votes = Counter(span for spans in sentence.annotations.values() for span in spans)
    return [span for span, count in votes.items() if 2 * count > len(sentence.annotations)]


def assert_same(ours, theirs):
    assert [spans.keys() for spans in ours] == [spans.keys() for spans in theirs]
    assert all(a == pytest.approx(b, abs=2e-4) for a, b in zip(ours, theirs, strict=True))


@pytest.mark.parametrize("players", [1, 2, 3, 15])
@pytest.mark.parametrize(
    "answer",
    ["[[Alice] and [Bob]] left", "[Rome]LOC met [Ann]PER", "nothing at all", "[[[[a] b] c] d]", "[go]"],
)
def test_a_unanimous_answer_is_kept(answer, players):
    assert silver(*[answer] * players) == answer


def test_a_stray_mark_is_rejected():
    assert silver(*["[the cat] sat down"] * 4, "[the cat] [sat] down") == "[the cat] sat down"


def test_a_player_who_marks_everything_changes_nothing():
    line = record("the cat sat on it today", players=["[the cat] sat on [it] today"] * 2)
    line["annotations"]["greedy"] = [[start, end] for end in range(7) for start in range(end)]
    result = aggregate([line])
    assert list(result.spans[0]) == marks("[the cat] sat on [it] today")
    assert result.annotators["greedy"].spurious > 0.9


def test_crossing_spans_are_kept_only_if_most_players_marked_both():
    def kept(*answers):
        return len(aggregate([{"tokens": list("abcd"), "annotations": dict(enumerate(answers))}]).spans[0])

    one, other = [0, 2], [1, 3]
    assert (kept([one, other], [one, other]), kept([one], [one], [other], [other])) == (2, 1)


def test_no_input_and_no_judgements():
    assert aggregate([]).spans == []
    lines = [record("a b"), record("a b", detectors={"dep": "[a] b"})]
    assert aggregate(lines).spans == [{}, {Span(0, 1): 1.0}]


def test_bad_plain_data_names_its_sentence():
    with pytest.raises(InputError, match=r"sentence 1: .* ends past"):
        aggregate([record("a"), {"tokens": ["a"], "annotations": {"x": [[0, 2]]}}])


@pytest.mark.parametrize("labels", [("", ""), ("ANIMAL", "PLACE")])
@pytest.mark.parametrize("players", [2, 3, 5])
def test_it_beats_a_majority_of_simulated_players(players, labels):
    crowd = judged(toy_sentences(200, labels=labels), players)
    assert f1(crowd) > f1(crowd, [by_majority(sentence) for sentence in crowd]) + 5


@pytest.mark.parametrize(("players", "expected"), [(1, 67.2), (2, 88.9), (3, 95.2), (5, 95.3)])
def test_accuracy_on_a_seeded_crowd_is_pinned(players, expected):
    """If a change is meant to improve the model, update these figures and those in docs/aggregation.md."""
    crowd = judged(toy_sentences(400, labels=("ANIMAL", "PLACE")), players)
    assert f1(crowd) == pytest.approx(expected, abs=0.4)


def test_a_single_players_marks_are_kept():
    crowd = judged(toy_sentences(200), 1)
    assert f1(crowd) >= f1(crowd, [by_majority(sentence) for sentence in crowd]) - 0.5


def test_the_rates_show_who_clicks_at_random():
    rates = aggregate(judged(toy_sentences(200), 5)).annotators
    assert max(rates, key=lambda name: rates[name].spurious) == "p0"
    assert min(rates, key=lambda name: rates[name].exact) == "p0"
    for each in rates.values():
        assert each.exact + each.too_short + each.too_long + each.missed == pytest.approx(1)
    assert rates["p1"].too_short == pytest.approx(0.12, abs=0.05)


def test_gold_is_read_only_on_check_sentences():
    crowd = judged(toy_sentences(60), 3)
    blind = aggregate([replace(s, gold=None) for s in crowd])
    for role in ("evaluation", "training", "tutorial", "adjudicated"):
        assert aggregate([replace(s, role=role) for s in crowd]) == blind
    assert list(aggregate([replace(crowd[0], role="check"), *crowd[1:]]).spans[0]) == crowd[0].gold


def test_check_sentences_correct_a_crowd_that_is_wrong_together():
    """Every player also marks the last token, which is never a mention."""
    crowd = judged(toy_sentences(300), 4)
    for sentence in crowd[::2]:
        for spans in sentence.annotations.values():
            spans.append(Span(len(sentence.tokens) - 1, len(sentence.tokens)))

    def overconfidence(sentences):
        pairs = zip(aggregate(sentences).spans[100:], sentences[100:], strict=True)
        return abs(fmean(p - (span in s.gold) for spans, s in pairs for span, p in spans.items()))

    checked = [replace(sentence, role="check") for sentence in crowd[:100]] + crowd[100:]
    assert overconfidence(checked) < 0.04 < overconfidence(crowd)


def test_check_sentences_correct_a_detectors_systematic_error():
    """The detector confidently proposes every last token, which is never a mention."""
    crowd = judged(toy_sentences(200), 1)
    for sentence in crowd:
        last = Span(len(sentence.tokens) - 1, len(sentence.tokens))
        sentence.detectors["d"] = dict.fromkeys([*sentence.gold, last], 0.99)
    checked = [replace(sentence, role="check") for sentence in crowd[:50]] + crowd[50:]
    assert f1(crowd[50:], aggregate(checked).spans[50:]) > 97 > 90 > f1(crowd)


def test_a_check_that_nobody_marked_anything_on_counts_against_its_judges():
    def doubt(gold):
        check = record("a b c d", players=["a b c d"] * 2) | {"role": "check", "gold": gold}
        return aggregate([record("e f g h", players=["[e] f g h"] * 2), *[check] * 5]).doubt[0]

    assert doubt([[0, 1], [2, 3]]) > 2 * doubt([])


def test_doubt_is_higher_where_players_differ():
    lines = [
        record("a b c d", players=["[a b] c [d]"] * 3),
        record("e f g h", players=["[e f] g h", "e [f g] h", "e f g [h]"]),
    ]
    agreed, disputed = aggregate(lines).doubt
    assert agreed < disputed


def test_the_size_of_a_block_changes_nothing(monkeypatch):
    crowd = judged(toy_sentences(60, labels=("A", "B")), 3)
    whole = aggregate(crowd).spans
    monkeypatch.setattr(evidence, "_MARKS_PER_BLOCK", 50)
    assert_same(aggregate(crowd).spans, whole)


spans = st.builds(
    lambda a, b, label: [a, min(a + b, 5), label],
    st.integers(0, 4),
    st.integers(1, 4),
    st.sampled_from(["", "A"]),
)
lines = st.fixed_dictionaries(
    {
        "tokens": st.lists(st.sampled_from(["a", "B", "."]), min_size=5, max_size=5),
        "annotations": st.dictionaries(st.sampled_from("wxyz"), st.lists(spans, max_size=4)),
    },
    optional={
        "detectors": st.dictionaries(
            st.sampled_from("de"), st.lists(spans.map(lambda span: [*span, 0.8]), max_size=3)
        ),
        "gold": st.lists(spans, max_size=3),
        "role": st.just("check"),
    },
)


@settings(max_examples=80)
@given(st.lists(lines, min_size=1, max_size=5), st.permutations("wxyz"))
def test_names_and_order_change_nothing_and_no_answer_is_nan(corpus, names):
    renamed = dict(zip("wxyz", names, strict=True))
    shuffled = [
        line
        | {"annotations": {renamed[name]: rows[::-1] for name, rows in reversed(line["annotations"].items())}}
        for line in reversed(corpus)
    ]
    result = aggregate(corpus)
    assert_same(aggregate(shuffled).spans[::-1], result.spans)
    assert all(0 <= p <= 1 for kept in result.spans for p in kept.values())
    assert all(doubt >= 0 for doubt in result.doubt)


@pytest.mark.parametrize("found", [0.15, 0.3])
def test_a_crowd_that_misses_a_lot_does_as_well_as_its_union_and_gains_from_each_judgement(found):
    rng, sentences, before = random.Random(0), list(toy_sentences(400)), 0
    answers = [[[span for span in s.gold if rng.random() < found] for _ in range(6)] for s in sentences]
    for judges in range(1, 7):
        crowd = [
            replace(s, annotations={f"p{(i + n) % 12}": marks for n, marks in enumerate(given[:judges])})
            for i, (s, given) in enumerate(zip(sentences, answers, strict=True))
        ]
        union = f1(crowd, [{span for marks in s.annotations.values() for span in marks} for s in crowd])
        ours = f1(crowd, aggregate(crowd, overlap="nested").spans)
        assert ours > before - 1
        assert ours > union - 2 or judges > 3
        before = ours


def test_a_lone_persons_label_stands_against_the_cues():
    lines = [record(f"Rome won {n}", players=[f"[Rome]LOC won {n}"]) for n in range(60)]
    lines.append(record("Rome won again", players=["[Rome]ORG won again"]))
    assert list(aggregate(lines).spans[-1]) == [Span(0, 1, "ORG")]


def test_many_labels_and_deep_nesting_are_kept():
    spans = [[start, 80 - start, f"L{start}"] for start in range(40)]
    line = {"tokens": [f"w{n}" for n in range(80)], "annotations": {"a": spans, "b": spans, "c": spans[::2]}}
    assert sorted(aggregate([line], overlap="nested").spans[0]) == [Span(*span) for span in spans]


def test_numpy_values_are_read_like_pythons():
    plain = {"tokens": ["a", "b"], "annotations": {"x": [[0, 2]], "y": [[0, 2]]}, "sent": 3}
    marks = {"x": np.array([[0, 2]]), "y": [(np.int32(0), np.int64(2))]}
    assert aggregate(
        [{"tokens": np.array(["a", "b"]), "annotations": marks, "sent": np.int64(3)}]
    ) == aggregate([plain])
