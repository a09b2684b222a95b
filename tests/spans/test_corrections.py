"""Corrections, and the spans that are carried across them."""

import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from spans import InputError, Sentence, Span, corrections, from_brackets, to_brackets
from spans.carrying import SpanMap, squeezed
from spans.formats.jsonl import from_record, to_record
from spans.span import in_order

WORDS = ["the", "the", "fox", "New York", ",", "猫が", "睡", "👩‍👩‍👧", "שלום", "del", "dámelo"]
CONTRACTIONS = {"del": ["de", "el"], "dámelo": ["da", "me", "lo"]}
many = settings(max_examples=200)


def sentence_from(words, gaps):
    tokens, text, offsets = [], "", []
    for word, gap in zip(words, gaps, strict=False):
        tokens += (parts := CONTRACTIONS.get(word, [word]))
        offsets += [(len(text), len(text) + len(word))] * len(parts)
        text += word + gap
    return Sentence(tokens, text, offsets, "doc", 3)


@st.composite
def cases(draw):
    """A sentence, one of its tokens, and one of its spans."""
    words = draw(st.lists(st.sampled_from(WORDS), min_size=2, max_size=6))
    gaps = draw(st.lists(st.sampled_from([" ", " ", "", "\n\n", "\u3000"]), min_size=6, max_size=6))
    sentence = sentence_from(words, gaps)
    tokens = st.integers(0, len(sentence.tokens) - 1)
    start, last = sorted([draw(tokens), draw(tokens)])
    return sentence, draw(tokens), Span(start, last + 1, "X")


def attempt(correct, *arguments):
    try:
        return correct(*arguments)
    except InputError:
        return assume(False)


def assert_can_be_imported(sentence):
    assert from_record(json.loads(json.dumps(to_record(sentence)))) == sentence


def carried(old, new, span):
    """The words that the span covers afterwards, or `None` if it does not fit."""
    answers = SpanMap([old], new).answer([[span]])
    return answers and next(s.text_of(each[0]) for s, each in zip(new, answers, strict=True) if each)


@many
@given(cases())
def test_a_split_keeps_the_text_and_a_join_restores_the_sentence(case):
    sentence, token, span = case
    halves = attempt(corrections.split, sentence, token)
    for half in halves:
        assert_can_be_imported(half)
    assert corrections.join(*halves) == sentence
    is_cut = span.start < token < span.end
    assert carried(sentence, halves, span) == (None if is_cut else sentence.text_of(span))
    if not is_cut:
        assert SpanMap(halves, [sentence]).answer(SpanMap([sentence], halves).answer([[span]])) == [[span]]


@many
@given(cases())
def test_joining_tokens_keeps_the_text_and_every_span_that_does_not_end_between_them(case):
    sentence, token, span = case
    joined = attempt(corrections.join_tokens, sentence, token)
    assert_can_be_imported(joined)
    first = sentence.offsets.index(sentence.offsets[token])
    inside = set(range(first + 1, first + 1 + len(sentence.tokens) - len(joined.tokens)))
    assert (joined.text, token + 1 in inside) == (sentence.text, True)
    expected = None if inside & {span.start, span.end} else sentence.text_of(span)
    assert carried(sentence, [joined], span) == expected


@many
@given(cases())
def test_splitting_a_token_keeps_the_text_and_the_spans(case):
    sentence, token, span = case
    word = sentence.text_of(Span(token, token + 1))
    assume(word not in CONTRACTIONS)
    split = attempt(corrections.split_token, sentence, token, f"{word[0]} {word[1:]}")
    assert_can_be_imported(split)
    assert (split.text, carried(sentence, [split], span)) == (sentence.text, sentence.text_of(span))
    assert " " in word or corrections.join_tokens(split, token) == sentence


