import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shellnouns.finding import CLASSES, DEFAULT_DETERMINERS, DEFAULT_NOUNS, REASONS, find_uses
from spans import Sentence, language
from tests.support.corpus import parsed

DETERMINERS = ("this", "that", "these", "those")
OPENING = "The ferry stopped running in May ."

# A sentence, and each use in it with the reason that it is dropped.
EXAMPLES = [
    ("This fact worried the island .", [("This fact", "")]),
    ("Nobody mentioned this very simple fact .", [("this very simple fact", "")]),
    ("We dislike this long - overdue decision .", [("this long - overdue decision", "")]),
    ("For this reason , we accept that decision .", [("this reason", ""), ("that decision", "")]),
    ("We weighed these possibilities .", [("these possibilities", "")]),
    ("Nobody raised this issue of fairness .", [("this issue", "")]),
    ("It was this decision that angered the crew .", [("this decision", "")]),
    ("Consider this fact : the pier is rotten .", [("this fact", "cataphoric")]),
    ("We cannot hide this fact that the pier is rotten .", [("this fact", "cataphoric")]),
    ("We must settle this question of whether the pier is safe .", [("this question", "cataphoric")]),
    ("It is told in this issue of the magazine .", [("this issue", "not-abstract")]),
    ("It is told in this issue of Harbour Life .", [("this issue", "not-abstract")]),
    ("We hope you enjoy this special issue .", [("this special issue", "not-abstract")]),
    ("Please delete this question mark .", [("this question", "modifier")]),
    ("We believe that reason and patience will prevail .", [("that reason", "not-determiner")]),
    ("I think that decision was wrong .", [("that decision", "")]),
    ("This is a fact .", []),
    ("This raises questions .", []),
    ("I like this and the decision stands .", []),
]


def document(*texts):
    return [Sentence(text.split()) for text in texts]


def found(sentences, nouns=DEFAULT_NOUNS, determiners=DETERMINERS):
    return [
        (sentences[use.sentence].text_of(use.span), use.dropped)
        for use in find_uses(sentences, nouns, determiners)
    ]


@pytest.fixture(params=["unparsed", "parsed"])
def read(request):
    if request.param == "unparsed":
        return document
    request.getfixturevalue("english_model")
    return lambda *texts: list(language.with_parses(document(*texts), "en"))


@pytest.mark.parametrize(("text", "expected"), EXAMPLES)
def test_what_is_kept_and_dropped(read, text, expected):
    assert found(read(OPENING, text)) == expected


def test_a_use_needs_something_before_it(read):
    assert found(read("* * *", "This fact worried us .")) == [("This fact", "nothing-before")]
    assert found(read("The council ignored this fact .")) == [("this fact", "nothing-before")]
    assert found(read("The pier is rotten , and this fact worries us .")) == [("this fact", "")]


def test_a_parse_identifies_an_unlisted_compound():
    sentence = parsed("Read/VERB/root/0 this/DET/det/4 decision/NOUN/compound/4 memo/NOUN/obj/1")
    assert found([*document(OPENING), sentence]) == [("this decision", "modifier")]


def test_a_hyphen_makes_a_modifier_but_a_spaced_dash_does_not():
    tokens = ["Join", "this", "fact", "-", "finding", "trip"]
    joined = Sentence(
        tokens, "Join this fact-finding trip", [(0, 4), (5, 9), (10, 14), (14, 15), (15, 22), (23, 27)]
    )
    assert found([*document(OPENING), joined]) == [("this fact", "modifier")]
    assert found(document(OPENING, "Note this fact - nobody else has")) == [("this fact", "")]


def test_the_lists_decide_what_is_looked_for():
    sentences = document(OPENING, "This fact and that idea led to these hypotheses .")
    assert found(sentences, DEFAULT_NOUNS, DEFAULT_DETERMINERS) == [("This fact", "")]
    uses = find_uses(sentences, ["Idea", "hypothesis"], ["That", "these"])
    assert [use.noun for use in uses] == ["Idea", "hypothesis"]


def test_a_reprinted_passage_is_a_duplicate_but_a_stock_sentence_is_not():
    stock = "This decision is final ."
    first, other, again = find_uses(
        document(OPENING, stock, "The pier will close .", stock, OPENING.upper(), stock),
        ["decision"],
        ["this"],
    )
    assert [use.dropped for use in (first, other, again)] == ["", "", "duplicate"]
    (elsewhere,) = find_uses(document("News", OPENING, "“ This decision is final ”"), ["decision"], ["this"])
    assert first.digest == again.digest == elsewhere.digest != other.digest


def test_the_tables_fit_the_database():
    assert set(DEFAULT_NOUNS.values()) <= set(CLASSES)
    assert max(map(len, REASONS)) <= 16


VOCABULARY = "this That these fact issue issues of the : - , simple mark whether is 😀"
WORDS = st.sampled_from(VOCABULARY.split())


@given(st.lists(st.lists(WORDS, min_size=1, max_size=12), max_size=5))
def test_uses_are_ordered_disjoint_and_well_formed(rows):
    uses = find_uses(list(map(Sentence, rows)), DEFAULT_NOUNS, DETERMINERS)
    reached = (0, 0)
    for use in uses:
        words = rows[use.sentence][use.span.start : use.span.end]
        assert words[0].lower() in DETERMINERS
        assert words[-1].removesuffix("s") == use.noun
        assert use.dropped in {"", *REASONS}
        assert -(2**63) <= use.digest < 2**63
        assert reached <= (use.sentence, use.span.start)
        reached = (use.sentence, use.span.end)
    kept = [use.digest for use in uses if not use.dropped]
    assert len(kept) == len(set(kept))


def test_importing_loads_no_heavy_library():
    code = "import sys, shellnouns.finding, shellnouns.ranker.equivalence; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"spacy", "torch", "django"}.intersection(loaded)
