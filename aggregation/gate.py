"""Decide, without evaluation gold, whether the learner's votes would improve the silver."""

import random
from collections.abc import Sequence
from dataclasses import replace

from aggregation.span_model import SpanModel
from spans import Sentence, scoring


def f1_against_held_out(model: SpanModel, sentences: Sequence[Sentence]) -> float:
    """How well the model predicts a judgement that it is not shown, or a check's gold from one judgement."""
    rng, hidden, shown = random.Random(0), [], []
    for each in sentences:
        answers = sorted(each.annotations.items(), key=lambda answer: sorted(answer[1]))
        if each.is_check and answers:
            hidden.append(each.gold or [])
            shown.append(replace(each, gold=None, annotations=dict([rng.choice(answers)])))
        elif len(answers) > 1:
            for index in rng.sample(range(len(answers)), 2):
                hidden.append(answers[index][1])
                shown.append(replace(each, annotations=dict(answers[:index] + answers[index + 1 :])))
    return scoring.score(zip(model.predict(shown).spans, hidden, strict=True)).f1
