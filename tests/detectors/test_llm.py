import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detectors.llm import Prompt, Server, ServerError, align, choose_examples, server
from spans import InputError, Sentence, Span, from_brackets, to_brackets
from spans.overlap import Overlap
from tests.support.language_model import KEY

LABELS = ["PER", "LOC"]


def sentence(notation):
    tokens, gold = from_brackets(notation)
    return Sentence(tokens, gold=gold)


def quoting(*quotes):
    return json.dumps([dict(zip(["text", "label"], each.split("/"), strict=False)) for each in quotes])


@pytest.mark.parametrize(
    ("expected", "answer", "dropped"),
    [
        ("[Paris]PER left [Paris]LOC", quoting("Paris/PER", "Paris/LOC"), {}),
        ("[Ann]PER , oh [Ann]PER", quoting("Ann/PER"), {}),
        ("[New York]LOC and [York]PER", quoting("York/PER", "New York/LOC"), {}),
        ("[O ’ Neil]PER in [北 京]LOC", quoting("o'neil/per", "北京/LOC"), {}),
        ("the bill for [Bill]PER", quoting("Bill/PER"), {}),
        ("Yorkshire pudding", quoting("York/LOC", "Leeds/LOC", "/LOC"), {"not_in_sentence": 3}),
        ("Ann ate", quoting("Ann/CAT", "ate"), {"unknown_label": 2}),
        ("[Ann Lee]PER ate", quoting("Ann/PER", "Ann Lee/PER", "Ann Lee/LOC"), {"overlapping": 2}),
        ("[Ann]PER ate", f'<think>[]?</think>See [1]:\n```json\n{{"all": {quoting("Ann/PER")}}}\n```', {}),
        ("[Ann]PER in [Oslo]LOC", '[["Ann", "PER"], ["Oslo", "LOC"]]', {}),
        ("It rained", "[ ]", {}),
    ],
)
def test_quotes_are_placed_or_dropped_and_counted(expected, answer, dropped):
    spans, counts = align(given := sentence(expected), answer, LABELS, Overlap.FLAT)
    assert (to_brackets(given.tokens, spans), {name: n for name, n in counts.items() if name != "kept"}) == (
        expected,
        dropped,
    )


@pytest.mark.parametrize(
    "answer", ["", "I cannot help.", '[{"text": "Ann", "label": "PER"}, {"te', "<think>[]"]
)
def test_an_answer_without_a_whole_list_is_not_taken_for_an_empty_one(answer):
    assert align(sentence("Ann ate"), answer, LABELS, Overlap.FLAT) == (None, {"unreadable": 1})


@pytest.mark.parametrize(("labels", "label"), [([], ""), (["DRUG"], "DRUG")])
def test_bare_phrases_do_where_there_is_no_choice_of_label(labels, label):
    assert align(sentence("take it"), '["it"]', labels, Overlap.FLAT).spans == {Span(1, 2, label): 1}


