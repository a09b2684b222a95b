import csv
import io
from dataclasses import replace
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spans import Document, Notices, Sentence, Span, formats
from spans.sentence import join_tokens
from spans.span import in_order
from tests.support.corpus import marks, parsed

characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff")
awkward = [" ", "_", "#", "a|b", "\n", "👩‍🌾", "=1", "'", '"', "<&", "O", "1", "(", "Dr.", "."]
words = st.text(characters, min_size=1, max_size=4) | st.sampled_from(awkward)


@st.composite
def sentences(draw):
    tokens = draw(st.lists(words, min_size=1, max_size=7))
    tokens.insert(draw(st.integers(0, len(tokens))), "fox")
    gaps = [draw(st.sampled_from(["", " ", " ", "  ", "\t", "\r\n", "\n\n", "\xa0"])) for _ in tokens]
    bounds = st.tuples(*[st.integers(0, len(tokens))] * 2).filter(lambda pair: pair[0] < pair[1])
    labels = st.sampled_from(["", "", "PER", "a-b (c)|", "100%", "_"])
    gold = draw(st.none() | st.lists(st.builds(lambda b, label: Span(*b, label), bounds, labels), max_size=6))
    text, offsets = join_tokens(tokens, gaps, draw(st.sampled_from(["", "", " "])))
    return Sentence(tokens, text, offsets, gold=gold and in_order(gold))


corpora = st.lists(st.lists(sentences(), min_size=1, max_size=3), min_size=1, max_size=2).map(
    lambda docs: [replace(s, doc=f"d{d}", number=n) for d, doc in enumerate(docs) for n, s in enumerate(doc)]
)


def written(corpus, format, **options):
    written.notices = Notices()
    return b"".join(formats.write(corpus, format, **{"layer": "gold"} | options, notices=written.notices))


def in_characters(corpus):
    def spans(document):
        base = 0
        for s in document.sentences:
            yield from (
                (base + s.offsets[a][0], base + s.offsets[b - 1][1], label) for a, b, label in s.gold or ()
            )
            base += len(s.text)

    return [(document.name, document.text, sorted(spans(document))) for document in Document.group(corpus)]


@pytest.mark.parametrize("format", ["jsonl", "conllu"])
@given(corpus=corpora)
def test_jsonl_and_conllu_keep_text_tokens_and_gold(read, format, corpus):
    assert read(written(corpus, format)) == corpus


@pytest.mark.parametrize("format", ["doccano", "labelstudio", "brat", "docbin", "csv"])
@given(corpus=corpora)
def test_formats_with_text_keep_it_and_every_span(read, format, corpus):
    back = read(written(corpus, format), "in.csv" if format == "csv" else "in")
    assert in_characters(back) == in_characters(corpus)


@pytest.mark.parametrize("format", ["conll2012", "bio", "io", "bilou", "mmax2", "masxml"])
@given(corpus=corpora)
def test_formats_with_tokens_keep_every_span_or_report_its_loss(read, format, corpus):
    back = read(written(corpus, format), "in")
    assert [len(document.sentences) for document in Document.group(back)] == [
        len(document.sentences) for document in Document.group(corpus)
    ]
    for before, after in zip(corpus, back, strict=True):
        assert [len(token) for token in after.tokens] == [len(token) for token in before.tokens]
        assert after.tokens == before.tokens or "white space in a token" in str(list(written.notices))
        lost = set(before.gold or ()) ^ set(after.gold or ())
        if format == "masxml" and lost:
            assert all(any(span.crosses(kept) for kept in after.gold) for span in lost)
            assert "cannot hold spans that cross" in str(list(written.notices))
        else:
            assert not lost


@pytest.mark.parametrize("format", formats.WRITABLE)
def test_holds_all_layers_says_which_formats_keep_every_layer_and_who_saw_what(read, format):
    def sentence(number, notation, **layers):
        return Sentence(notation.split(), doc="d", number=number, **layers)

    corpus = [
        sentence(0, "Ann left .", annotations={"a": [Span(0, 1)], "b": []}, spans={Span(0, 1): 0.75}),
        sentence(1, "Bo came .", annotations={"b": [Span(0, 2, "X")]}, detectors={"dep": {Span(0, 1): 0.25}}),
        sentence(2, "It rained .", gold=[Span(0, 1)]),
    ]
    assert (read(written(corpus, format), "in") == corpus) == formats.FORMATS[format].holds_all_layers


def test_spacy_loads_the_docbin_with_its_tree(read):
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    tree = "Alice/PROPN/nsubj/4 and/CCONJ/cc/3 Bob/PROPN/conj/1 left/VERB/ROOT/0"
    corpus = [parsed(tree, doc="d", number=n, gold=marks("[[Alice] and [Bob]PER] left")) for n in range(2)]
    corpus[0].text += "\n"
    (doc,) = DocBin().from_bytes(written(corpus, "docbin")).get_docs(Vocab())
    assert [span.text for span in doc.spans["sc"]] == ["Alice and Bob", "Alice", "Bob"] * 2
    assert [sentence.root.text for sentence in doc.sents] == ["left", "left"]
    assert read(written(corpus, "docbin"), "in") == corpus


def test_spacy_converts_the_bio_columns():
    from spacy.training.converters import conll_ner_to_docs

    corpus = [Sentence(["Ann", "Lee", "left"], gold=marks("[Ann Lee]PER left"))]
    (doc,) = conll_ner_to_docs(written(corpus, "bio").decode(), no_print=True)
    assert [(entity.text, entity.label_) for entity in doc.ents] == [("Ann Lee", "PER")]


def test_csv_escapes_spreadsheet_formulas():
    corpus = [Sentence(["=SUM(A1)", "-2"], doc="@x", gold=[Span(1, 2, "+")]), Sentence(["=1"], doc="y")]
    _, first, second = csv.reader(io.StringIO(written(corpus, "csv").decode()))
    assert (first[0], first[3], first[6], first[7]) == ("'@x", "'=SUM(A1) -2 ", "'+", "'-2")
    assert second[3] == "'=1 "


def test_what_a_format_cannot_hold_is_counted_and_named():
    crossing = Sentence(["The", "river", "bank", "manager"], doc="d", gold=[Span(0, 3), Span(2, 4)])
    archive = ZipFile(io.BytesIO(written([crossing], "masxml")))
    assert len(ElementTree.fromstring(archive.read("d.xml")).findall(".//ne")) == 1
    assert '"bank manager" against "The river bank"' in next(iter(written.notices))

    written([replace(crossing, annotations={"a": []})] * 3, "bio")
    assert [notice.partition(" (")[2][:7] for notice in written.notices] == ["3 times"] * 2

    contraction = Sentence(["de", "el", "mar"], "del mar", [(0, 3), (0, 3), (4, 7)], gold=[Span(1, 3, "X")])
    assert b'[[0,7,"X"]]' in written([contraction], "doccano")
    assert "cannot divide a contraction" in next(iter(written.notices))
