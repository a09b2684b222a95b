import json

import conllu
import pytest
import udapi
from hypothesis import given
from hypothesis import strategies as st

from spans import Document, InputError, formats
from tests.support.corpus import marks, parsed


def rows(*lines):
    """CoNLL-U from "ID FORM HEAD MISC" lines."""

    def row(line):
        if not line or line.startswith("#"):
            return line
        identity, form, head, misc = line.split()
        return "\t".join([identity, form, "_", "X", "_", "_", head, "dep", "_", misc])

    return "\n".join(map(row, lines)) + "\n"


class TestText:
    @pytest.mark.parametrize(
        "expected",
        [
            ["Dr. Fox left. ", "He ran!\n"],
            ['"Run!" she said. ', '"Why?" ', "Nobody knew."],
            ["A Title\n", "The tall\nladder slipped.\r\n\r\n", "no stop here"],
            ["The night was dark, and nobody on the road had yet heard of\nAlice or her lamp."],
        ],
    )
    def test_sentences(self, read, expected):
        assert [sentence.text for sentence in read("".join(expected))] == expected

    def test_no_emoji_or_letter_is_divided(self, read):
        tokens = ["👩\u200d🌾", "🇫🇷", "👍🏽", "cafe\u0301", "猫", "が"]
        assert read("".join(tokens[:3]) + " " + "".join(tokens[3:]))[0].tokens == tokens

    def test_a_very_long_word_is_one_token(self, read):
        assert [len(token) for token in read("a " + "(.)" * 100_000)[0].tokens] == [1, 300_000]

    def test_chinese_needs_no_spaces(self, read):
        found = read("猫睡了。狗跑了。", language="zh")
        assert [sentence.text for sentence in found] == ["猫睡了。", "狗跑了。"]

    @pytest.mark.parametrize("language", ["zh", "xx"])
    @pytest.mark.parametrize(
        ("text", "tokens"),
        [
            ("他买了iPhone 15。", "他 买 了 iPhone 15 。"),
            ("增长3.5%（约1,200人）", "增 长 3.5 % （ 约 1,200 人 ）"),
            ("“OK”他说……", "“ OK ” 他 说 … …"),
            ("𠮷𠮷用Wi-Fi看２０２４年的Café", "𠮷 𠮷 用 Wi - Fi 看 ２０２４ 年 的 Café"),
        ],
    )
    def test_words_and_numbers_of_other_scripts_stay_whole_in_chinese(self, read, language, text, tokens):
        assert read(text, language=language)[0].tokens == tokens.split()

    @given(text=st.text(st.sampled_from('aB. \n\r\t!"é🦊\xa0'), max_size=40).filter(str.strip))
    def test_the_text_is_untouched(self, read, text):
        found = read(text)
        assert Document("in", found).text == text
        assert all(
            s.text[a:b] == token for s in found for token, (a, b) in zip(s.tokens, s.offsets, strict=True)
        )

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
    def test_encodings(self, read, encoding):
        assert read("The café shut.".encode(encoding))[0].text == "The café shut."
        assert ("Windows-1252" in "".join(read.notices)) == (encoding == "cp1252")

    def test_a_non_latin_legacy_encoding_must_be_named(self, read):
        content = "Кошка спит на тёплой печке.".encode("cp1251")
        with pytest.raises(InputError, match="--encoding"):
            read(content)
        assert read(content, encoding="cp1251", language="ru")[0].tokens[0] == "Кошка"


