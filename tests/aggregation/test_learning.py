import random
from collections import Counter
from dataclasses import replace

import pytest

import detectors
from aggregation import aggregate, learning, with_learner
from aggregation.folds import folds
from aggregation.learning import teach
from aggregation.span_model.sampling import sample
from detectors.kinds.quick import model
from spans import InputError, Sentence, Span
from spans.scoring import score
from tests.support.corpus import toy_sentences
from tests.support.crowd import judged


@pytest.fixture(autouse=True)
def _short_training(monkeypatch):
    monkeypatch.setattr(model, "RECIPE", replace(model.RECIPE, epochs=4, learning_rate=1e-2))


def test_the_learner_finds_what_two_simulated_players_missed_without_reading_gold(tiny_encoder):
    crowd = judged(toy_sentences(150), 2)
    blind = [replace(each, gold=None) for each in crowd]
    plain, learned = (
        score(zip(silver.spans, (each.gold for each in crowd), strict=True)).f1
        for silver in (aggregate(blind), aggregate(blind, learn=True, encoder=tiny_encoder))
    )
    assert learned > plain + 5


def test_it_does_not_vote_where_the_text_says_nothing_about_the_marks(tiny_encoder):
    rng, crowd = random.Random(0), []
    for each in toy_sentences(80):
        start = rng.randrange(len(each.tokens))
        crowd.append(replace(each, annotations={name: [Span(start, start + 1)] for name in "ab"}))
    silver = aggregate(crowd, learn=True, encoder=tiny_encoder)
    assert (silver.spans, silver.learner.voted) == (aggregate(crowd).spans, False)


def test_it_does_not_vote_where_it_finds_the_spans_but_often_not_their_edges(monkeypatch):
    def cut_every_other_short(examples, *_):
        return [{Span(0, 1 if number % 2 else 3): 0.9} for number in range(len(examples))]

    monkeypatch.setattr(learning, "_out_of_fold", cut_every_other_short)
    crowd = [replace(each, annotations={name: [Span(0, 3)] for name in "ab"}) for each in toy_sentences(40)]
    lesson = teach(crowd, overlap="flat")
    assert (lesson.f1, lesson.objection) == (50, "it could not learn where these spans start and end")


def test_with_one_judgement_each_no_encoder_is_even_loaded():
    crowd = judged(toy_sentences(50), 1)
    silver = aggregate(crowd, learn=True, encoder="/no/such/folder")
    assert silver.spans == aggregate(crowd).spans
    assert "20 sentences with two judgements" in silver.learner.objection


def test_a_crowd_that_marked_nothing_is_aggregated_without_the_learner():
    crowd = [replace(each, annotations={"a": [], "b": []}) for each in toy_sentences(30)]
    silver = aggregate(crowd, learn=True, encoder="/no/such/folder")
    assert (any(silver.spans), silver.learner.objection) == (False, "there are no spans to learn from yet")


def test_a_large_crowd_teaches_by_a_sample_and_gets_votes_on_the_rest(tiny_encoder, monkeypatch):
    monkeypatch.setattr(with_learner, "MOST_JUDGED", 80)
    crowd, reports = judged(toy_sentences(300), 2), []
    blind = [replace(each, gold=None) for each in crowd]
    learned = aggregate(blind, learn=True, encoder=tiny_encoder, progress=lambda *now: reports.append(now))
    taught = {tuple(each.tokens) for each in sample(blind, 80)}
    rest = [index for index, each in enumerate(crowd) if tuple(each.tokens) not in taught]
    plain, helped = (
        score((silver.spans[index], crowd[index].gold) for index in rest).f1
        for silver in (aggregate(blind), learned)
    )
    assert helped > plain + 5
    assert len({stage for stage, _, _ in reports}) == 3
    assert reports[-1][1:] == (len(rest), len(rest))
    assert not any(each.detectors for each in blind)


def test_a_lesson_from_a_few_single_judgements_gives_votes_and_a_detector(tiny_encoder, tmp_path):
    crowd, reports = judged(toy_sentences(24), 1), []
    crowd[0] = replace(crowd[0], annotations={}, role="training")
    crowd[1] = replace(crowd[1], annotations={}, role="evaluation")
    lesson = teach(crowd, overlap="nested", encoder=tiny_encoder, progress=lambda *now: reports.append(now))
    assert lesson.votes.keys() == lesson.targets.keys() == set(range(24)) - {1}
    assert lesson.targets[0] == dict.fromkeys(crowd[0].gold, 1.0)
    assert (lesson.f1 > 30, lesson.helps) == (True, False)
    assert reports == sorted(reports)
    assert reports[-1][0] == reports[-1][1]

    lesson.train_detector().save(tmp_path / "model")
    assert crowd[2] in detectors.load(tmp_path / "model").trained_on


def test_it_does_not_learn_its_own_votes_back():
    crowd = [
        replace(each, annotations={"a": [], "b": []}, detectors={"learner": {Span(0, 1): 1.0}})
        for each in toy_sentences(30)
    ]
    with pytest.raises(InputError, match="no spans to learn"):
        teach(crowd, overlap=None)


def test_folds_keep_documents_and_equal_texts_together_and_cut_a_lone_document():
    sentences = [Sentence([f"w{n % 39}"], doc=f"d{n // 5}") for n in range(40)]
    fold = folds(sentences)
    assert all(len(set(fold[first : first + 5])) == 1 for first in range(0, 35, 5))
    assert fold[39] == fold[0]
    assert Counter(folds([Sentence([f"w{n}"]) for n in range(40)])) == dict.fromkeys(range(4), 10)