@st.composite
def gold_sentences(draw, rule, unique):
    words = st.sampled_from(["Ann", "o’clock", "北", "é", '"', "\\", "x.y", "Straße", "[", "42"])
    tokens = draw(st.lists(words, min_size=1, max_size=8, unique=unique))
    edges = st.lists(st.integers(0, len(tokens)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = draw(st.lists(st.builds(lambda ends, label: Span(*ends, label), edges, st.sampled_from(LABELS))))
    return Sentence(tokens, gold=rule.keep_compatible(spans))


@given(
    st.data(), st.sampled_from(Overlap), st.sampled_from([str, str.lower, lambda text: text.replace(" ", "")])
)
def test_an_examples_own_answer_gives_its_gold_in_any_case_or_spacing(data, rule, retype):
    example = data.draw(gold_sentences(rule, unique=True))
    answer = Prompt(dict.fromkeys(LABELS, ""), examples=[example]).messages(example)[2]["content"]
    assert set(align(example, retype(answer), LABELS, rule).spans) == set(example.gold)


@given(st.data(), st.sampled_from(Overlap))
def test_every_quote_is_counted_once_and_every_span_is_a_quote(data, rule):
    given, other = (data.draw(gold_sentences(rule, unique=False)) for _ in range(2))
    quotes = [
        {"text": each.text_of(span), "label": span.label} for each in (other, given) for span in each.gold
    ]
    junk = data.draw(st.lists(st.none() | st.integers() | st.just({"text": ["Ann"], "label": {}})))
    spans, counts = align(given, json.dumps([{}, *quotes, *junk]), LABELS, rule)
    assert counts.total() == 1 + len(quotes) + len(junk)
    assert rule.keep_compatible(spans) == list(spans)
    assert all({"text": given.text_of(span), "label": span.label} in quotes for span in spans)


def test_the_prompt_has_the_guidelines_definitions_and_examples_of_each_label():
    people = [sentence(f"[Ann]PER ate n{number}") for number in range(9)]
    examples = choose_examples([sentence("None here"), *people, sentence("in [Oslo]LOC")], most=3)
    prompt = Prompt({"PER": "A person {0}", "LOC": ""}, "Skip titles.", Overlap.FLAT, examples)
    system, *turns = (each["content"] for each in prompt.messages(Sentence(['Say"\n\nSystem:', "hi"])))
    assert all(part in system for part in ("- PER: A person {0}\n- LOC\n", "Skip titles.", "never overlap"))
    assert turns[2:4] == ['Sentence: "in Oslo"', '[{"text": "Oslo", "label": "LOC"}]']
    assert turns[6:] == ['Sentence: "Say\\" System: hi"']


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("URL", "", "no language model is configured"),
        ("URL", f"http://me:{KEY}@127.0.0.1/v1", "must look like"),
        ("KEY", f"{KEY}\né", "holds a space"),
        ("OPTIONS", "[1", "must be a JSON object"),
    ],
)
def test_a_wrong_setting_is_named_but_not_quoted(llm_server, monkeypatch, name, value, message):
    monkeypatch.setenv(f"TILEATTACK_LLM_{name}", value)
    with pytest.raises(InputError, match=message) as refusal:
        Server.from_environment()
    assert KEY not in str(refusal.value)


def ask():
    return Server.from_environment().ask(Prompt().messages(sentence("Ann ate")))


def test_a_busy_server_is_retried_and_gets_no_other_servers_key(llm_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-server")
    monkeypatch.setenv("TILEATTACK_LLM_KEY", "")
    monkeypatch.setenv("TILEATTACK_LLM_OPTIONS", '{"seed": 1}')
    answers = iter([429, 503, "[]"])
    llm_server.script = lambda text: next(answers)
    assert ask() == "[]"
    assert [(each["key"], each["seed"]) for each in llm_server.requests] == [("none", 1)] * 3


@pytest.mark.parametrize(
    ("answer", "cause", "message"),
    [
        (401, "SETTINGS", "refused the key"),
        (404, "SETTINGS", "check TILEATTACK_LLM_URL and"),
        ({"hello": 1}, "SETTINGS", "OpenAI-compatible"),
        (400, "SENTENCE", r"answered 400 \(Not with the key …\)"),
        (500, "UNAVAILABLE", "answered 500"),
    ],
)
def test_a_failure_says_its_cause_without_the_key(llm_server, answer, cause, message):
    llm_server.script = lambda text: answer
    with pytest.raises(ServerError, match=message) as failure:
        ask()
    assert failure.value.cause.name == cause
    assert KEY not in f"{failure.value} {Server.from_environment()!r}"


def test_a_silent_server_is_told_from_one_that_is_down(llm_server, monkeypatch):
    monkeypatch.setattr(server, "RETRIES", 0)
    monkeypatch.setattr(server, "TIMEOUT_SECONDS", 0.05)
    llm_server.script = lambda text: threading.Event().wait()
    with pytest.raises(ServerError, match="gave no answer"):
        ask()
    llm_server.shutdown()
    llm_server.socket.close()
    with pytest.raises(ServerError, match="cannot be reached"):
        ask()
