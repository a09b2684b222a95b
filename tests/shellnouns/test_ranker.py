import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.antecedents import groups, hits, previous_sentence
from shellnouns import ranker
from shellnouns.ranker import Case, Place, Ranker, reading, shown
from shellnouns.ranker.case_file import read_cases
from shellnouns.ranker.english.building import Treebank
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.fitting import Choice, fit
from shellnouns.ranker.mining import cataphors
from shellnouns.ranker.model import spans_of, trees_of
from shellnouns.ranker.training import train_reading
from spans import InputError, Parse, Sentence, from_brackets, language
from spans.formats import Source
from tests.support.corpus import parsed, write_lines

SHIPPED = replace(ranker.load(), reader=reading.never)


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setenv(reading.SWITCH, "never")


def case(*texts):
    """Brackets mark the anaphor, as `[this fact]A`, and the antecedent."""
    sentences, places = [], {}
    for index, text in enumerate(texts):
        tokens, spans = from_brackets(text)
        sentences.append(Sentence(tokens))
        places |= {span.label: Place(index, span.start, span.end) for span in spans}
    anaphor = places["A"]
    return Case(sentences, anaphor, sentences[anaphor.sentence].tokens[anaphor.end - 1], places.get(""))


def record(case, **fields):
    sentences = [sentence.tokens for sentence in case.sentences]
    return {"sentences": sentences, "anaphor": case.anaphor, "antecedent": case.antecedent} | fields


def best(model, case):
    return Place(*next(model.rank([case]))[0][:3])


WELLS = case("The survey showed [that most wells had run dry] .", "[This fact]A alarmed the mayor .")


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
def test_a_core_is_stable_and_ignores_what_the_rule_names(before, after):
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


def test_one_settled_case_nudges_and_many_overturn(english_model):
    whole = replace(WELLS, sentences=list(language.with_parses(map(replace, WELLS.sentences), "en")))
    phrase = replace(whole, antecedent=Place(0, 4, 6))
    nudged = ranker.train(
        [], [phrase, replace(whole, antecedent=None), replace(whole, antecedent=Place(0, 1, 5))]
    )
    assert nudged.learned_from == {"mined": 0, "settled": 1}
    assert nudged.anaphoric != SHIPPED.anaphoric
    assert best(nudged, whole) == best(SHIPPED, whole)
    assert best(ranker.train([], [phrase] * 60), whole) == phrase.antecedent


def pointing_at(start, end):
    """A reader that saw only the first sentence, and is sure of its answer there."""

    def read(case):
        length = len(case.sentences[0].tokens)
        starts, ends = (np.where(np.arange(length) == at, 0.0, -20.0) for at in (start, end - 1))
        pieces = {(0, at): (at, at) for at in range(length)}
        return reading.Reading(pieces, starts, ends, np.zeros(length), np.zeros((length, 2), np.float32))

    return read


def test_a_reader_learns_to_revise_the_ranking_and_outlives_retraining(english_model):
    phrase = replace(WELLS, antecedent=Place(0, 4, 6))
    trained = train_reading(replace(SHIPPED, reader=pointing_at(4, 6)), [phrase] * 5, firmness=1)
    assert best(trained, WELLS) == phrase.antecedent
    assert best(replace(trained, reader=reading.never), WELLS) == best(SHIPPED, WELLS)
    assert best(ranker.train([], [WELLS], start=trained), WELLS) == phrase.antecedent
    with pytest.raises(InputError, match="could read no case"):
        train_reading(SHIPPED, [phrase], firmness=1)


