import json
from dataclasses import replace

import pytest

import detectors
from benchmarks import budget
from spans import InputError, formats, language
from tests.support.corpus import toy_sentences
from tests.support.crowd import judged

CROWD = judged(toy_sentences(40), 5)


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(budget, "RUNS_PER_JUDGEMENT", 2)
    monkeypatch.setattr(language, "with_fitting_parses", lambda sentences, _: sentences)


def replayed(crowd, policy):
    replay = budget.Replay(crowd, seed=0, checks=10)
    for judgements in (1, 2):
        replay.spend(judgements, policy, confidence=1)
    return replay


def written(path, sentences):
    path.write_bytes(b"".join(formats.write(sentences, "jsonl")))
    return path


def test_both_policies_spend_the_budget_but_only_one_evenly():
    adaptive, even = (replayed(CROWD, policy) for policy in budget.POLICIES)
    assert set(even.bought) == {2}
    assert min(adaptive.bought) == 1 < 2 < max(adaptive.bought)
    assert 1.9 < adaptive.cost(adaptive.items) <= 2
    assert adaptive.cost(adaptive.checks) == 2


def test_only_the_checks_gold_reaches_the_policy():
    honest = replayed(CROWD, "adaptive")
    corrupted = [s if n in honest.checks else replace(s, gold=[], role="check") for n, s in enumerate(CROWD)]
    again = replayed(corrupted, "adaptive")
    assert (again.bought, again.silver) == (honest.bought, honest.silver)


def test_detectors_are_trained_once_and_do_not_vote_on_what_they_learned(tmp_path, monkeypatch, capsys):
    trainings, read = [], []

    class Detector:
        def save(self, folder):
            folder.mkdir(parents=True)
            trainings.append(folder)

        def detect(self, sentences, setting):
            read.extend(sentences)
            return [{} for _ in sentences]

    monkeypatch.setattr(detectors, "train", lambda *_, **__: Detector())
    monkeypatch.setattr(detectors, "load", lambda _: Detector())
    monkeypatch.setattr(budget, "BUDGETS", (1,))
    crowd, dev = written(tmp_path / "crowd.jsonl", CROWD), written(tmp_path / "dev.jsonl", CROWD[-3:])
    for learned in (4, 4, 5):
        read.clear()
        train = written(tmp_path / "train.jsonl", CROWD[:learned])
        budget.main(crowd, train, dev, ["dep"], tmp_path / "cache", checks=5, seeds=1, as_json=True)
    assert len(trainings) == 2
    assert [(s.number, s.gold) for s in read] == [(number, None) for number in range(5, 40)]
    results = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert results["adaptive"] == results["even"]
    assert results["sentences_in_neither_file"] == 32


def test_a_crowd_that_would_be_all_checks_is_refused(tmp_path):
    with pytest.raises(InputError, match="more than 100 sentences"):
        budget.main(written(tmp_path / "crowd.jsonl", CROWD))
