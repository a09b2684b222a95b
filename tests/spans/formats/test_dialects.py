"""The same two sentences, as many tools and people write them."""

import contextlib
import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spans import InputError, Span, to_brackets
from spans.formats import tags
from spans.formats.tags import Style

FIRST, SECOND = "Zoë Lee left Oslo .", "It rained ."
EXPECTED = ["[Zoë Lee]PER left [Oslo]LOC .", "It rained ."]
TAGS = ["B-PER", "I-PER", "O", "B-LOC", "O"]
PLACES = [(0, 7, "PER", "Zoë Lee"), (13, 17, "LOC", "Oslo")]
OBJECTS = [{"start": start, "end": end, "label": label} for start, end, label, _ in PLACES]
TRIPLES = [place[:3] for place in PLACES]


def shown(sentences):
    return [to_brackets(sentence.tokens, sentence.gold or ()) for sentence in sentences]


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def table(*rows, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return file.getvalue()


def with_spans(spans, field="entities", empty=(), text="text"):
    return lines({text: FIRST, field: spans}, {text: SECOND, field: empty})


def with_tokens(first, second, tokens="tokens"):
    return lines({tokens: FIRST.split(), **first}, {tokens: SECOND.split(), **second})


def tagged(line, cells=TAGS, outside="O", between="\n", gap="\n\n"):
    """`line` is a pattern with {word} and {tag}, and maybe {n} for the token and {s} for the sentence."""
    sentences = [zip(FIRST.split(), cells, strict=True), ((word, "O") for word in SECOND.split())]
    return gap.join(
        between.join(
            line.format(word=word, tag=outside if tag == "O" else tag, n=n, s=s)
            for n, (word, tag) in enumerate(sentence, 1)
        )
        for s, sentence in enumerate(sentences, 1)
    ) + "\n"  # fmt: skip


def conllu(misc, xpos="_", **options):
    return tagged("{n}\t{word}\t_\t_\t" + xpos + "\t_\t_\t_\t_\t" + misc, **options)


BARE = ["PER", "PER", "O", "LOC", "O"]
TAG_FILES = {
    "underscore": tagged("{word} {tag}", [tag.replace("-", "_") for tag in TAGS]),
    "suffix": tagged("{word}\t{tag}", ["PER-B", "PER-E", "O", "LOC_S", "O"]),
    "lower case": tagged("{word}\t{tag}", ["b-PER", "i-PER", "O", "b-LOC", "O"], "o"),
    "bare": tagged("{word} {tag}", BARE),
    "zero outside": tagged("{word}\t{tag}", outside="0"),
    "underscore outside": tagged("{word}\tNN\t{tag}", outside="_"),
    "empty outside": tagged("{word}\t{tag}", outside=""),
    "nothing outside": tagged("{word} {tag}", outside="").replace(" \n", "\n"),
    "bare and empty outside": tagged("{word}\t{tag}", BARE, ""),
    "tag first": tagged("{tag} {word}"),
    "bare tag first": tagged("{tag}\t{word}", BARE),
    "bars": tagged("{word}|{tag}", between=" ", gap="\n"),
    "bars with parts of speech": tagged("{word}|NN|{tag}", between=" ", gap="\n"),
    "bars, a token a line": tagged("{word}|{tag}"),
    "slashes": tagged("{word}/{tag}", BARE, between=" ", gap="\n"),
    "numbered tokens": tagged("{n}\t{word}\t{tag}", gap="\n"),
    "numbered sentences": tagged("s{s},{word},{tag}", gap="\n"),
    "comments": "# sent_id = 1\n# text = O\n" + tagged("{n}\t{word}\t{tag}\t-\tkim"),
    "MISC": conllu("SpaceAfter=Yes|NE={tag}"),
    "MISC, sparse": conllu("ner={tag}").replace("ner=O", "_"),
    "MISC, bare": conllu("NER={tag}", cells=BARE),
    "MISC, unnamed": conllu("{tag}"),
    "MISC, as Entity": conllu("Entity={tag}"),
    "XPOS": conllu("_", xpos="{tag}"),
    "token rows": "Doc;Sentence #;Token;POS;NER\n" + tagged("d;{s};{word};NN;{tag}", gap="\n"),
    "token rows, tag first": "label\tword\n" + tagged("{tag}\t{word}"),
    "token rows, blank rows": "text,label\n" + tagged("{word},{tag}", gap="\n,\n"),
    "token rows, sparse": "sentence,word,tag\n" + tagged("{s},{word},{tag}", BARE, "", gap="\n"),
    "token rows, ids": "id,word,gold\n" + tagged("{s},{word},{tag}", gap="\n"),
    "token records": tagged('{{"sentence_id": {s}, "token": "{word}", "tag": "{tag}"}}', gap="\n"),
}
RECORD_FILES = {
    "tags": with_tokens({"id": 0, "ner_tags": TAGS}, {"id": 1, "ner_tags": ["O"] * 3}),
    "tags by shape": with_tokens({"y": TAGS}, {"y": ["O"] * 3}, "words"),
    "bare tags": with_tokens({"labels": BARE}, {"labels": ["O"] * 3}, "text"),
    "tags beside chunks": with_tokens(
        {"chunk_tags": ["B-NP", "I-NP", "B-VP", "B-NP", "O"], "ner_tags": TAGS},
        {"chunk_tags": ["B-NP", "B-VP", "O"], "ner_tags": ["O"] * 3},
    ),
    "tags on a text": with_spans(TAGS, "tags", ["O"] * 3),
    "token indices": with_tokens({"entities": [{"start": 0, "end": 2, "type": "PER"}, [3, 4, "LOC"]]}, {}),
    "last tokens": with_tokens({"ner": [[0, 1, "PER"], [3, 3, "LOC"]]}, {"ner": []}, "tokenized_text"),
    "characters of tokens": with_tokens({"spans": OBJECTS}, {"spans": []}),
    "Prodigy's token indices": with_tokens(
        {
            "spans": [
                {"token_start": a, "token_end": b, "label": x} for a, b, x in [(0, 1, "PER"), (3, 3, "LOC")]
            ]
        },
        {},
    ),
    "pairs": json.dumps([[FIRST, {"entities": TRIPLES}], [SECOND, {"entities": []}]]),
    "pairs, a line each": lines([FIRST, {"entities": TRIPLES}], [SECOND, {"entities": []}]),
    "pairs in an object": json.dumps(
        {
            "classes": ["PER"],
            "annotations": [[FIRST, {"entities": TRIPLES}], None, [SECOND, {"entities": []}]],
        }
    ),
    "records in an object": json.dumps({"data": [{"text": FIRST, "ents": OBJECTS}, {"text": SECOND}]}),
    "label first": with_spans([[label, start, end] for start, end, label in TRIPLES], "annotation"),
    "with words": with_spans([[words, start, end, label] for start, end, label, words in PLACES]),
    "a pipeline's": with_spans(
        [{"entity_group": x, "score": 0.9, "word": w, "start": a, "end": b} for a, b, x, w in PLACES],
        "output",
    ),
    "lengths": with_spans([{"offset": a, "length": b - a, "category": x} for a, b, x in TRIPLES]),
    "camel case": with_spans(
        [{"BeginOffset": a, "EndOffset": b, "Type": x} for a, b, x in TRIPLES], "Entities"
    ),
    "lists": with_spans({"start": [0, 13], "end": [7, 17], "label": ["PER", "LOC"]}, empty={"start": []}),
    "by label": with_spans({"PER": [[0, 7]], "LOC": [[13, 17]]}, "label", {}),
    "words by label": with_spans({"PER": ["Zoë Lee"], "LOC": ["Oslo"], "ORG": []}, empty={}),
    "labels by words": with_spans({"Zoë Lee": "PER", "Oslo": "LOC"}, empty={}),
    "words": with_spans([{"text": words, "type": label} for *_, label, words in PLACES], text="sentence"),
    "words as entity": with_spans([{"entity": w.lower(), "label": x} for *_, x, w in PLACES], "found"),
    "word pairs": with_spans([["Zoë Lee", "PER"], ["LOC", "Oslo"]]),
    "Argilla 2": lines(
        {"fields": {"text": FIRST}, "responses": {"names": [{"value": OBJECTS, "user_id": "u"}]}},
        {"fields": {"text": SECOND}, "responses": {"names": [{"value": [], "user_id": "u"}]}},
    ),
    "SageMaker": lines(
        {"source": FIRST, "job": {"annotations": {"labels": [{"label": "PER"}], "entities": OBJECTS}}},
        {"source": SECOND, "job": {"annotations": {"labels": [{"label": "PER"}], "entities": []}}},
    ),
    "JSON in cells": table(["Text", "NER"], [FIRST, json.dumps(OBJECTS)], [SECOND, ""], delimiter=";"),
    "Python in cells": table(
        ["text", "entities"], [FIRST, {"entities": TRIPLES}], [SECOND, {"entities": []}]
    ),
    "lists in cells": table(["tokens", "tags"], [FIRST.split(), TAGS], [SECOND.split(), ["O"] * 3]),
    "arrays in cells": table(["tokens", "tags"], [FIRST.split(), TAGS], [SECOND.split(), ["O"] * 3]).replace(
        "', '", "' '"
    ),
    "strings in cells": table(["sentence", "word_labels"], [FIRST, ",".join(TAGS)], [SECOND, "O,O,O"]),
    "span rows": table(
        ["id", "sentence", "text", "Start Char", "End Char", "entity"],
        [1, FIRST, "Zoë Lee", 0, 7, "PER "],
        [2, SECOND, "", "", "", ""],
        [3, FIRST, "Oslo", "13.0", "17.0", "LOC"],
    ),
    "span rows, merged cells": table(
        ["text", "begin", "end", "tag"], [FIRST, 0, 7, "PER"], ["", 13, 17, "LOC"], [SECOND]
    ),
    "word rows": table(
        ["text", "entity", "type"], [FIRST, "Zoë Lee", "PER"], [FIRST, "Oslo", "LOC"], [SECOND]
    ),
    "span records": lines(*({"text": FIRST} | each for each in OBJECTS), {"text": SECOND}),
    "PubTator": f"7|t|{FIRST}\n7|a|{SECOND}\n7\t0\t7\tZoë Lee\tPER\tD1\n"
    "7\t13\t17\tOslo\tLOC\n7\tCID\tD1\tD2\n",
}
FILES = TAG_FILES | RECORD_FILES


@pytest.mark.parametrize("name", FILES)
def test_each_dialect_gives_the_same_spans(read, name):
    for content in (FILES[name], "\ufeff" + FILES[name].replace("\n", "\r\n")):
        assert shown(read(content, "in")) == EXPECTED


class TestTags:
    def test_labels_may_hold_spaces_and_a_cell_several_tags(self, read):
        rows = "The B-Trade body\nOslo I-Trade body+B-Place name\n"
        rows += "port I-Trade body\nand O\nfjord B-X B-Y\nlay I-Y\n"
        assert shown(read(rows)) == ["[The [Oslo]Place name port]Trade body and [[fjord]X lay]Y"]

    @pytest.mark.parametrize("line", [" \tI-X", "  I-X", "\xa0 I-X", "\tI-X"])
    def test_a_blank_token_is_left_out_and_its_span_kept(self, read, line):
        assert shown(read(f"a O\nb B-X\n{line}\nc I-X\nd O\n")) == ["a [b c]X d"]
        assert read.notices == ["in.txt, line 3: a token that is empty or white space is left out"]

    def test_a_first_tag_may_come_late(self, read):
        assert shown(read("a\tO\n" * 3100 + "\nZoë\tperson-other\n"))[1] == "[Zoë]person-other"

    def test_quotation_marks_are_tokens(self, read):
        assert shown(read('word\ttag\n"\tO\nZoë\tB-PER\n"\tO\n')) == ['" [Zoë]PER "']

    def test_numbers_need_names(self, read):
        content = with_tokens({"ner_tags": [1, 2, 0, 3, 0]}, {"ner_tags": [0, 0, 0]})
        with pytest.raises(InputError, match=r'line 1: the tags in "ner_tags" are numbers.* --tag-names'):
            read(content)
        with pytest.raises(InputError, match="has the tag 3, but --tag-names names only 0 to 2"):
            read(content, tag_names="O,B-PER,I-PER")
        assert shown(read(content, tag_names="O, B-PER, I-PER, B-LOC")) == EXPECTED
        assert shown(read(content, tag_names="O,PER,PER,LOC")) == EXPECTED

    @given(
        widths=st.lists(
            st.tuples(st.integers(0, 2), st.integers(1, 3), st.sampled_from(["A", "B", "B x", "a-b"]))
        ),
        scheme=st.sampled_from(["bio", "bilou"]),
        joiner=st.sampled_from("-_"),
        style=st.sampled_from([Style.PREFIX, Style.SUFFIX]),
    )
    def test_every_spelling_decodes_to_the_spans(self, widths, scheme, joiner, style):
        spans, cells = [], []
        for gap, width, label in widths:
            cells += ["O"] * gap
            spans.append(Span(len(cells), len(cells) + width, label))
            parts = ([place, label] for place in tags.encode(spans[-1], "", scheme))
            cells += [joiner.join(each if style is Style.PREFIX else each[::-1]) for each in parts]
        assert list(tags.decode(cells, style)) == spans


BOTH = {"kim": [(0, 2, "PER"), (3, 4, "LOC")], "lou": []}
CROWDS = {
    "span rows": table(
        ["id", "text", "Worker ID", "start", "end", "label"],
        [1, FIRST, "kim", *TRIPLES[0]],
        [2, FIRST, "lou"],
        [3, FIRST, "kim", *TRIPLES[1]],
    ),
    "Mechanical Turk": table(
        ["HITId", "WorkerId", "AssignmentStatus", "Input.text", "Answer.taskAnswers"],
        *(
            ["H", who, status, FIRST, json.dumps([{"crowd-entity-annotation": {"entities": spans}}])]
            for who, status, spans in [
                ("kim", "Approved", OBJECTS),
                ("x", "Rejected", OBJECTS),
                ("lou", "", []),
            ]
        ),
    ),
    "Prodigy": lines(
        {"text": FIRST, "spans": OBJECTS, "answer": "accept", "_annotator_id": "kim"},
        {"text": FIRST, "spans": OBJECTS, "answer": "ignore", "_annotator_id": "x"},
        {"text": FIRST, "answer": "accept", "_annotator_id": "lou"},
    ),
    "tags": lines(
        *(
            {"tokens": FIRST.split(), "tags": t, "rater": who}
            for who, t in [("kim", TAGS), ("lou", ["O"] * 5)]
        )
    ),
    "token rows": "sent,token,coder,tag\n"
    + "".join(f"1,{w},kim,{tag}\n1,{w},lou,O\n" for w, tag in zip(FIRST.split(), TAGS, strict=True)),
    "by name": lines({"text": FIRST, "annotations": {"kim": TRIPLES, "lou": []}}),
    "listed": lines({"text": FIRST, "annotations": [{"worker": "kim", "spans": OBJECTS}, {"worker": "lou"}]}),
}


def webanno(*cells, layers="#T_SP=x.NamedEntity|identifier|value"):
    rows = zip(["0-3\tZoë", "4-7\tLee", "8-12\tleft"], cells, strict=True)
    body = "".join(f"1-{n}\t{token}\t{cell}\t\n" for n, (token, cell) in enumerate(rows, 1))
    return f"#FORMAT=WebAnno TSV 3.3\n{layers}\n\n\n#Text=Zoë Lee left\n{body}"


class TestSeveralPeople:
    @pytest.mark.parametrize("name", CROWDS)
    def test_their_work_becomes_judgements(self, read, name):
        (sentence,) = read(CROWDS[name], "in")
        assert (sentence.gold, sentence.annotations) == (None, BOTH)

    def test_a_text_that_only_one_of_them_saw_is_no_gold(self, read):
        records = [(FIRST, "kim", OBJECTS), (SECOND, "kim", []), (FIRST, "lou", [])]
        found = read(lines(*({"text": text, "worker": who, "spans": spans} for text, who, spans in records)))
        assert [(s.gold, s.annotations) for s in found] == [(None, BOTH), (None, {"kim": []})]

    def test_each_may_have_a_column(self, read):
        rows = "".join(f"{word},{tag},O\n" for word, tag in zip(FIRST.split(), TAGS, strict=True))
        assert list(read("token,rater1,rater2\n" + rows)[0].annotations.values()) == list(BOTH.values())
        assert (
            read("token,kim,lou\n" + rows, fields=["annotator=kim", "annotator=lou"])[0].annotations == BOTH
        )

    def test_each_may_have_a_file(self, read):
        files = {f"{who}.jsonl": lines({"text": FIRST, "spans": OBJECTS, "_session_id": who}) for who in BOTH}
        assert [(s.gold, list(s.annotations)) for s in read(files, "work")] == [
            (None, ["kim"]),
            (None, ["lou"]),
        ]

    def test_a_rejected_answer_is_no_gold(self, read):
        found = read(
            lines(*({"text": FIRST, "spans": OBJECTS, "answer": each} for each in ("accept", "reject")))
        )
        assert [sentence.gold for sentence in found] == [BOTH["kim"], None]
        assert "line 2: an answer that was rejected" in read.notices[0]

    def test_an_inception_project(self, read):
        whole, none = webanno("*[1]\tPER[1]", "*[1]\tPER[1]", "_\t_"), webanno(*["_\t_"] * 3)
        part = webanno("*\tPER", "_\t_\n1-2.1\t4-5\tL\t*\tX", "_\t_")
        files = {
            "annotation/a.txt/kim.tsv": whole,
            "annotation/a.txt/lou.tsv": part,
            "source/a.txt": "Zoë Lee left",
        }
        files |= {"annotation/a.txt/INITIAL_CAS.tsv": none, "curation/a.txt/CURATION_USER.tsv": whole}
        files |= {"annotation/b.txt/kim.tsv": whole, "exportedproject.json": "{}", "log/event.log": "x"}
        first, second = read(files, "project")
        assert (first.doc, first.tokens, first.gold) == ("a", ["Zoë", "L", "ee", "left"], [(0, 3, "PER")])
        assert first.annotations == {"kim": [(0, 3, "PER")], "lou": [(0, 1, "PER"), (1, 2, "X")]}
        assert (second.gold, second.annotations) == (None, {"kim": [(0, 2, "PER")]})


class TestWebAnno:
    def test_a_chain_is_read_as_its_mentions(self, read):
        content = webanno(
            "*->1-1\tPER[1]", "_\t_", "*->1-2\tPER[1]", layers="#T_CH=x.L|referenceRelation|referenceType"
        )
        assert shown(read(content)) == ["[Zoë]PER Lee [left]PER"]

    def test_the_label_is_the_feature_that_is_filled_or_chosen(self, read):
        layers = "#T_SP=x.Unused|value\n#T_SP=x.Mention|note|sort"
        content = webanno("_\tsure\tPER", "_\t_\t_", "_\t_\t_", layers=layers)
        assert (shown(read(content)), "sort, out of note, sort" in read.notices[0]) == (
            ["[Zoë]PER Lee left"],
            True,
        )
        assert shown(read(content, level="Mention.note")) == ["[Zoë]sure Lee left"]


class TestMapping:
    def test_the_user_names_the_fields(self, read):
        spans = [{"a": start, "z": end, "sort": label} for start, end, label in TRIPLES]
        content = lines({"story": FIRST, "mine": spans, "label": [[0, 3, "X"]]}, {"story": SECOND})
        chosen = ["text=story", "spans=mine", "start=a", "end=z", "label=sort"]
        assert shown(read(content, fields=chosen)) == EXPECTED
        assert 'the field "label" seems to hold spans' in read.notices[0]
        with pytest.raises(
            InputError, match='no field "tale" for the text; the fields are story, mine, label'
        ):
            read(content, fields=["text=tale"])
        with pytest.raises(InputError, match='"colour=x" is not ROLE=NAME'):
            read(content, fields=["colour=x"])

    def test_words_are_placed_only_where_that_is_certain(self, read):
        text = "York and New York saw Ann and Ann and Bo and Bo"
        listed = ["New York", "York", "Ann", "Ann", "Bo", "Oslo", "an"]
        (sentence,) = read(lines({"text": text, "entities": listed}))
        assert shown([sentence]) == ["[York] and [New York] saw [Ann] and [Ann] and Bo and Bo"]
        missing, ambiguous = read.notices
        assert ('"Oslo"' in missing, "2 times" in missing, '"Bo"' in ambiguous) == (True, True, True)

    def test_a_quote_is_checked_against_its_offsets(self, read):
        content = with_spans([{"start": a, "end": b - 1, "text": w, "label": x} for a, b, x, w in PLACES])
        with pytest.raises(InputError, match=r'line 1: .* quotes "Zoë Lee"; .* --offsets inclusive'):
            read(content)
        assert shown(read(content, offsets="inclusive")) == EXPECTED

    def test_a_native_file_keeps_other_fields(self, read):
        (sentence,) = read(lines({"tokens": ["Hi", "there"], "label": "greeting", "tags": ["short", "kind"]}))
        assert (sentence.extra, read.notices) == ({"label": "greeting", "tags": ["short", "kind"]}, [])

    @given(
        record=st.dictionaries(
            st.sampled_from(["tokens", "tags", "spans", "label", "start", "end", "worker", "id", "x"]),
            st.recursive(
                st.sampled_from([None, True, 0, 1, 3, -1, 0.5, "", "a", "a b", "O", "B-X", "[1", "[[0, 1]]"]),
                lambda inner: (
                    st.lists(inner, max_size=3)
                    | st.dictionaries(st.sampled_from(["start", "end", "text", "label", "user", "y"]), inner)
                ),
                max_leaves=8,
            ),
        ),
        text=st.sampled_from([{}, {"text": "a b"}]),
    )
    def test_any_record_is_read_or_refused_with_a_message(self, read, record, text):
        row = text | record
        for content, format in [(lines(row), "records"), (table(row, row.values()), "csv")]:
            with contextlib.suppress(InputError):
                assert all(
                    s.end <= len(each.tokens)
                    for each in read(content, format=format)
                    for s in each.gold or ()
                )


def studio(data, **value):
    return json.dumps([{"data": data, "annotations": [{"result": [{"type": "labels", "value": value}]}]}])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (studio({"text": "https://example.org/a.txt"}, start=0, end=3), '"text" is the URL of a text'),
        (lines({"text": "/data/upload/1/a.txt", "label": []}), '"text" is the URL of a text'),
        (studio({"html": "<p>Zoë</p>"}, start="/p[1]", end="/p[1]"), "XPaths into HTML"),
        (lines({"text": "<p>Zoë</p>", "ner": [{"start": "/p[1]", "end": "/p[1]"}]}), "XPaths into HTML"),
        (studio({"talk": [{"text": "Hi"}], "title": "A"}), '"talk" is a list of paragraphs'),
        (with_tokens({"ner_tags": TAGS}, {"ner_tags": ["O"]}), 'line 2: "ner_tags" has 1 tags for 3 tokens'),
        ("word,tag\n" + "a,B-X\n" * 30 + "b,X\n", 'line 32: "X" in "tag" is not a tag'),
        (f"7|t|{FIRST}\n8\t0\t3\tZoë\tPER\n", "line 2: this mention is of 8"),
    ],
)
def test_what_cannot_be_read_is_refused_for_its_real_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines({"text": FIRST, "prediction": OBJECTS}), '"prediction" seems to hold spans'),
        (
            lines(*[{"text": SECOND}] * 300, {"text": FIRST, "a": OBJECTS, "b": OBJECTS}),
            'line 301: the field "b"',
        ),
        (with_tokens({"gold": [], "ner_tags": TAGS}, {}), '"ner_tags" seems to hold tags'),
        (with_tokens({"pos_tags": [1, 1, 2, 1, 3], "ner": TAGS}, {}), '"pos_tags" seems to hold tags'),
        (table(["text", "entities"], [FIRST, "0-7 PER; 13-17 LOC"]), '"entities" seems to hold spans'),
        (table(["text", "start", "end"], [FIRST, 0, 7]), '"start" and "end" are not read as a span'),
        (conllu("Entity=(e{n})|NE={tag}"), "the tags in NE are not read"),
        (
            tagged("{word} {tag} {tag}")
            .replace("O\n", "O\n")
            .replace("-PER B-PER", "-PER PER")
            .replace("R I-PER", "R PER")
            .replace("C B-LOC", "C LOC"),
            "column 3 holds what look like tags",
        ),
        ("<PER>Zoë</PER> left.", "HTML or XML markup"),
        ("Then [Zoë](PER) left.", "spans in brackets"),
        ("Zoë/NNP left/VBD Oslo/NNP today/NN", "tags joined to words"),
        (tagged("{word}\tNN"), "seems to have columns"),
        (tagged("{word} {n}"), "seems to have columns"),
    ],
)
def test_what_no_reader_takes_is_named(read, content, message):
    read(content)
    assert message in "\n".join(read.notices)