class TestConllu:
    def test_mentions_contractions_and_empty_nodes(self, read):
        (sentence,) = read(
            rows(
                "# newdoc id = mill",
                "1 Pan 0 Entity=(e1-food",
                "2-3 del _ _",
                "2 de 4 _",
                "3 el 4 Entity=(e2-place",
                "4 horno 1 Entity=e2)e1)|SpaceAfter=No",
                "4.1 es _ Entity=(e3-event)",
                "5 . 1 _",
            )
        )
        assert (sentence.doc, sentence.text) == ("mill", "Pan del horno.")
        assert sentence.gold == marks("[Pan de [el horno]place]food .")
        assert sentence.parse.heads == [-1, 3, 3, 0, 0]
        assert "empty node" in read.notices[0]
        written = b"".join(formats.write([sentence], "conllu", layer="gold"))
        assert read(written)[0].offsets == sentence.offsets

    def test_no_heads_and_no_mentions_mean_unknown(self, read):
        (sentence,) = read(rows("1 Owls _ _", "2 hunt _ _"))
        assert (sentence.parse, sentence.gold) == (None, None)

    def test_a_mention_over_two_sentences_is_reported(self, read):
        found = read(rows("1 Go 0 Entity=(e1", "", "1 Now 0 Entity=e1)"))
        assert [sentence.gold for sentence in found] == [[], []]
        assert read.notices == ["in.txt, line 1: a mention that runs over a sentence end is left out"]

    def test_conllu_and_udapi_read_what_we_write(self):
        sentence = parsed("Alice/PROPN/nsubj/4 and/CCONJ/cc/3 Bob/PROPN/conj/1 left/VERB/ROOT/0", doc="tale")
        sentence.spans = dict.fromkeys(marks("[[Alice] and [Bob]] left"), 0.75)
        written = b"".join(formats.write([sentence], "conllu")).decode()
        assert conllu.parse(written)[0].to_tree().token["form"] == "left"
        document = udapi.Document()
        document.from_conllu_string(written)
        found = {
            " ".join(word.form for word in m.words): m.other["probability"] for m in document.coref_mentions
        }
        assert found == {"Alice and Bob": "0.7500", "Alice": "0.7500", "Bob": "0.7500"}


def test_jsonl_keeps_every_layer_and_unknown_fields(read):
    line = {
        "doc": "d",
        "sent": 7,
        "tokens": ["A", " ", "wolf"],
        "spaces": [False, False, False],
        "gold": [[0, 3, ""]],
        "role": "check",
        "annotations": {"a": [[0, 1, "X"]], "b": []},
        "detectors": {"dep": [[0, 3, "", 0.9]]},
        "spans": [],
        "genre": "fable",
    }
    assert json.loads(b"".join(formats.write(read(json.dumps(line)), "jsonl"))) == line


GOOD = '{"tokens": ["a"]}\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", GOOD + '{"tokens": ["a"]', "line 2: this is not valid JSON"),
        ("a.jsonl", GOOD + "[1]", "line 2: each line must be a JSON object"),
        ("a.jsonl", GOOD + '{"words": []}', 'line 2: "tokens" is missing'),
        ("a.jsonl", '{"tokens": ["a", ""]}', "line 1: .* empty string"),
        (
            "a.jsonl",
            '{"tokens": ["a"], "gold": [[0, 2, ""]]}',
            "line 1: .* ends past the sentence's 1 tokens",
        ),
        ("a.jsonl", '{"tokens": ["a"], "gold": [[0, true]]}', "line 1: .* is not a span"),
        ("a.jsonl", '{"tokens": ["a"], "annotations": {"x": [[1, 1]]}}', 'line 1: .* annotations of "x"'),
        ("a.jsonl", '{"tokens": ["a"], "detectors": {"x": [[0, 1, "", NaN]]}}', "line 1: the score"),
        ("a.jsonl", '{"tokens": ["a"], "spaces": []}', 'line 1: "spaces" has 0 entries'),
        ("a.jsonl", '{"tokens": ["a"], "role": "test"}', 'line 1: "role" is "test"'),
        ("a.jsonl", '{"tokens": ["\\ud800"]}', "line 1: .* surrogate"),
        ("a.conllu", rows("1 a 0 _") + "2 b\n", "line 2: .* 10 columns"),
        ("a.conllu", rows("1 a 0 _", "1 b 0 _"), "line 2: .* blank line missing"),
        ("a.conllu", rows("1 a 0 _", "2 b 9 _"), 'line 2: the head "9"'),
        ("a.conllu", rows("1 a 2 _", "2 b 1 _"), "line 1: .* cycle"),
        ("a.conllu", rows("1 a 0 _", "2 b 1 Entity=(e1"), "line 2: .* never closed"),
        ("a.conllu", rows("1 a 0 Entity=e1)"), "line 1: .* never opened"),
        ("a.txt", "One é ü.\nTwo \udcff.", "line 2: byte 0xFF is not valid utf-8"),
        ("a.txt", "a\0b" * 3 + "c" * 50, "line 1: .* NUL"),
        ("a.txt", " \n", "holds no sentences"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(read, name, content, message):
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        read(content.encode(errors="surrogateescape"), name)
