"""The learner: a `quick` detector that is taught by the silver, and then votes on what it has not seen.

`detectors` is imported late, as training loads torch.
"""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from aggregation.result import Silver
from aggregation.span_model import SpanModel
from aggregation.span_model.earning import FEWEST_TESTS
from spans import Sentence, scoring
from spans.span import ScoredSpans

NAME = "learner"
FOLDS = 4


class Learned(NamedTuple):
    silver: Silver
    has_voted: bool  # False if it had too little to learn from, or was no help.


def aggregate_with_learner(
    sentences: Sequence[Sentence],
    overlap: str | None,
    experts: Collection[str],
    language: str,
    encoder: str | None,
) -> Learned:
    """Sentences that nobody judged are neither encoded nor voted on."""
    plain, silver = SpanModel.fit_predict(sentences, overlap=overlap, experts=experts)
    judged = [index for index, each in enumerate(sentences) if each.annotations]
    tests = sum(2 if sentences[i].is_check else len(sentences[i].annotations) > 1 for i in judged)
    if tests < FEWEST_TESTS:
        return Learned(silver, False)
    votes = _out_of_fold([sentences[i] for i in judged], [silver.spans[i] for i in judged], language, encoder)
    helped = list(sentences)
    for index, found in zip(judged, votes, strict=True):
        if found is not None:
            helped[index] = replace(helped[index], detectors=helped[index].detectors | {NAME: found})
    model, with_learner = SpanModel.fit_predict(helped, overlap=overlap, experts=experts)
    helps = _f1_against_held_out(model, helped) > _f1_against_held_out(plain, helped)
    return Learned(with_learner, True) if helps else Learned(silver, False)


def _out_of_fold(
    sentences: list[Sentence], silver: list[ScoredSpans], language: str, encoder: str | None
) -> list[ScoredSpans | None]:
    """Each sentence's spans from a learner that never saw it, or `None` if the other folds have no spans."""
    import detectors

    fold_of = folds(sentences)
    votes: list[ScoredSpans | None] = [None] * len(sentences)
    for fold in sorted(set(fold_of)):
        taught = [replace(s, spans=spans) for s, spans, f in zip(sentences, silver, fold_of, strict=True) if f != fold]
        if any(each.spans for each in taught):
            unseen = [index for index, each in enumerate(fold_of) if each == fold]
            learner = detectors.train_on_silver(taught, language=language, encoder=encoder)
            for index, found in zip(unseen, learner.candidates([sentences[i] for i in unseen]), strict=True):
                votes[index] = found
    return votes


def folds(sentences: Sequence[Sentence]) -> list[int]:
    """Deal whole documents to the folds, as a document repeats its names. Equal texts share a fold.

    A document that is larger than a fold should be is cut into runs of sentences.
    """
    most, seen = -(-len(sentences) // FOLDS), Counter[str]()
    part_of: dict[tuple[str, ...], tuple[str, int]] = {}
    for each in sentences:
        part_of.setdefault(tuple(each.tokens), (each.doc, seen[each.doc] // most))
        seen[each.doc] += 1
    parts = [part_of[tuple(each.tokens)] for each in sentences]
    sizes, fold_of = [0] * FOLDS, {}
    for part, size in Counter(parts).most_common():
        fold_of[part] = smallest = sizes.index(min(sizes))
        sizes[smallest] += size
    return [fold_of[part] for part in parts]


def _f1_against_held_out(model: SpanModel, sentences: list[Sentence]) -> float:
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
