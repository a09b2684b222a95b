"""Splitting text without full stops, or with spaces around its punctuation."""

from hypothesis import given
from hypothesis import strategies as st

from spans import Notices, formats
from spans.segmentation import segment, split_at_pauses

LINE = "so we went down to the harbour and had a look"


def read(tmp_path, text, **options):
    (file := tmp_path / "talk.txt").write_text(text)
    source = formats.Source(file, notices=Notices(), **options)
    return list(formats.read_file(source)), " ".join(source.notices)


def test_a_transcript_is_cut_at_its_line_ends_only_if_asked(tmp_path):
    text = f"{LINE}\n" * 30
    whole, notices = read(tmp_path, text)
    assert (len(whole), "use --split-long" in notices) == (1, True)
    parts, notices = read(tmp_path, text, split_long=True)
    assert ([each.text for each in parts], notices) == ([f"{LINE}\n"] * 30, "")


def test_without_line_ends_it_is_cut_at_pauses_and_ordinary_sentences_stay_whole(tmp_path):
    parts, _ = read(tmp_path, f"{LINE}, " * 20 + f"\n\n{LINE}, {LINE}.", split_long=True)
    assert [len(each.tokens) for each in parts] == [12] * 20 + [24]


@given(st.lists(st.sampled_from(["um ", "well, ", "yes\n", "no  ", "so-so "]), min_size=101, max_size=300))
def test_no_token_is_lost_and_every_part_is_short(words):
    text = "".join(words)
    tokens = [token for sentence in segment(text, "xx") for token in sentence]
    parts = list(split_at_pauses(text, tokens))
    assert [token for part in parts for token in part] == tokens
    assert all(6 <= len(part) <= 40 for part in parts)


def test_a_closing_quote_after_a_space_is_no_sentence_of_its_own(tmp_path):
    sentences, _ = read(tmp_path, "‘ Oh dear ! ’ ( It was late . ) She ran .")
    assert [each.text.strip() for each in sentences] == ["‘ Oh dear ! ’", "( It was late . )", "She ran ."]
