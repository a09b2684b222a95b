import json
from dataclasses import replace

import pytest

from benchmarks.antecedents import groups, hits, previous_sentence
from shellnouns import ranker
from shellnouns.ranker import reading
from shellnouns.ranker.case_file import read_cases
from shellnouns.ranker.english.building import Treebank
from spans import InputError
from spans.formats import Source
from tests.support.cases import SHIPPED, WELLS, case, record
from tests.support.corpus import write_lines


def test_a_saved_ranker_is_checked_when_loaded(tmp_path):
    with pytest.raises(InputError, match="not a saved ranker"):
        ranker.load(tmp_path)
    SHIPPED.save(tmp_path)
    assert ranker.load(tmp_path) == SHIPPED
    file = tmp_path / "ranker.json"
    saved = json.loads(file.read_text())
    for text, cause in [
        (json.dumps(saved | {"format": 99}), "format 99"),
        (json.dumps(saved | {"anaphoric": {"x": float("nan")}}), "damaged"),
        (json.dumps(saved)[:50], "damaged"),
    ]:
        file.write_text(text)
        with pytest.raises(InputError, match=cause):
            ranker.load(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        SHIPPED.save(file)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"sentences": ["It rained ."]}, "each a list of tokens"),
        ({"sentences": [["a"], []]}, 'in sentence 1, "tokens" is empty'),
        ({"spaces": [[True]]}, "each of the 2 sentences"),
        ({"anaphor": None}, '"anaphor" is missing'),
        ({"anaphor": [1, True, 2]}, "three whole numbers"),
        ({"anaphor": [-1, 0, 2]}, "numbered 0 to 1"),
        ({"anaphor": [1, 2, 2]}, "end after that"),
        ({"antecedent": [0, 2, 99]}, "past its sentence's 10 tokens"),
        ({"noun": 3}, '"noun" must be a string'),
    ],
)
def test_a_bad_case_is_named_with_its_line(tmp_path, fields, cause):
    file = write_lines(tmp_path / "cases.jsonl", [record(WELLS), record(WELLS, **fields)])
    with pytest.raises(InputError, match=rf"cases\.jsonl, line 2: .*{cause}"):
        list(read_cases(Source(file), answered=True))


def test_an_empty_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no cases"):
        list(read_cases(Source(write_lines(tmp_path / "cases.jsonl", []))))


def test_a_treebank_gives_cases_by_document(tmp_path):
    rows = [
        "1 It it PRON PRP _ 2 expl _ Entity=(1-event",
        "2 rained rain VERB VBD _ 0 root _ Entity=1)",
        "",
        "1 That that PRON DT _ 2 nsubj _ Entity=(1-event)",
        "2 helped help VERB VBD _ 0 root _ _",
    ]
    (tmp_path / "rain.conllu").write_text("\n".join(row.replace(" ", "\t") for row in rows) + "\n")
    (found,) = Treebank.read(tmp_path).cases
    assert (found.anaphor, found.noun, found.antecedent) == ((1, 0, 1), "that", (0, 0, 2))
    assert Treebank.read(tmp_path).without({found.sentences[0].doc}) == Treebank([], [], [])


def test_the_benchmark_counts_no_case_twice():
    noun, pronoun = case("[It froze] .", "[This frost]A hurt"), case("[It froze] .", "[That]A hurt")
    assert groups([WELLS], [noun, replace(WELLS), pronoun]) == {
        "given": [WELLS],
        "other nouns": [noun],
        "pronouns": [pronoun],
    }


def test_the_benchmark_scores_by_cores():
    cases = [case("But [it rained] .", "[This fact]A"), case("[It froze] .", "Yes .", "[This fact]A"), WELLS]
    assert hits(previous_sentence, cases) == [(True, True, True), (True, True, False), (False, False, False)]


def test_the_commands_train_and_rank_without_reading_the_answer(english_model, site):
    site.environment[reading.SWITCH] = "never"
    (site.folder / "text.txt").write_text("We regret the fact that the well is dry.")
    write_lines(site.folder / "settled", [record(WELLS)])
    done = site.run("train-ranker", "text.txt", "--cases", "settled", "-o", "model")
    assert "Mined uses: 1. Settled cases: 1." in done.stderr

    given = json.loads(json.dumps([record(WELLS, note="é"), record(WELLS, antecedent="unknown")]))
    write_lines(site.folder / "cases", given)
    lines = list(map(json.loads, site.run("antecedents", "cases", "--model", "model").stdout.splitlines()))
    first, second = (line.pop("candidates") for line in lines)
    assert lines == given
    assert first == second
    assert first[0][:3] == [0, 3, 9]

    write_lines(site.folder / "cases", [record(WELLS), {}])
    assert "cases, line 2" in site.run("antecedents", "cases", "-o", "out", status=1).stderr
    assert not (site.folder / "out").exists()
    assert not (site.folder / "home").exists()
