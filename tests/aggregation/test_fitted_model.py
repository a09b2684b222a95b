"""The span model as an object, and the sample that it is fitted on."""

import io
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from aggregation import SpanModel, aggregate
from aggregation.span_model import storage
from aggregation.span_model.sampling import sample
from spans import InputError, Sentence, Span
from tests.support.corpus import record, toy_sentences
from tests.support.crowd import judged

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def crowd():
    """It has labels, checks, a detector, an expert, a blind player and an unjudged sentence."""
    sentences = judged(toy_sentences(120, labels=("A", "B")), 3)
    for index, each in enumerate(sentences):
        each.role = "check" if index < 15 else "evaluation"
        each.detectors["d"] = dict.fromkeys(each.gold[1:], 0.8)
        each.annotations["blind"] = [Span(0, len(each.tokens), "A")]
    sentences[20].annotations["expert"] = []
    sentences[21].annotations.clear()
    return sentences


@pytest.fixture(scope="module")
def model(crowd):
    return SpanModel.fit(crowd, overlap="nested", experts=["expert"])


def test_fitting_and_then_predicting_is_aggregating(crowd, model):
    silver = model.predict(crowd)
    assert silver == aggregate(crowd, overlap="nested", experts=["expert"])
    assert "blind" in silver.discounted[30]


def test_a_sentence_gets_the_same_result_alone_as_among_others(crowd, model):
    together = model.predict(crowd)
    for index in range(10, 40):
        alone = model.predict([crowd[index]])
        assert (alone.spans[0], alone.doubt[0]) == (together.spans[index], together.doubt[index])
        assert alone.discounted[0] == together.discounted[index]


@pytest.mark.parametrize("fitted_on", [0, 1, 120])
def test_new_annotators_labels_and_detectors_can_be_predicted(crowd, fitted_on):
    line = record("Zoe left", players=["[Zoe]NEW left"] * 2, detectors={"new": "Zoe [left]"})
    line["annotations"] = dict(zip("xy", line["annotations"].values(), strict=True))
    assert list(SpanModel.fit(crowd[:fitted_on]).predict([line]).spans[0]) == [Span(0, 1, "NEW")]


def test_a_saved_model_gives_the_same_silver(crowd, model):
    model.save(file := io.BytesIO())
    file.seek(0)
    assert SpanModel.load(file).predict(crowd) == model.predict(crowd)


def test_a_saved_model_works_in_another_process(crowd, model, tmp_path):
    line = {"tokens": crowd[30].tokens, "annotations": {"p1": [list(span) for span in crowd[30].gold]}}
    model.save(path := tmp_path / "model")
    program = (
        f"from aggregation import SpanModel; print(SpanModel.load({str(path)!r}).predict([{line!r}]).spans)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert printed.strip() == str(model.predict([line]).spans)


def test_a_damaged_or_newer_file_is_refused(model, monkeypatch):
    model.save(whole := io.BytesIO())
    np.save(other := io.BytesIO(), np.arange(3))
    for content in b"", b"text", whole.getvalue()[:-100], other.getvalue():
        with pytest.raises(InputError, match="not a saved span model"):
            SpanModel.load(io.BytesIO(content))
    monkeypatch.setattr(storage, "VERSION", 0)
    with pytest.raises(InputError, match="fit it again"):
        SpanModel.load(io.BytesIO(whole.getvalue()))


def test_a_sample_is_bounded_covers_everyone_and_ignores_order():
    rng = random.Random(0)
    sentences = [
        Sentence([f"w{n}"], annotations={f"p{p}": [] for p in rng.sample(range(5), 2)}) for n in range(2000)
    ]
    sentences[7].annotations["rare"] = []
    sentences[8] = replace(sentences[8], role="check", gold=[])
    chosen = sample(iter(sentences), size=100)
    assert 100 <= len(chosen) <= 200
    assert sentences[7] in chosen
    assert sentences[8] in chosen
    assert sample(sentences[::-1], size=100) == chosen[::-1]
    assert sample(chosen, size=100) == chosen
