"""Coreference chains survive the formats that can hold them, and their loss elsewhere is reported."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from udapi.core.document import Document

from spans import Notices, Sentence, Span, corrections, formats
from spans.entity_ids import rows_of

SPANS = [Span(0, 3), Span(0, 1), Span(1, 3), Span(3, 4)]
documents = st.lists(st.lists(st.sampled_from("abc-"), min_size=4, max_size=4), min_size=1, max_size=3)


def sentence(doc, number, entities):
    ids = [[*span[:2], entity] for span, entity in zip(SPANS, entities, strict=True) if entity != "-"]
    return Sentence(list("wxyz"), doc=doc, number=number, gold=SPANS, extra={"entity_ids": ids})


def chains_of(sentences):
    chains = {}
    for each in sentences:
        for start, end, entity in rows_of(each):
            chains.setdefault((each.doc, entity), set()).add((each.doc, each.number, start, end))
    return {frozenset(chain) for chain in chains.values() if len(chain) > 1}


def written(sentences, format, notices=None):
    return b"".join(formats.write(sentences, format, layer="gold", notices=notices))


@pytest.mark.parametrize("format", ["jsonl", "conllu", "conll2012"])
@given(first=documents, second=documents)
def test_a_round_trip_keeps_every_chain_within_its_document(read, format, first, second):
    corpus = [
        sentence(doc, n, each) for doc, lines in (("a", first), ("b", second)) for n, each in enumerate(lines)
    ]
    assert chains_of(read(written(corpus, format), "in")) == chains_of(corpus)


def test_udapi_finds_the_chains():
    document = Document()
    document.from_conllu_string(
        written([sentence("d", 0, "a--b"), sentence("d", 1, "-a-a")], "conllu").decode()
    )
    assert sorted(len(entity.mentions) for entity in document.coref_entities) == [1, 1, 1, 1, 1, 3]


@pytest.mark.parametrize("format", sorted(formats.WRITABLE.keys() - {"jsonl", "conllu", "conll2012"}))
def test_a_format_that_cannot_hold_chains_says_so(format):
    written([sentence("d", 0, "a--a")], format, notices := Notices())
    assert "cannot hold coreference chains" in " ".join(notices)


@pytest.mark.parametrize(
    ("layers", "cells"),
    [
        ("#T_CH=x.Link|referenceRelation|referenceType", ["*->1-1\tP[1]", "*->2-1\tP[2]", "*->1-2\tP[1]"]),
        (
            "#T_SP=x.Mention|sort\n#T_RL=x.Coref|type|BT_x.Mention",
            ["P\tana\t1-3[7_0]", "P\tbridge\t1-1", "P[7]\t_\t_"],
        ),
    ],
)
def test_webanno_gives_chains_from_a_chain_layer_or_from_relations(read, layers, cells):
    rows = [f"1-{n + 1}\t{2 * n}-{2 * n + 1}\t{'abc'[n]}\t{each}\t" for n, each in enumerate(cells)]
    (found,) = read("\n".join(["#FORMAT=WebAnno TSV 3.3", layers, "", "#Text=a b c", *rows]), "in.tsv")
    assert rows_of(found) == [(0, 1, "1"), (2, 3, "1")]


def test_a_correction_leaves_no_id_on_the_wrong_tokens():
    assert rows_of(corrections.fix(sentence("d", 0, "a--a"), 0, "two words")) == []