@pytest.mark.parametrize(
    "content",
    [
        "1\n00:00:01,000 --> 00:00:02,000\n<i>Zoë Lee\nleft.</i>\n\n"
        "2\n00:00:03,000 --> 00:00:04,000\nIt rained.\n",
        "WEBVTT\n\nNOTE no\n\ncue\n00:01.000 --> 00:02.000 line:0\n<v Kim>Zoë Lee\n\n"
        "00:02.000 --> 00:03.000\nleft. It rained.",
    ],
)
def test_subtitles_give_only_their_words(read, content):
    assert shown(read(content)) == ["Zoë Lee left .", "It rained ."]


def test_decomposed_accents_are_tokenised_as_composed_ones(read):
    assert read("The cafe\u0301-bar shut.")[0].tokens == ["The", "cafe\u0301", "-", "bar", "shut", "."]


def test_a_note_below_a_table_does_not_turn_one_persons_gold_into_judgements(read):
    (first, _) = read("text,start,end,label,worker\nAnn left.,0,3,PER,bo\nTotal,,,,\n", "in.csv")
    assert (len(first.gold), first.annotations) == (1, {})


PER, ORG = ({"start": 0, "end": 3, "label": label} for label in ("PER", "ORG"))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(
            {
                "text": "Ann left.",
                "ner.responses": [[PER], [ORG], [ORG]],
                "ner.responses.users": ["al", "bo", "cy"],
            }
            | {"ner.responses.status": ["submitted", "submitted", "discarded"]}
        ),
        "text,start,end,label,PROLIFIC_PID\nAnn left.,0,3,PER,al\nAnn left.,0,3,ORG,bo\n",
        "text,start,end,label,worker,_tainted\n"
        + "".join(f"Ann left.,0,3,{row}\n" for row in ("PER,al,false", "ORG,bo,false", "LOC,cy,true")),
    ],
)
def test_two_peoples_accepted_answers_become_judgements(read, content):
    (sentence,) = read(content)
    assert (sentence.gold, sentence.annotations) == (None, {"al": [(0, 1, "PER")], "bo": [(0, 1, "ORG")]})


