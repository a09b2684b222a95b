"""Measure, without evaluation gold, whether the learner's votes would improve the silver."""

import random
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aggregation.arrays import Floats, total_by
from aggregation.span_model import SpanModel
from spans import Sentence, Span

_MOST_HELD_OUT = 5  # How many of a sentence's judgements take a turn at being hidden.


class Gain(NamedTuple):
    """A difference in F1, which runs from 0 to 100."""

    points: float
    standard_error: float


class _Question(NamedTuple):
    sentence: int
    shown: Sentence
    hidden: Collection[Span]


def share_of_exact_edges(pairs: Iterable[tuple[Collection[Span], Collection[Span]]]) -> float:
    """Of the spans that the learner found, or nearly found, the share whose edges are exactly right.

    Each pair holds a sentence's found spans and its wanted ones. Labels play no part.
    """
    exact = near = 0
    for pair in pairs:
        found, wanted = ({span.unlabelled() for span in spans} for spans in pair)
        missed = wanted - found
        exact += len(found & wanted)
        near += sum(any(map(span.overlaps, missed)) for span in found - wanted)
    return exact / max(exact + near, 1)


def held_out_gain(plain: SpanModel, helped: SpanModel, sentences: Sequence[Sentence]) -> Gain:
    """How much better `helped` predicts a judgement that it is not shown, or a check's gold from one.

    The standard error is that of a difference between two ratios, paired by sentence.
    """
    questions = _questions(sentences)
    (before, noise_before), (after, noise_after) = (_f1(each, questions) for each in (plain, helped))
    return Gain(100 * (after - before), 100 * float(np.linalg.norm(noise_after - noise_before)))


def _questions(sentences: Sequence[Sentence]) -> list[_Question]:
    rng, questions = random.Random(0), []
    for number, each in enumerate(sentences):
        answers = sorted(each.annotations.items(), key=lambda answer: sorted(answer[1]))
        if each.is_check and answers:
            shown = replace(each, gold=None, annotations=dict([rng.choice(answers)]))
            questions.append(_Question(number, shown, each.gold or []))
        elif len(answers) > 1:
            for index in rng.sample(range(len(answers)), min(len(answers), _MOST_HELD_OUT)):
                shown = replace(each, annotations=dict(answers[:index] + answers[index + 1 :]))
                questions.append(_Question(number, shown, answers[index][1]))
    return questions


def _f1(model: SpanModel, questions: list[_Question]) -> tuple[float, Floats]:
    """The F1 of the model's answers, from 0 to 1, and how far each sentence moves it."""
    answers = model.predict(each.shown for each in questions).spans
    pairs = [(set(found), set(each.hidden)) for found, each in zip(answers, questions, strict=True)]
    sentence = np.array([each.sentence for each in questions], dtype=int)
    matched = total_by(sentence, np.array([2.0 * len(a & b) for a, b in pairs]), 0)  # (sentences,)
    counted = total_by(sentence, np.array([1.0 * (len(a) + len(b)) for a, b in pairs]), 0)
    total = max(float(counted.sum()), 1)
    f1 = float(matched.sum()) / total
    return f1, (matched - f1 * counted) / total
