"""Exports, given to the tools that they are for, or else held to the rules that those tools apply."""

import json
import re
import subprocess
import sys
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

import pyarrow.json
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin
from spacy.training import Example

from spans import InputError, Notices, Sentence, Span, formats
from spans.formats.splitting import Split
from tests.support.corpus import write_lines

NESTED = Sentence(["Bank", "of", "Peru", "fell"], doc="a", gold=[Span(0, 3, "ORG"), Span(2, 3, "LOC")])
UNJUDGED = Sentence(["Nobody", "knows"], doc="a", number=1)


def written(sentences, format, **options):
    written.notices = Notices()
    return b"".join(formats.write(sentences, format, layer="gold", notices=written.notices, **options))


def noticed(words):
    return any(words in notice for notice in written.notices)


class TestSpacy:
    def test_entities_are_the_outermost_spans_and_unjudged_text_is_unknown(self):
        (doc,) = DocBin().from_bytes(written([NESTED, UNJUDGED], "docbin")).get_docs(spacy.blank("en").vocab)
        assert ([each.text for each in doc.ents], len(doc.spans["sc"])) == (["Bank of Peru"], 2)
        assert ([token.ent_iob_ for token in doc], noticed('out of "ents"')) == ([*"BIIO", "", ""], True)

    def test_the_span_categorizer_trains_on_an_unlabelled_task(self, read):
        data, nlp = written([Sentence(["a", "fox"], gold=[Span(0, 2)])], "docbin"), spacy.blank("en")
        examples = [
            Example(nlp.make_doc(doc.text), doc) for doc in DocBin().from_bytes(data).get_docs(nlp.vocab)
        ]
        nlp.add_pipe("spancat")
        nlp.initialize(lambda: examples)
        assert nlp.update(examples)["spancat"] > 0
        assert read(data, "in.spacy")[0].gold == [Span(0, 2)]

    def test_the_manuals_recipe_gives_a_model_that_finds_names(self, tmp_path, pytestconfig):
        names = ["Mira", "Ansel", "Odile", "Bruno", "Ines"]
        lines = [
            {"doc": f"d{n}", "tokens": ["we", "met", names[n % 5], f"day{n}"], "gold": [[2, 3, "PER"]]}
            for n in range(30)
        ]
        write_lines(tmp_path / "names.jsonl", lines)
        manual = (pytestconfig.rootpath / "docs/exports.md").read_text()
        export, *others = re.search(r"```sh\n(.*?spacy train.*?)\n```", manual, re.DOTALL)[1].splitlines()
        convert = export.replace("tileattack export --task names", "python -m tileattack convert names.jsonl")
        others[-1] += " --training.max_steps 40 --training.eval_frequency 20"
        for command in (convert, *others):
            subprocess.run(
                [sys.executable, *command.split()[1:]], cwd=tmp_path, check=True, capture_output=True
            )
        found = spacy.load(tmp_path / "model/model-best")("we met Mira today").ents
        assert [(each.text, each.label_) for each in found] == [("Mira", "PER")]


class TestHuggingFace:
    def test_arrow_gives_each_field_one_type(self):
        table = pyarrow.json.read_json(BytesIO(written([NESTED, UNJUDGED], "hf")))
        assert table["ner_tags"].to_pylist() == [["B-ORG", "I-ORG", "I-ORG", "O"], ["O", "O"]]
        assert table["spans"][0].as_py()[1] == {"start": 2, "end": 3, "label": "LOC", "score": 1.0}
        assert (table["annotated"].to_pylist(), noticed("--only-judged")) == ([True, False], True)

    def test_it_is_read_back_with_its_nested_spans_and_without_inventing_gold(self, read):
        back = read(written([NESTED, UNJUDGED], "hf"), "in.jsonl")
        assert [(each.tokens, each.gold) for each in back] == [
            (NESTED.tokens, NESTED.gold),
            (UNJUDGED.tokens, None),
        ]


