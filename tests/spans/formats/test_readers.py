import io
import json
import zipfile
import zlib

import pytest

from spans import InputError, to_brackets
from spans.formats import limits


def shown(sentences):
    return [to_brackets(sentence.tokens, sentence.gold or ()) for sentence in sentences]


def doccano(text, *spans, **fields):
    return json.dumps({"text": text, "label": spans, **fields}) + "\n"


def studio(text, *annotations, **fields):
    def result(start, end, quote):
        return {"type": "labels", "value": {"start": start, "end": end, "text": quote, "labels": ["X"]}}

    made = [extra | {"result": [result(*span) for span in spans]} for spans, extra in annotations]
    return {"data": {"text": text}, "annotations": made, **fields}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def mmax(*markables, level="coref"):
    words = "".join(
        f'<word id="w{n}">{word}</word>' for n, word in enumerate(["Ann", "Lee", "left", ".", "So", "sad"])
    )
    marked = "".join(f'\n<markable span="{span}" label="PER"/>' for span in markables)
    return {
        "t.mmax": "<mmax_project><words>..\\x\\t_words.xml</words></mmax_project>",
        "Basedata/t_words.xml": f'<!DOCTYPE words SYSTEM "words.dtd"><words>{words}</words>',
        f"Markables/t_{level}_level.xml": f"<markables>{marked}</markables>",
    }


WEBANNO = "#FORMAT=WebAnno TSV 3.3\n#T_SP=x.POS|coarse|PosValue\n#T_SP=x.NamedEntity|identifier|value\n\n"
SAMPLES = {
    "a.conll": "-DOCSTART- -X- O\n\nZoë NNP B-NP B-PER\nLee NNP I-NP I-PER\nleft VBD B-VP O\n",
    "a.tsv": "#\tsource\n1\tZoë\tB-PER\tO\n2\tLee\tL-PER\tO\n3\tleft\tO\tO\n",
    "a.io": "word\ttag\nZoë\tPER\nLee\tPER\nleft\tO\n",
    "b.csv": '"Word";"Tag"\n"Zoë";"B-PER"\n"Lee";"I-PER"\n"left";"O"\n;\n',
    "a.v4": "#begin document (d); part 000\n"
    + "".join(
        f"d 0 {n} {row}\n" for n, row in enumerate(["Zoë - * - - - - * 4=PER (4", "Lee - * - - - - * - 4)"])
    )
    + "d 0 2 left - * - - - - * - -\n\n#end document\n",
    "a.jsonl": doccano("Zoë Lee left", [0, 7, "PER"]),
    "a.json": json.dumps([studio("Zoë Lee left", ([(0, 7, "Zoë Lee")], {}))], indent=2).replace(
        '"X"', '"PER"'
    ),
    "a.csv": "My spans\n\nID;Text;Start;End;Label\n1;Zoë Lee left;0;7;PER\n;;;;\n",
    "a.xml": '<?xml version="1.0"?>\n<gnomedoc><header>no</header>'
    '<s><ne onto="PER"><W>Zoë</W>\n<W>Lee</W></ne> left</s></gnomedoc>',
    "b.tsv": WEBANNO
    + "#Text=Zoë Lee left\n1-1\t0-3\tZoë\t_\t_\t*[1]\tPER[1]\n1-2\t4-7\tLee\t_\t_\t*[1]\tPER[1]\n"
    "1-3\t8-12\tleft\t_\t_\t_\t_\n",
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    ("encoding", "ending", "lead"),
    [("utf-8", "\n", "\n\n"), ("utf-8-sig", "\r\n", ""), ("utf-16", "\r\n", ""), ("cp1252", "\r", "")],
)
def test_each_format_is_detected_however_it_was_saved(read, name, encoding, ending, lead):
    content = (lead + SAMPLES[name]).replace("\n", ending).encode(encoding)
    for file, saved in [(name, content), ("no-suffix", content), ("a.zip", zipped({f"x/{name}": content}))]:
        assert shown(read(saved, file)) == ["[Zoë Lee]PER left"]