@many
@given(cases(), st.sampled_from(["the", "fox", "犬", "🦊"]))
def test_a_fixed_typo_moves_no_span(case, word):
    sentence, token, span = case
    assume(sentence.offsets.count(sentence.offsets[token]) == 1)
    fixed = attempt(corrections.fix, sentence, token, word)
    assert_can_be_imported(fixed)
    start, end = sentence.offsets[token]
    assert fixed.text == sentence.text[:start] + word + sentence.text[end:]
    assert SpanMap([sentence], [fixed]).answer([[span]]) == [[span]]


@many
@given(cases())
def test_a_span_keeps_its_words_when_one_outside_it_is_deleted(case):
    sentence, token, span = case
    shorter = attempt(corrections.fix, sentence, token, "")
    assert_can_be_imported(shorter)
    start, end = sentence.offsets[token]
    assert squeezed(shorter.text) == squeezed(sentence.text[:start] + sentence.text[end:])
    if sentence.offsets[token] not in sentence.offsets[span.start : span.end]:
        (((first, last, _),),) = SpanMap([sentence], [shorter]).answer([[span]])
        assert shorter.tokens[first:last] == sentence.tokens[span.start : span.end]


@pytest.mark.parametrize(
    ("before", "token", "text", "after"),
    [
        ("saw the [the cat]", 2, "", "saw [the cat]"),
        ("saw [the the cat]", 1, "", "saw [the cat]"),
        ("saw [the cat] cat", 2, "", "saw [the cat]"),
        ("[the big] fox", 1, "", "[the] fox"),
        ("[a [b]] a b a", 1, "a", "[a [a]] a b a"),
        ("[the fox] away", 1, "fox ran", "[the fox] ran away"),
        ("saw [thecat]", 1, "the cat", "saw [the cat]"),
        ("saw [tehcat]", 1, "the cat", "saw [the cat]"),
        ("[it] ran", 0, "", None),
        ("[the cat] [cat food]", 1, "", None),
        ("[big [Rome]LOC]ORG", 0, "", None),
    ],
)
def test_spans_follow_a_change_of_words(before, token, text, after):
    tokens, spans = from_brackets(before)
    fixed = corrections.fix(sentence := Sentence(tokens), token, text)
    answers = SpanMap([sentence], [fixed]).answer([spans])
    assert (answers and to_brackets(fixed.tokens, in_order(answers[0]))) == after


@pytest.mark.parametrize(
    ("gaps", "token", "text"),
    [
        ([" ", " ", "\n\n"], 2, "a b\n\n"),
        ([" ", " ", ""], 0, "b c"),
        (["\n", " ", " "], 1, "a\nc "),
        (["", " ", " "], 1, "a c "),
        ([" ", "", " "], 1, "a c "),
    ],
)
def test_a_deleted_word_leaves_one_gap(gaps, token, text):
    assert corrections.fix(sentence_from("abc", gaps), token, "").text == text


def test_a_detector_loses_only_the_spans_that_do_not_fit():
    sentence = Sentence(["a", "b", "c"])
    moves = SpanMap([sentence], corrections.split(sentence, 2))
    assert moves.scores([{Span(1, 3): 0.9, Span(2, 3): 0.6}]) == [{}, {Span(0, 1): 0.6}]


@pytest.mark.parametrize(
    ("correct", "arguments", "cause"),
    [
        (corrections.split, [0], "already starts there"),
        (corrections.split, [2], 'in the middle of "del"'),
        (corrections.split, [4], "no token 4; its tokens are 0 to 3"),
        (corrections.join_tokens, [3], "last token"),
        (corrections.join_tokens, [-1], "no token -1"),
        (corrections.split_token, [0, "casa"], "with a space"),
        (corrections.split_token, [0, "ca so"], "with a space"),
        (corrections.fix, [0, " casa "], "already says"),
        (corrections.fix, [0, "a\0"], "control character"),
        (corrections.fix, [0, "\ud800"], "surrogate"),
        (corrections.fix, [0, "a" * 201], "at most 200"),
    ],
)
def test_a_correction_that_cannot_be_made_names_the_cause(correct, arguments, cause):
    with pytest.raises(InputError, match=cause):
        correct(sentence_from(["casa", "del", "mar"], "   "), *arguments)
