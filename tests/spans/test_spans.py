import pytest
from hypothesis import given
from hypothesis import strategies as st

from spans import InputError, Parse, Span, from_brackets, language, to_brackets
from spans.scoring import score
from tests.support.corpus import marks, parsed

extents = st.tuples(st.integers(0, 8), st.integers(1, 5)).map(lambda pair: Span(pair[0], sum(pair)))


@given(extents, extents)
def test_crossing_is_overlap_without_containment(a, b):
    ours, theirs = set(range(a.start, a.end)), set(range(b.start, b.end))
    assert a.overlaps(b) == bool(ours & theirs)
    assert a.crosses(b) == bool(ours & theirs and ours - theirs and theirs - ours)


@pytest.mark.parametrize("notation", ["[[Alice] and [Bob]] left", "[[New York]LOC Times]ORG", r"a \[ [b\ c]"])
def test_brackets_round_trip(notation):
    assert to_brackets(*from_brackets(notation)) == notation


@pytest.mark.parametrize("notation", ["[a b", "a] b", "a [] b"])
def test_bad_brackets_are_refused(notation):
    with pytest.raises(InputError):
        from_brackets(notation)


def test_only_exact_spans_score():
    found = score([(marks("[the cat] sat on [it]"), marks("[the cat] sat [on it]")), ([], marks("[a] [b]"))])
    assert (found.precision, found.recall, round(found.f1, 1)) == (50, 25, 33.3)


@pytest.mark.parametrize(
    ("span", "head"),
    [("[John 's car] is", 2), ("[John] 's car is", 0), ("[John 's car is]", 2), ("John 's car [is]", None)],
)
def test_nominal_heads_match_the_papers_examples(span, head):
    sentence = parsed("John/PROPN/poss/3 's/PART/case/1 car/NOUN/nsubj/4 is/AUX/ROOT/0 red/ADJ/acomp/4")
    assert sentence.parse.nominal_head(marks(span)[0]) == head


def test_a_parse_with_a_cycle_is_refused():
    with pytest.raises(InputError, match="cycle"):
        Parse([1, 0, -1], ["a"] * 3, ["X"] * 3).check(3)


@pytest.mark.parametrize(
    ("text", "foreign"),
    [("Le chat dort sur un mur .", True), ("猫 が 寝る", True), ("The cat sleeps on a wall .", False)],
)
def test_text_that_is_not_english_is_recognised(text, foreign):
    assert language.cannot_be_english(text.split() * 20) == foreign


def test_a_few_words_pass_as_english():
    assert not language.cannot_be_english(["Owls", "hunt", "mice"])