@pytest.mark.parametrize(
    ("content", "gold", "notice"),
    [
        ("token,gold,pred\nAnn,B-PER,B-ORG\nleft,O,B-LOC\n", ["PER"], '"pred"'),
        ("token,alice,bob\nAnn,B-PER,B-ORG\nleft,O,O\n", ["ORG", "PER"], "annotator=alice"),
        (
            "text,start,end,label,wer\nAnn left.,0,3,PER,al\nAnn left.,0,3,ORG,bo\n",
            ["ORG", "PER"],
            "annotator=wer",
        ),
        ("text,von,bis\nAnn left.,0,3\nBo came.,3,7\n", [], "start=von"),
        (json.dumps({"text": "Ann left.", "spans": [PER, ORG | {"answer": "reject"}]}), ["PER"], "rejected"),
        (json.dumps({"text": "Ann left.", "spans": [PER | {"score": 0.3}]}), ["PER"], "--as-detector"),
        (json.dumps({"text": "Ann left.", "output": f"```json\n{json.dumps([PER])}\n```"}), ["PER"], ""),
        ("New b-loc\nYork i-loc\nis o\n", ["loc"], ""),
    ],
)
def test_nothing_doubtful_becomes_gold_or_is_lost_in_silence(read, content, gold, notice):
    assert sorted(span.label for span in read(content)[0].gold or ()) == gold
    assert notice in " ".join(read.notices)