class TestOffsets:
    def test_a_span_splits_a_token_and_joins_sentences(self, read):
        found = read(doccano("The beekeeper left. She ran. Done.", [0, 7, "A"], [14, 23, "B"]))
        assert shown(found) == ["[The bee]A keeper [left . She]B ran .", "Done ."]
        assert [len(read.notices), "split" in read.notices[0], "joined" in read.notices[1]] == [2, True, True]

    def test_white_space_at_an_edge_is_kept_unless_asked(self, read):
        line = doccano("Ann  left", [0, 4, "A"], [4, 4, "B"])
        assert shown(read(line)) == ["[Ann \\ ]A left"]
        assert shown(read(line, trim_spaces=True)) == ["[Ann]A left"]
        assert "no characters" in read.notices[1]

    def test_utf16_is_used_when_asked_for_and_hinted_at_when_likely(self, read):
        line = doccano("🦊 the mill stood", [3, 11, "A"])
        assert shown(read(line, offsets="utf-16")) == ["🦊 [the mill]A stood"]
        read(line)
        assert "--offsets utf-16" in read.notices[0]

    @pytest.mark.parametrize(
        ("text", "start", "how"),
        [
            ("🦊\nA moth", 3, "UTF-16"),
            ("x\r\nA moth", 2, "CRLF"),
            ("x\nA moth", 3, "two"),
            ("\ufeffx\nA moth", 3, ""),
        ],
    )
    def test_quotes_prove_how_offsets_were_counted(self, read, text, start, how):
        found = read({"a.txt": text, "a.ann": f"T1\tX {start} {start + 6}\tA moth\r\n"}, "brat")
        assert (shown(found)[-1][-9:], how in read.notices[0]) == ("[A moth]X", True)


class TestSeveralAnnotators:
    def test_label_studio(self, read):
        ann = [(0, 3, "Ann")]
        records = [
            studio("Ann left", (ann, {"completed_by": {"id": 1, "email": "a@b"}}), ([], {"completed_by": 2})),
            studio("Ann came", (ann, {"completed_by": 1}), ([], {"completed_by": 2, "was_cancelled": True})),
        ]
        both, one = read(json.dumps(records))
        assert (both.gold, both.annotations) == (None, {"annotator-1": [(0, 1, "X")], "annotator-2": []})
        assert (one.gold, "--as-judgements" in read.notices[0]) == ([(0, 1, "X")], True)
        assert list(read(json.dumps(records), as_judgements=True)[1].annotations) == ["annotator-1"]

    def test_doccano_with_a_file_per_user(self, read):
        files = {
            f"{user}.jsonl": doccano("Ann Lee", [0, end, "X"], id=7) for user, end in [("a", 3), ("b", 7)]
        }
        (sentence,) = read(zipped(files))
        assert (sentence.doc, sentence.annotations) == ("7", {"a": [(0, 1, "X")], "b": [(0, 2, "X")]})

    def test_brat_with_a_folder_per_user(self, read):
        files = {
            f"{user}/t.{kind}": text
            for user in "ab"
            for kind, text in [("txt", "Ann"), ("ann", "T1\tX 0 3\tAnn")]
        }
        (sentence,) = read(files | {"annotation.conf": "[entities]"}, "brat")
        assert (sentence.doc, list(sentence.annotations)) == ("t", ["a", "b"])


class TestTables:
    @pytest.mark.parametrize(
        ("content", "texts"),
        [
            ('id,text\n007,"a, ""b""\r\nc"\n8,NA\n', ['a, "b"\r\nc', "NA"]),
            ('n\tSentence\n1\t"Run," she said\n2\t"No\n', ['"Run," she said', '"No']),
            ("Text\none, two; three\n\nfour\n", ["one, two; three", "four"]),
            ("sep=;\nText\nid;text\n1;a, b\n", ["a, b"]),
            ('id, text\n1, "a, b"\n', ["a, b"]),
        ],
    )
    def test_cells_stay_as_they_are(self, read, content, texts):
        documents = {}
        for sentence in read(content, "a.csv"):
            documents[sentence.doc] = documents.get(sentence.doc, "") + sentence.text
        assert list(documents.values()) == texts

    def test_ids_and_other_columns_are_kept(self, read):
        found = read("id,text,start,end\n007,a,9:00,10:00\n007,b,,\n", "a.csv")
        assert [(s.doc, s.extra) for s in found] == [
            ("007", {"meta": {"start": "9:00", "end": "10:00"}}),
            ("007 (2)", {}),
        ]