def test_what_the_reader_did_not_see_has_no_features(english_model):
    spans = spans_of(WELLS, list(trees_of(WELLS.sentences)))
    features = pointing_at(4, 6)(WELLS).features(WELLS, spans)
    assert {place.sentence for place, row in zip(spans, features, strict=True) if row.any()} == {0}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A folder that stands in for the downloaded model."""
    monkeypatch.setattr("shellnouns.ranker.roberta.fetch", lambda: tmp_path)
    reading._pretrained.cache_clear()
    yield tmp_path
    reading._pretrained.cache_clear()


def test_a_missing_model_is_reported_once_and_done_without(english_model, hub, caplog):
    assert list(replace(SHIPPED, reader=reading.always).rank([WELLS] * 2)) == list(SHIPPED.rank([WELLS] * 2))
    assert caplog.text.count("Ranking less accurately") == 1


def test_the_model_reads_as_far_back_as_fits(hub):
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    letters = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *ByteLevel.alphabet()]
    vocabulary = {letter: index for index, letter in enumerate(letters)}
    transformers.RobertaTokenizer(vocab=vocabulary, merges=[]).save_pretrained(hub)
    config = transformers.RobertaConfig(vocab_size=len(letters), hidden_size=12, intermediate_size=4)
    transformers.RobertaForQuestionAnswering(config).save_pretrained(hub)

    read = reading.always(case("Rain " * 400, "It froze 🥶 .", "[This fact]A hurt", "Later ."))
    assert {(0, 399), (1, 2), (2, 2)} <= set(read.pieces)
    assert not {(0, 0), (3, 0)} & set(read.pieces)
    assert read.pieces[2, 1][1] - read.pieces[2, 1][0] == len("fact") - 1
    assert read.likeness[read.pieces[2, 1][0]] == pytest.approx(1)
    assert set(read.names()) < set(SHIPPED.reading)
    assert reading.always(case("[This fact]A " + "extraordinarily " * 40)) is None


def test_parsed_sentences_load_no_model(monkeypatch):
    monkeypatch.delenv(reading.SWITCH)
    code = (
        "import sys; from shellnouns.ranker import *; from spans import Parse, Sentence; "
        "sentence = Sentence(['this'], parse=Parse([-1], ['root'], ['PRON'])); "
        "case = Case([sentence] * 2, Place(1, 0, 1), 'this'); "
        "list(train([], [case]).rank([case])); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"huggingface_hub", "spacy", "torch"} & set(loaded.stdout.split())


def test_the_environment_overrules_the_choice_of_reader(monkeypatch):
    assert ranker.load(reader=reading.always).reader is reading.never
    monkeypatch.setenv(reading.SWITCH, "yes")
    with pytest.raises(InputError, match='must be "always" or "never"'):
        ranker.load()


def test_a_saved_ranker_is_checked_when_loaded(tmp_path):
    with pytest.raises(InputError, match="not a saved ranker"):
        ranker.load(tmp_path)
    SHIPPED.save(tmp_path)
    assert ranker.load(tmp_path) == SHIPPED
    file = tmp_path / "ranker.json"
    saved = json.loads(file.read_text())
    for text, cause in [
        (json.dumps(saved | {"format": 99}), "format 99"),
        (json.dumps(saved | {"anaphoric": {"x": float("nan")}}), "damaged"),
        (json.dumps(saved)[:50], "damaged"),
    ]:
        file.write_text(text)
        with pytest.raises(InputError, match=cause):
            ranker.load(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        SHIPPED.save(file)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"sentences": ["It rained ."]}, "each a list of tokens"),
        ({"sentences": [["a"], []]}, 'in sentence 1, "tokens" is empty'),
        ({"spaces": [[True]]}, "each of the 2 sentences"),
        ({"anaphor": None}, '"anaphor" is missing'),
        ({"anaphor": [1, True, 2]}, "three whole numbers"),
        ({"anaphor": [-1, 0, 2]}, "numbered 0 to 1"),
        ({"anaphor": [1, 2, 2]}, "end after that"),
        ({"antecedent": [0, 2, 99]}, "past its sentence's 10 tokens"),
        ({"noun": 3}, '"noun" must be a string'),
    ],
)
def test_a_bad_case_is_named_with_its_line(tmp_path, fields, cause):
    file = write_lines(tmp_path / "cases.jsonl", [record(WELLS), record(WELLS, **fields)])
    with pytest.raises(InputError, match=rf"cases\.jsonl, line 2: .*{cause}"):
        list(read_cases(Source(file), answered=True))


def test_an_empty_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no cases"):
        list(read_cases(Source(write_lines(tmp_path / "cases.jsonl", []))))


def test_a_treebank_gives_cases_by_document(tmp_path):
    rows = [
        "1 It it PRON PRP _ 2 expl _ Entity=(1-event",
        "2 rained rain VERB VBD _ 0 root _ Entity=1)",
        "",
        "1 That that PRON DT _ 2 nsubj _ Entity=(1-event)",
        "2 helped help VERB VBD _ 0 root _ _",
    ]
    (tmp_path / "rain.conllu").write_text("\n".join(row.replace(" ", "\t") for row in rows) + "\n")
    (found,) = Treebank.read(tmp_path).cases
    assert (found.anaphor, found.noun, found.antecedent) == ((1, 0, 1), "that", (0, 0, 2))
    assert Treebank.read(tmp_path).without({found.sentences[0].doc}) == Treebank([], [], [])


def test_the_benchmark_counts_no_case_twice():
    noun, pronoun = case("[It froze] .", "[This frost]A hurt"), case("[It froze] .", "[That]A hurt")
    assert groups([WELLS], [noun, replace(WELLS), pronoun]) == {
        "given": [WELLS],
        "other nouns": [noun],
        "pronouns": [pronoun],
    }


def test_the_benchmark_scores_by_cores():
    cases = [case("But [it rained] .", "[This fact]A"), case("[It froze] .", "Yes .", "[This fact]A"), WELLS]
    assert hits(previous_sentence, cases) == [(True, True, True), (True, True, False), (False, False, False)]


def test_the_commands_train_and_rank_without_reading_the_answer(english_model, site):
    site.environment[reading.SWITCH] = "never"
    (site.folder / "text.txt").write_text("We regret the fact that the well is dry.")
    write_lines(site.folder / "settled", [record(WELLS)])
    done = site.run("train-ranker", "text.txt", "--cases", "settled", "-o", "model")
    assert "Mined uses: 1. Settled cases: 1." in done.stderr

    given = json.loads(json.dumps([record(WELLS, note="é"), record(WELLS, antecedent="unknown")]))
    write_lines(site.folder / "cases", given)
    lines = list(map(json.loads, site.run("antecedents", "cases", "--model", "model").stdout.splitlines()))
    first, second = (line.pop("candidates") for line in lines)
    assert lines == given
    assert first == second
    assert first[0][:3] == [0, 3, 9]

    write_lines(site.folder / "cases", [record(WELLS), {}])
    assert "cases, line 2" in site.run("antecedents", "cases", "-o", "out", status=1).stderr
    assert not (site.folder / "out").exists()
    assert not (site.folder / "home").exists()