class TestTraining:
    def test_only_judged_keeps_a_sentence_with_nothing_in_it(self):
        empty = Sentence(["Oh"], doc="a", number=2, gold=[])
        lines = written([NESTED, UNJUDGED, empty], "hf", only_judged=True).splitlines()
        assert [json.loads(line)["sent"] for line in lines] == [0, 2]
        with pytest.raises(InputError, match="no sentence has gold"):
            written([UNJUDGED], "hf", only_judged=True)

    @given(st.sets(st.text(max_size=3), min_size=3), st.integers(0, 9))
    def test_a_split_fills_every_part_and_ignores_the_order(self, names, seed):
        split = Split.parse("80,10,10", seed)
        parts = split.assign(sorted(names))
        assert (parts.keys(), set(parts.values())) == (names, {"train", "dev", "test"})
        assert parts == split.assign(sorted(names, reverse=True))

    def test_a_split_keeps_documents_whole_and_follows_its_seed(self):
        corpus = [Sentence(["a"], doc=f"d{n // 2}", number=n % 2, gold=[]) for n in range(40)]

        def documents(seed):
            archive = ZipFile(BytesIO(written(corpus, "jsonl", split="80,10,10", seed=seed)))
            return [[json.loads(line)["doc"] for line in archive.open(name)] for name in archive.namelist()]

        assert [(len(part), len(set(part))) for part in documents(0)] == [(32, 16), (4, 2), (4, 2)]
        assert documents(0) == documents(0) != documents(1)
        with pytest.raises(InputError, match="only 1"):
            written([NESTED], "jsonl", split="80,10,10")


class TestScorers:
    def test_udapi_finds_the_sources_sentence_ids(self, read):
        from udapi.core.document import Document

        source = "# newdoc id = d\n# sent_id = GUM_x-7\n# text = Ann\n1\tAnn\t_\t_\t_\t_\t0\troot\t_\t_\n\n"
        native = written(read(source, "in.conllu"), "jsonl")
        document = Document()
        document.from_conllu_string(written(read(native, "in.jsonl"), "conllu").decode())
        assert [tree.sent_id for tree in document.trees] == ["GUM_x-7"]

    @pytest.mark.parametrize("header", ["(x); part 001", "(bc/cctv/00); part 000", "(Bleak House); part 0"])
    def test_conll2012_keeps_the_line_by_which_its_scorer_pairs_documents(self, read, header):
        source = f"#begin document {header}\nx\t1\t0\tAnn\t-\t(0)\n\n#end document\n"
        assert (
            written(read(source, "in.conll"), "conll2012").decode().splitlines()[0]
            == f"#begin document {header}"
        )


class TestAnnotationTools:
    def test_label_studio_gets_judgements_as_such_and_silver_last(self):
        judged = Sentence(["Ann", "left"], doc="a", annotations={"p1": [Span(0, 1, "A&B")]})
        judged.detectors, judged.spans = {"d": {Span(1, 2, "A&B"): 0.2}}, {Span(0, 1, "A&B"): 0.9}
        tasks = json.loads(written([judged, UNJUDGED], "labelstudio"))
        (annotation,) = tasks[0]["annotations"]
        assert (annotation["ground_truth"], annotation["result"][0]["meta"]) == (False, {"text": ["p1"]})
        assert {task["predictions"][-1]["model_version"] for task in tasks} == {"TileAttack silver"}
        assert tasks[0]["predictions"][0]["result"] == []
        config = ElementTree.fromstring(re.search("<View>.*</View>", " ".join(written.notices))[0])
        assert [each.get("value") for each in config.iter("Label")] == ["A&B"]

    def test_doccano_users_are_told_to_allow_overlaps(self):
        written([NESTED], "doccano")
        assert noticed("Allow overlapping")

    @given(st.text(min_size=1).filter(lambda label: label == label.strip() and label.isprintable()))
    def test_brat_gets_only_the_characters_that_it_allows_in_a_type(self, label):
        archive = ZipFile(BytesIO(written([Sentence(["Ann"], doc="a", gold=[Span(0, 1, label)])], "brat")))
        name = archive.read("a.ann").decode().split()[1]
        assert re.fullmatch("[a-zA-Z0-9_-]+", name)
        assert archive.read("annotation.conf").decode().splitlines()[1] == name

    def test_mmax2_has_every_file_that_it_names_and_the_style_that_its_api_loads(self):
        archive = ZipFile(BytesIO(written([NESTED], "mmax2")))
        paths = ElementTree.fromstring(archive.read("common_paths.xml"))
        named = {
            f"Schemes/{level.get(name)}"
            for level in paths.iter("level")
            for name in ("schemefile", "customization_file")
        }
        assert {*named, "Styles/default.xsl", "Styles/generic_nongui_style.xsl"} <= set(archive.namelist())