def test_prose_that_looks_a_little_like_a_format_is_prose(read):
    for prose in [
        "So am I\nAnd so was I\n",
        "Content, he slept.\nLater he woke\n",
        "<3 you\n",
        "[sic] it was\n",
    ]:
        assert "".join(sentence.text for sentence in read(prose)) == prose


def test_discontinuous_spans_are_reported_and_line_breaks_are_not_gaps(read):
    ann = "T1\tX 0 3;8 11\tone two\nT2\tY 8 11;12 15\ttwo six\nR1\tPart Arg1:T1 Arg2:T2\n"
    assert shown(read({"a.txt": "one and two\nsix", "a.ann": ann}, "brat")) == ["[one]X and [[two]X six]Y"]
    assert ["relations" in read.notices[0], "discontinuous" in read.notices[1]] == [True, True]
    assert shown(read(mmax("w0,w1", "w2,w4..w5"), "mmax")) == ["[Ann Lee]PER [left]PER .", "[So sad]PER"]
    assert "discontinuous" in read.notices[0]


def test_conll2012_joins_sentences_for_a_mention_and_has_names(read):
    rows = [
        "d 1 0 Ann - * - - - - (PER* (1",
        "",
        "d 1 0 Lee - * - - - - *) 1)|(2)",
        "",
        "d 2 0 Hi - * - - - - (X) -",
    ]
    found = read("\n".join(rows))
    assert (shown(found), [s.doc for s in found]) == (["[Ann [Lee]]", "Hi"], ["d, part 1", "d, part 2"])
    assert shown(read("\n".join(rows), level="names")) == ["[Ann Lee]PER", "[Hi]X"]


def test_webanno_has_parts_of_tokens_and_chains(read):
    rows = "#Text=🦊fox a\\_b\n1-1\t0-5\t🦊fox\t_\t_\n1-1.1\t2-5\tfox\tA\\|B[1]\t*->1-1\n"
    rows += "1-2\t6-9\ta\\_b\tA\\|B[1]\t*->1-1\n"
    (sentence,) = read("#FORMAT=WebAnno TSV 3.3\n#T_CH=x.Link|referenceType|referenceRelation\n\n" + rows)
    assert (sentence.tokens, sentence.gold) == (["🦊", "fox", "a_b"], [(1, 3, "A|B")])


def test_a_zip_is_read_in_order_without_being_extracted(read, tmp_path):
    names = ["c10.txt", "c2.txt", "../../up.txt", "/root.txt", "__MACOSX/._c2.txt", "empty.txt"]
    found = read(zipped({name: "Hello" * (name != "empty.txt") for name in names}), "deep/er/a.zip")
    assert [sentence.doc for sentence in found] == ["c2", "c10", "root", "up"]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["a.zip"]
    assert read.notices == ["deep/er/a.zip/empty.txt: a file without sentences is passed over"]


def test_xml_loads_nothing_from_outside(read, tmp_path):
    (tmp_path / "secret.dtd").write_text('<!ENTITY x "secret">')
    (tmp_path / "secret").write_text("secret")
    body = "\n<gnomedoc><W>caf&eacute;</W><W>&x;</W></gnomedoc>"
    with pytest.raises(InputError, match='line 2: the entity "&x;" is not known'):
        read('<!DOCTYPE gnomedoc SYSTEM "secret.dtd">' + body)
    with pytest.raises(InputError, match='declares the entity "x"'):
        read(f'<!DOCTYPE gnomedoc [<!ENTITY x SYSTEM "{tmp_path}/secret">]>' + body)
    assert read('<!DOCTYPE gnomedoc SYSTEM "secret.dtd">' + body.replace("&x;", ""))[0].tokens == ["café"]


def test_a_long_array_on_one_line_is_read_record_by_record(read, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 100_000)
    records = [{"text": "é 1.5 " * (n % 90 + 1), "label": [], "ok": True} for n in range(600)]
    assert len({sentence.doc for sentence in read(json.dumps(records))}) == 600


