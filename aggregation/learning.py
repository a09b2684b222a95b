"""The learner: a `quick` detector that is taught by the silver, and then votes on what it has not seen.

`detectors` is imported late, as training loads torch.
"""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from aggregation.result import Silver
from aggregation.span_model import SpanModel
from aggregation.span_model.earning import FEWEST_TESTS
from spans import Sentence, scoring
from spans.span import ScoredSpans

NAME = "learner"
FOLDS = 4
# The learner votes only if it reaches this F1 against the silver that it has not seen, and adds this many
# points to predicting a held-out judgement. With vague spans it can pass the second test and still do harm.
_LEAST_F1, _LEAST_GAIN = 35, 0.5


def aggregate_with_learner(
    sentences: Sequence[Sentence],
    overlap: str | None,
    experts: Collection[str],
    language: str,
    encoder: str | None,
) -> Silver:
    """If the learner is no help, the silver is as without it, and names it among `untested_detectors`."""
    plain, silver = SpanModel.fit_predict(sentences, overlap=overlap, experts=experts)
    judged = [index for index, each in enumerate(sentences) if each.annotations]
    without = replace(silver, untested_detectors=[*silver.untested_detectors, NAME])
    tests = sum(2 if sentences[i].is_check else len(sentences[i].annotations) > 1 for i in judged)
    if tests < FEWEST_TESTS:
        return without
    votes = _out_of_fold([sentences[i] for i in judged], [silver.spans[i] for i in judged], language, encoder)
    helped = list(sentences)
    for index, found in zip(judged, votes, strict=True):
        if found is not None:
            helped[index] = replace(helped[index], detectors=helped[index].detectors | {NAME: found})
    if _best_f1(votes, [silver.spans[index] for index in judged]) < _LEAST_F1:
        return without
    model, with_learner = SpanModel.fit_predict(helped, overlap=overlap, experts=experts)
    helps = _f1_against_held_out(model, helped) > _f1_against_held_out(plain, helped) + _LEAST_GAIN
    return with_learner if helps else without


def _out_of_fold(
    sentences: list[Sentence], silver: list[ScoredSpans], language: str, encoder: str | None
) -> list[ScoredSpans | None]:
    """Each sentence's spans from a learner that never saw it, or `None` if the other folds have no spans."""
    import detectors

    fold_of = folds(sentences)
    votes: list[ScoredSpans | None] = [None] * len(sentences)
    for fold in sorted(set(fold_of)):
        taught = [
            replace(s, spans=spans)
            for s, spans, f in zip(sentences, silver, fold_of, strict=True)
            if f != fold
        ]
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


def _best_f1(votes: list[ScoredSpans | None], silver: list[ScoredSpans]) -> float:
    def f1(threshold: float) -> float:
        found = ([span for span, score in (each or {}).items() if score >= threshold] for each in votes)
        return scoring.score(zip(found, silver, strict=True)).f1

    return max(map(f1, (0.1, 0.2, 0.3, 0.5)))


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
