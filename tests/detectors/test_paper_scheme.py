import pytest

import detectors
from detectors.paper_scheme import mentions, merge_crossing
from spans import Sentence, Span, from_brackets, to_brackets
from tests.support.corpus import parsed

UNIVERSAL_TREES = {
    "[[Alice] and [Bob]] left": "Alice/PROPN/nsubj/4 and/CCONJ/cc/3 Bob/PROPN/conj/1 left/VERB/root/0",
    "[[her] dog] slept in [the barn]": "her/PRON/nmod:poss/2 dog/NOUN/nsubj/3 slept/VERB/root/0 "
    "in/ADP/case/6 the/DET/det/6 barn/NOUN/obl/3",
    "[John] is [a policeman] .": "John/PROPN/nsubj/4 is/AUX/cop/4 a/DET/det/4 policeman/NOUN/root/0 "
    "./PUNCT/punct/4",
    "[the barn door] fell": "the/DET/det/3 barn/NOUN/compound/3 door/NOUN/nsubj/4 fell/VERB/root/0",
    "[Ann , [a cook]] , left": "Ann/PROPN/nsubj/6 ,/PUNCT/punct/4 a/DET/det/4 cook/NOUN/appos/1 "
    ",/PUNCT/punct/1 left/VERB/root/0",
}


@pytest.mark.parametrize("expected", UNIVERSAL_TREES)
def test_the_rules_and_the_shipped_patterns_read_a_files_own_tree(expected):
    sentence = parsed(UNIVERSAL_TREES[expected])
    assert to_brackets(sentence.tokens, mentions(sentence.tokens, sentence.parse)) == expected
    assert to_brackets(sentence.tokens, next(detectors.load("dep").detect([sentence]))) == expected


def test_only_crossing_spans_merge():
    assert merge_crossing([Span(0, 3), Span(2, 5), Span(3, 4)]) == [Span(0, 5), Span(3, 4)]


@pytest.mark.parametrize("name", detectors.SHIPPED)
@pytest.mark.parametrize(
    "expected",
    [
        "[A wolf] had been gorging on [an animal [he] had killed] .",
        "[[Alice] and [Bob]] went to [the shops] .",
        "[[John 's] car] is red .",
        "[She] opened [[her] book] .",
        "[The village council] met [the owner of [the goat]] .",
    ],
)
def test_the_shipped_detectors_follow_the_papers_scheme(english_model, name, expected):
    sentence = Sentence(from_brackets(expected)[0])
    assert to_brackets(sentence.tokens, next(detectors.load(name).detect([sentence]))) == expected


@pytest.mark.parametrize("name", detectors.SHIPPED)
def test_an_apposition_is_inside_its_mention(english_model, name):
    tokens, expected = from_brackets("[The engineer , [a woman of [few words]]] , smiled .")
    assert set(expected) <= set(next(detectors.load(name).detect([Sentence(tokens)])))


@pytest.mark.parametrize("name", detectors.SHIPPED)
def test_the_shipped_detectors_are_small(name):
    assert sum(file.stat().st_size for file in detectors.SHIPPED[name].iterdir()) < 5_000_000