BAD = [
    (
        doccano("A") + doccano("🦊🦊 mill", [5, 9, "X"]),
        "line 2: span end 9 is past the text length 7; .* utf-16",
    ),
    (doccano("Ann", [2, 1, "X"]), "line 1: .* ends first"),
    (doccano("Ann", [0, "3", "X"]), r"line 1: .* is not \[start, end, label\]"),
    (doccano("A") + '{"label": []}', 'line 2: this record has no "text"'),
    (doccano("A") + '{"text": "a"\n' + doccano("A") * 9, "line 2: this is not valid JSON"),
    (doccano("A") + doccano("\ud800"), "line 2: .* surrogate"),
    (json.dumps([studio("Ann left", ([(0, 3, "Bob")], {}))]), 'is "Ann", but the file quotes "Bob"'),
    (json.dumps([studio("Ann")])[:-1], "never closed"),
    ('{"data": {"a": "x", "b": "y"}}', "name one of a, b with --text-column"),
    ({"a.ann": "T1\tX 0 1\ta"}, "a.ann: its text, a.txt, is missing"),
    ({"a.ann": "\nT1 broken", "a.txt": "a"}, "a.ann, line 2: this is not a brat line"),
    ({"a.ann": "T1\tX 0 9\ta", "a.txt": "a"}, "a.ann, line 1: span end 9"),
    ({"a.csv": "a,b\n1,2"}, "--text-column.* The first row is: a, b"),
    ({"a.csv": "id,text\n1,a, b"}, "line 2: this row has 3 cells"),
    ({"a.csv": 'id,text\n1,a\n2,"b\n3,c'}, "line 3: the quotation marks"),
    ({"a.csv": "text,Text\na,b"}, "two columns"),
    ("a O\n" * 30 + "b c O\n", "line 31: this line has 3 columns, not 2"),
    ("a O\n" * 30 + "b Z-PER\n", "line 31: this line has no token, or a tag that"),
    ("#begin document (d)\nd 0 0 a - (1\n#end document", "line 2: the mention of 1 is never closed"),
    ("#begin document (d)\nd 0 0 a - 1)\n", "line 2: .* never opened"),
    (WEBANNO.replace("POS", "Event") + "1-1\t0-1\ta\t_\t_\t_\t_", "--level .* Event, NamedEntity"),
    (WEBANNO + "1-1\t0-1\ta\t_", "line 5: this row has no column"),
    (mmax("w0..w9"), 't_coref_level.xml, line 2: the span names the word "w9"'),
    (mmax(level="a") | mmax(level="b"), "--level .* a, b"),
    ("<gnomedoc>\n<W>a</gnomedoc>", "line 2: this is not well-formed XML"),
    ("<!doctype html><p>a", "neither MMAX2 nor MAS-XML"),
    (zlib.compress(b"no docbin"), "not a spaCy DocBin"),
    (zlib.compress(b"\0" * 10**8), "DocBin unpacks to more"),
    (zipped({"a.txt": b"\n" * 10**8}), "this zip unpacks to 100 MB"),
    (zipped({"a.txt": "a"})[:40], "damaged or cut short"),
    (zipped({"a.txt": "a" * 99}).replace(b"a.txt", b"a.txt!", 1), "cannot be read from its zip"),
    (zipped({"a.zip": zipped({"a.txt": "a"})}), "a zip inside a zip"),
    ({"a.docx": zipped({"word/document.xml": "<a/>"})}, "office document"),
    (b"%PDF-1.7", "this is a PDF"),
]


@pytest.mark.parametrize(("content", "message"), BAD, ids=[message for _, message in BAD])
def test_a_bad_file_gets_its_line_and_cause(read, content, message):
    with pytest.raises(InputError, match=f"^in.*{message}"):
        read(content, "in")


@pytest.mark.parametrize(
    ("limit", "content"),
    [("FILE_BYTES", "a" * 20), ("RECORD_CHARACTERS", "a" * 20), ("UNPACKED_BYTES", zipped({"a": "a" * 20}))],
)
def test_limits(read, monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(InputError, match="limit"):
        read(content)
