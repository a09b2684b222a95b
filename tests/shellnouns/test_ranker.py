from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shellnouns import ranker
from shellnouns.ranker import Case, Place, Ranker, shown
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.fitting import Choice, fit
from shellnouns.ranker.mining import cataphors
from shellnouns.ranker.model import trees_of
from spans import InputError, Parse, Sentence, from_brackets, language
from tests.support.cases import SHIPPED, WELLS, best, case
from tests.support.corpus import parsed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“ But that it rained ! ”", "it rained"),
        ("To leave , and so to rest .", "leave , and so to rest"),
        ("and that .", "that"),
        ("... !", "... !"),
    ],
)
def test_core(text, expected):
    tokens = text.split()
    assert tokens[slice(*core(tokens, 0, len(tokens)))] == expected.split()


VOCABULARY = 'that to And so , . ( ) [ ] 7 " $ % ? not said rain fact whether which'
WORDS = st.sampled_from(VOCABULARY.split())


@given(st.lists(WORDS, max_size=6), st.lists(WORDS, max_size=6))
def test_core_is_idempotent_and_ignores_edge_punctuation_and_openers(before, after):
    tokens = [*before, "rain", *after]
    start, end = core(tokens, 0, len(tokens))
    assert start <= len(before) < end
    assert core(tokens, start, end) == (start, end)
    assert core(["“", "But", *tokens, "”"], 0, len(tokens) + 3) == (start + 2, end + 2)


@pytest.mark.parametrize(
    "example",
    [
        WELLS,
        case("On Monday , the owner decided [to close the terrace] .", "Guests resented [this decision]A ."),
        case("[Who will pay for the roof ?]", "The hall is old and cold .", "We avoid [this question]A ."),
        case("It was a dry year .", "[The old pumps break every week] , and [this problem]A costs money ."),
        case("However , [salt slows the growth of barley] ( Okafor , 2019 ) .", "[This effect]A is small ."),
    ],
)
def test_the_shipped_ranker_resolves_plain_cases(english_model, example):
    assert example.is_answered_by(best(SHIPPED, replace(example, antecedent=None)))


def test_that_x_is_kept_over_x_and_the_case_is_left_unparsed(english_model):
    assert best(SHIPPED, WELLS) == Place(0, 3, 9)
    assert all(sentence.parse is None for sentence in WELLS.sentences)


def test_universal_dependencies_need_no_parser(monkeypatch):
    monkeypatch.setattr(language, "installed_model", lambda code: None)
    sentences = [
        parsed(
            "Ann/PROPN/nsubj/2 claims/VERB/root/0 that/SCONJ/mark/7 the/DET/det/5 soup/NOUN/nsubj/7 "
            "is/AUX/cop/7 cold/ADJ/ccomp/2 ./PUNCT/punct/2"
        ),
        parsed("This/DET/det/2 claim/NOUN/nsubj/3 hurts/VERB/root/0"),
    ]
    assert best(SHIPPED, Case(sentences, Place(1, 0, 2), "claim")) == Place(0, 2, 7)
    with pytest.raises(InputError, match="spacy download"):
        best(SHIPPED, WELLS)


@st.composite
def any_tree(draw):
    tokens = draw(st.lists(WORDS, min_size=1, max_size=14))
    order = draw(st.permutations(range(len(tokens))))
    heads = {token: draw(st.sampled_from([*order[:at], -1])) for at, token in enumerate(order)}

    def column(values):
        return [draw(st.sampled_from(values.split())) for _ in tokens]

    deps = column("nsubj ccomp xcomp conj cc mark aux cop acl acl:relcl advcl obj case punct det pcomp odd")
    parse = Parse([heads[token] for token in range(len(tokens))], deps, column("VERB NOUN AUX ADP CCONJ"))
    return Sentence(tokens, parse=parse)


@given(st.lists(any_tree(), min_size=1, max_size=3), st.data())
def test_any_trees_give_a_distinct_ordered_distribution_over_every_sentence(sentences, data):
    here = data.draw(st.integers(0, len(sentences) - 1))
    start = data.draw(st.integers(0, len(sentences[here].tokens) - 1))
    (candidates,) = SHIPPED.rank([Case(sentences, Place(here, start, start + 1), "fact")])
    scores = [candidate.score for candidate in candidates]
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) == pytest.approx(1)
    assert all(0 <= c.start < c.end <= len(sentences[c.sentence].tokens) for c in candidates)
    cores = {(c.sentence, core(sentences[c.sentence].tokens, c.start, c.end)) for c in candidates}
    assert len(cores) == len(candidates)
    for index in range(len(sentences)):
        within = [candidate for candidate in candidates if candidate.sentence == index]
        assert within
        assert shown(reversed(candidates), index)[0].score == within[0].score
        assert shown(candidates, index) == within[:10]
    if len(own := shown(candidates, here)) > 1:
        assert not any(candidate.start <= start < candidate.end for candidate in own)


@pytest.mark.parametrize(
    ("text", "noun"),
    [
        ("We regret the fact [that the well is dry] .", "fact"),
        ("Her decision [to sell the farm] surprised us .", "decision"),
        ("They raised the question of [whether the dam would hold] .", "question"),
        ("The trouble is [that nobody came] .", "trouble"),
        ("We met the man that sold the farm .", None),
        ("She left in order to catch the train .", None),
        ("He was the first pilot to cross the lake .", None),
    ],
)
def test_mining(english_model, text, noun):
    tokens, spans = from_brackets(text)
    (tree,) = trees_of([Sentence(tokens)])
    assert list(cataphors(tree)) == [(noun, span.start, span.end) for span in spans]


def test_fitting_finds_the_log_odds_and_leaves_unseen_weights():
    choices = [Choice([{"red": 1.0}, {}], right) for right in (0, 0, 0, 1)]
    assert fit(choices, {"blue": 2.0}, 1e-6) == pytest.approx({"red": 1.0986, "blue": 2.0}, abs=1e-3)


def test_mined_uses_teach_which_clause_a_new_noun_takes(english_model):
    example = case("She said that she was tired and wanted to sleep .", "[This hankering]A grew .")

    def choice_after(text):
        trained = ranker.train([Sentence(text.split())] * 20, start=Ranker({}, {"cataphoric fit": 1}, {}))
        assert trained.learned_from == {"mined": 20, "settled": 0}
        return example.sentences[0].tokens[best(trained, example).start]

    assert choice_after("He had an urge to swim .") == "to"
    assert choice_after("He had a hunch that it was late .") != "to"


def test_it_takes_many_settled_cases_to_change_the_best_candidate(english_model):
    whole = replace(WELLS, sentences=list(language.with_parses(map(replace, WELLS.sentences), "en")))
    phrase = replace(whole, antecedent=Place(0, 4, 6))
    nudged = ranker.train(
        [], [phrase, replace(whole, antecedent=None), replace(whole, antecedent=Place(0, 1, 5))]
    )
    assert nudged.learned_from == {"mined": 0, "settled": 1}
    assert nudged.anaphoric != SHIPPED.anaphoric
    assert best(nudged, whole) == best(SHIPPED, whole)
    assert best(ranker.train([], [phrase] * 60), whole) == phrase.antecedent
