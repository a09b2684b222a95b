import csv
import io
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.gazetteer import Entry, Gazetteer, read, reading
from spans import InputError, Sentence, from_brackets, to_brackets
from spans.formats import Source
from spans.language import tokenise
from tests.support.corpus import parsed

PLACES = [("New York", "LOC"), ("Washington, D.C.", "LOC"), ("Zoë", "PER")]


@pytest.fixture(scope="module")
def entries_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")

    def entries(name, text, encoding="utf-8", **options):
        (folder / name).write_bytes(text.encode(encoding))
        return read(Source(folder / name, name), **options)

    return entries


def marked(entries, sentence, **options):
    if isinstance(sentence, str):
        sentence = Sentence(from_brackets(sentence)[0])
    (found,) = Gazetteer(entries, **options).detect([sentence])
    return to_brackets(sentence.tokens, found)


def as_typed(text, language="en"):
    offsets = tokenise(text, language)
    return Sentence([text[start:end] for start, end in offsets], text, offsets)


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.csv", 'New York,LOC\n"Washington, D.C.",LOC\n\nZoë,PER', "utf-8-sig"),
        (
            "a.csv",
            "My list;\r\n\r\nLabel;Id;Term\r\nLOC;1;New York\r\nLOC;2;Washington, D.C.\r\nPER;3;Zoë",
            "cp1252",
        ),
        ("a.csv", 'city, type\nNew  York, LOC\n"Washington, D.C.", LOC\nZoë , PER\n,\n', "utf-8"),
        ("a.txt", "New York\tLOC\nWashington, D.C.\tLOC\nZoë\tPER\n", "utf-16"),
        ("a.jsonl", "\n".join(json.dumps({"label": b, "pattern": a}) for a, b in PLACES), "utf-8"),
        ("a", json.dumps([{"label": b, "pattern": a} for a, b in PLACES], indent=1), "utf-8"),
    ],
)
def test_every_form_of_a_list_gives_the_same_entries(entries_of, name, text, encoding):
    assert [entry[:2] for entry in entries_of(name, text, encoding)] == PLACES


def test_a_plain_list_keeps_its_commas_and_takes_a_label(entries_of):
    entries = entries_of("a.txt", 'name\n\n Washington, D.C. \n"Weird Al\n', label="X")
    assert [entry[:3] for entry in entries] == [
        ("name", "X", 1),
        ("Washington, D.C.", "X", 3),
        ('"Weird Al', "X", 4),
    ]


def test_labels_may_come_first(entries_of):
    assert entries_of("a.tsv", "LOC\tOslo\nLOC\tRome\nLOC\tBern\nPER\tAnn")[3][:2] == ("Ann", "PER")


@given(
    st.lists(
        st.tuples(st.text("aé中 ,;\"'|", max_size=8), st.sampled_from(["LOC", "my label"])),
        min_size=1,
        max_size=9,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_that_a_spreadsheet_wrote_is_read_back(entries_of, rows, delimiter, quoting):
    rows, text = [(" ".join(f"{phrase}z".split()), label) for phrase, label in rows], io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("phrase", "label"), *rows])
    assert [entry[:2] for entry in entries_of("a.csv", text.getvalue())] == rows


@given(st.text('ab ,;\t"\r\n{}[]:\u200b', max_size=30), st.sampled_from(["a.txt", "a.csv", "a.jsonl"]))
def test_any_text_is_read_or_refused_by_name(entries_of, text, name):
    try:
        entries = entries_of(name, text)
    except InputError as error:
        entries = str(error).startswith(name)
    assert entries


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", " \n", "a.txt: the file has no phrases"),
        ("a.txt", "ok\n" + "long " * 200, "line 2: a phrase has at most 500 characters"),
        ("a.txt", "a\nb\nc\nd", "line 4: a gazetteer has at most 3 entries"),
        ("a.csv", "Oslo,LOC\nWashington, D.C.,LOC", "line 2: this row fills 3 cells and line 1 fills 2"),
        ("a.csv", "phrase,label\n,LOC", "line 2: the phrase is empty"),
        ("a.csv", 'phrase,label\n"Oslo,LOC', "line 2: the quotation marks"),
        ("a.jsonl", '{"pattern": "a"}\n{"text": "a"}', 'line 2: "pattern" must be'),
        (
            "a.jsonl",
            '{"pattern": [{"lemma": "be"}]}',
            'line 1: sentences here have no token attribute "LEMMA"',
        ),
        ("a.jsonl", '\n{"pattern": [{"COLOUR": "red"}]}', "line 2: spaCy cannot use .*COLOUR"),
        ("a.jsonl", '{"pattern": [{"TEXT": {"REGEX": "("}}]}', "line 1: spaCy cannot use .*missing"),
    ],
)
def test_an_error_names_its_line_and_cause(entries_of, monkeypatch, name, text, message):
    monkeypatch.setattr(reading, "MOST_ENTRIES", 3)
    with pytest.raises(InputError, match=message):
        Gazetteer(entries_of(name, text))


