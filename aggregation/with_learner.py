"""Aggregate with the learner: teach it a bounded sample, and let it vote on every sentence if that helps."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from aggregation.learning import (
    NAME,
    TOO_FEW_TESTS,
    Lesson,
    NothingToLearn,
    Progress,
    has_known_answer,
    teach,
)
from aggregation.result import LearnerOutcome, Silver
from aggregation.span_model import SpanModel
from aggregation.span_model.earning import has_enough_tests
from aggregation.span_model.sampling import sample
from detectors.detector import HIGH_RECALL
from spans import Sentence
from spans.batches import batched
from spans.sentence import MAX_TOKENS
from spans.span import ScoredSpans

# `sample` may add as many judged sentences again, to cover the annotators.
MOST_JUDGED, _MOST_UNJUDGED = 3000, 1000
_SENTENCES_PER_REPORT = 64

Stage = Callable[[str, int, int], None]  # Receives what is being done, the work done, and the total.
_LEARNING, _VOTING = "Teaching the learner", "Running the learner on the other sentences"
Votes = dict[tuple[str, ...], ScoredSpans]  # By the sentence's tokens, so that equal texts get equal votes.
_LEARNING_AGAIN = "Learning from the better silver"


def aggregate_with_learner(
    sentences: Sequence[Sentence],
    overlap: str | None,
    experts: Collection[str],
    language: str,
    encoder: str | None,
    progress: Stage,
) -> Silver:
    """If the learner is no help, the silver is exactly as without it. `Silver.learner` says which it was."""

    def silver(voted: Sequence[Sentence], outcome: LearnerOutcome) -> Silver:
        found = SpanModel.fit_predict(voted, overlap=overlap, experts=experts)[1]
        return replace(found, learner=outcome)

    readable = [each for each in sentences if len(each.tokens) <= MAX_TOKENS]
    unjudged = [each for each in readable if has_known_answer(each) and not each.annotations]
    taught = sample(readable, MOST_JUDGED) + unjudged[:_MOST_UNJUDGED]
    if not has_enough_tests(taught):
        return silver(sentences, LearnerOutcome(TOO_FEW_TESTS))
    give_lesson = partial(teach, taught, overlap=overlap, experts=experts, language=language, encoder=encoder)
    try:
        lesson = give_lesson(progress=partial(progress, _LEARNING))
    except NothingToLearn as error:
        return silver(sentences, LearnerOutcome(str(error)))
    outcome = LearnerOutcome(lesson.objection, round(lesson.f1, 1))
    if not lesson.helps:
        return silver(sentences, outcome)

    # The first lesson taught it the crowd's misses too. Its votes have since filled in many of them.
    second = give_lesson(progress=partial(progress, _LEARNING_AGAIN), helped_by=lesson)
    lesson = second if second.helps else lesson
    votes = {tuple(taught[index].tokens): spans for index, spans in lesson.votes.items()}
    others = [each for each in readable if each.annotations and tuple(each.tokens) not in votes]
    votes |= _votes_on_new(others, lesson, partial(progress, _VOTING))
    return silver(_with_votes(sentences, votes), outcome)


def _votes_on_new(sentences: Sequence[Sentence], lesson: Lesson, progress: Progress) -> Votes:
    """Vote on sentences outside the sample, with a detector that learned from all of the sample."""
    votes: Votes = {}
    if sentences:
        detector, done = lesson.train_detector(lambda *_: progress(0, len(sentences))), 0
        for some in batched(sentences, _SENTENCES_PER_REPORT):
            votes |= zip((tuple(s.tokens) for s in some), detector.detect(some, HIGH_RECALL), strict=True)
            progress(done := done + len(some), len(sentences))
    return votes


def _with_votes(sentences: Sequence[Sentence], votes: Votes) -> list[Sentence]:
    """A file that a site exported may hold its own learner's votes. They stay, beside the new ones."""
    name = f"new {NAME}" if any(NAME in each.detectors for each in sentences) else NAME
    return [
        replace(each, detectors=each.detectors | {name: votes[text]})
        if each.annotations and (text := tuple(each.tokens)) in votes
        else each
        for each in sentences
    ]
