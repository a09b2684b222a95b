from dataclasses import replace

import pytest

from aggregation.evaluation import Calibration, Sample, evaluate, summaries
from spans import Span
from tests.support.corpus import marks, parsed, toy_sentences
from tests.support.crowd import judged


def test_a_small_case_by_hand():
    sentence = parsed(
        "the/DET/det/2 cat/NOUN/nsubj/6 in/ADP/case/5 the/DET/det/5 hat/NOUN/nmod/2 slept/VERB/root/0",
        gold=marks("[the cat in [the hat]]X slept"),
        annotations={"a": marks("[the cat in [the hat]]"), "b": marks("[the cat] in the [hat]"), "c": []},
        detectors={"d": {Span(0, 5): 0.9, Span(3, 5): 0.4}},
    )
    found = evaluate([sentence, replace(sentence, role="training")], labelled=False)
    assert [(row["kind"], row["name"]) for row in found["table"]] == [
        ("detector", "d"),
        *((kind, method) for kind in ("crowd", "both") for method in ("spans", "madge", "majority")),
    ]
    assert [found["table"][0][measure][0] for measure in ("precision", "recall")] == [100, 50]
    players = {row["kind"]: row["counts"][0] for row in found["errors"]["kinds"]}
    assert players == {"missed": 2, "post-modifier": 1, "bare-noun": 1}
    bare = next(row for row in found["errors"]["kinds"] if row["kind"] == "bare-noun")["examples"][0]
    assert (bare["marked"][1], bare["gold"][1]) == ("hat", "the hat")


def test_more_simulated_annotators_do_better_and_intervals_contain_the_estimate():
    found = evaluate(judged(toy_sentences(120), 5), labelled=False)
    (row,), (curve,) = found["table"], found["curves"]
    assert row["f1"][1] < row["f1"][0] < row["f1"][2] < row["f1"][1] + 12
    assert curve["f1"][0] + 10 < curve["f1"][-1] == pytest.approx(row["f1"][0])


def test_calibration_error():
    calibration = Calibration()
    calibration.add({Span(0, 1): 0.95, Span(1, 2): 0.95, Span(2, 3): 0.6}, [Span(0, 1), Span(2, 3)])
    calibration.add({Span(0, 1): 1.0}, None)
    assert calibration.summary()["error"] == pytest.approx((0.9 + 0.4) / 3)


def test_a_sample_is_drawn_from_all_that_was_offered(monkeypatch):
    monkeypatch.setattr(summaries, "SAMPLE_SIZE", 200)
    sample = Sample()
    for number in range(2000):
        sample.offer(number)
    assert (len(sample.kept), 850 < sum(sample.kept) / 200 < 1150) == (200, True)