@pytest.mark.parametrize(
    ("phrases", "expected"),
    [
        ("aspirin\nBill\nstrasse", "[Aspirin] on the bill for [Bill] , [Straße]"),
        ("Jean-Luc\nU.S.\nAT & T", "[Jean - Luc] and [Jean‑Luc] of [U.S .] [AT&T]"),
        ("McDonald's\nl’Oréal", "[McDonald ’s] and [l' Oréal]"),
        (unicodedata.normalize("NFD", "Zoë\nIBM"), "[Zoë] at [ＩＢＭ]"),
        ("apart\nYork\nLuc", "a part of Yorkshire , Jean-Luc"),
        ("北京大学\n京大\n上海", "[北京 大学] 和 [上 海]"),
    ],
)
def test_a_phrase_matches_however_it_is_typed_or_tokenised(entries_of, phrases, expected):
    assert marked(entries_of("a.txt", phrases), expected) == expected


def test_a_word_that_the_tokeniser_split_matches_whole_and_in_parts():
    entries = [Entry(phrase) for phrase in ("Don't Look Up", "10mg", "mg")]
    assert marked(entries, as_typed("Don't Look Up 10mg")) == "[Do n't Look Up] [10 [mg]]"


def test_a_contraction_matches_as_it_is_written():
    sentence = Sentence(["Mar", "de", "el", "Plata"], "Mar del Plata", [(0, 3), (4, 7), (4, 7), (8, 13)])
    assert marked([Entry("Mar del Plata")], sentence) == "[Mar de el Plata]"


def test_case_can_be_ignored_and_otherwise_the_exact_entry_wins(entries_of):
    assert marked(entries_of("a.txt", "İzmir", ignore_case=True), "IZMIR") == "[IZMIR]"
    assert marked(entries_of("a.csv", "apple,FOOD\nApple,ORG"), "Apple apple") == "[Apple]ORG [apple]FOOD"


@pytest.mark.parametrize(("rule", "count"), [("flat", 1), ("nested", 2), ("crossing", 3)])
def test_matches_follow_the_overlap_rule(rule, count):
    entries = [Entry("York"), Entry("Times Square"), Entry("New York Times")]
    (found,) = Gazetteer(entries, overlap=rule).detect([Sentence(["New", "York", "Times", "Square"])])
    assert [span[:2] for span in found] == [(0, 3), (2, 4), (1, 2)][:: 1 if count == 3 else 2][:count]


def test_a_token_pattern_reads_the_parse_and_marks_only_its_longest_match():
    entries = [Entry([{"POS": "PROPN", "OP": "+"}])]
    sentence = parsed("Ann/PROPN/compound/2 Lee/PROPN/nsubj/3 ran/_/ROOT/0")
    assert marked(entries, sentence, language="tlh") == "[Ann Lee] ran"
    with pytest.raises(InputError, match="POS, TAG or DEP needs a parse"):
        marked(entries, "Ann ran", language="xx")


WORDS = st.sampled_from(["New", "new", "York", "ten", "10", "the", "-"])
TOKEN_PATTERNS = st.builds(
    dict.__or__,
    st.sampled_from([{"LOWER": "new"}, {"LIKE_NUM": True}, {"IS_TITLE": True}, {"IS_STOP": True}, {}]),
    st.sampled_from([{}, {"OP": "+"}, {"OP": "?"}]),
)


@given(
    st.lists(
        st.lists(WORDS, min_size=1, max_size=3).map(" ".join)
        | st.lists(TOKEN_PATTERNS, min_size=1, max_size=3),
        min_size=1,
        max_size=4,
    ),
    st.lists(WORDS, min_size=1, max_size=9).map(" ".join),
)
def test_flat_matches_are_those_of_spacys_entity_ruler(english_tokeniser, patterns, text):
    from spacy.pipeline import EntityRuler

    ruler = EntityRuler(english_tokeniser, patterns=[{"label": "X", "pattern": each} for each in patterns])
    (found,) = Gazetteer([Entry(each, "X") for each in patterns], overlap="flat").detect([as_typed(text)])
    assert sorted(found) == [(each.start, each.end, "X") for each in ruler(english_tokeniser(text)).ents]


@pytest.fixture(scope="module")
def english_tokeniser():
    import spacy

    return spacy.blank("en")
