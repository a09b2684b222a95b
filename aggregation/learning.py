"""The learner: a `quick` detector that is taught by the silver, and then votes on what it has not seen."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import detectors
from aggregation.folds import folds
from aggregation.gate import held_out_gain, share_of_exact_edges
from aggregation.result import within_rule
from aggregation.span_model import SpanModel
from aggregation.span_model.earning import has_enough_tests
from detectors.decoding import FLOOR, Scheme, Thresholds, tune
from detectors.detector import HIGH_RECALL
from spans import InputError, Sentence, scoring
from spans.batches import batched
from spans.overlap import Overlap
from spans.span import ScoredSpans

NAME = "learner"
TAUGHT_ROLES = ("check", "training", "adjudicated")  # The roles whose gold the learner may read.
TOO_FEW_TESTS = "testing it takes 20 sentences with two judgements, or 10 checks"
_LEAST_F1 = 35
# Where edges are vague, the learner prefers short stock phrases. These predict careless judgements well
# enough to pass the test below, and would then replace the longer spans that careful people marked.
_LEAST_EXACT_EDGES = 0.65
# Its gain on held-out judgements must exceed both. Chance gives that many standard errors one time in twenty.
_LEAST_GAIN, _STANDARD_ERRORS = 0.5, 1.645
# With these thresholds, a detector gives its probabilities unchanged.
_UNSHIFTED = Thresholds(high_f1=0.5, high_recall=FLOOR)
_SENTENCES_PER_REPORT, _WORK_PER_HEAD = 64, 400

Progress = Callable[[int, int], None]  # Receives the work done and the total. It may raise to cancel.


class NothingToLearn(InputError):
    pass


@dataclass(frozen=True)
class Lesson:
    """What the learner was taught, and how well it learned. Keys index the sentences given to `teach`."""

    targets: dict[int, ScoredSpans]
    # Each comes from a head that never saw the sentence. As from any detector, 0.5 or more means yes.
    votes: dict[int, ScoredSpans]
    f1: float  # Of the votes against the targets.
    objection: str | None  # Why the votes should have no say in silver, or None if they should.
    _examples: list[Sentence] = field(repr=False)
    _thresholds: Thresholds
    _language: str
    _encoder: str | None

    @property
    def helps(self) -> bool:
        return self.objection is None

    def train_detector(self, progress: Progress = lambda done, total: None) -> detectors.Detector:
        """Train one detector on all the targets, with the thresholds that were tuned out of fold."""
        detector = detectors.train_on_silver(
            self._examples,
            self._thresholds,
            language=self._language,
            encoder=self._encoder,
            report=lambda now: progress(now.step, now.steps),
        )
        return replace(detector, dev_f1=round(self.f1, 2))


def teach(
    sentences: Sequence[Sentence],
    *,
    overlap: str | None,
    experts: Collection[str] = (),
    language: str = "en",
    encoder: str | None = None,
    progress: Progress = lambda done, total: None,
    helped_by: Lesson | None = None,
) -> Lesson:
    """Teach the learner the silver of the judged sentences, and the gold of those with `TAUGHT_ROLES`.

    Its own earlier votes are left out of that silver, except those of `helped_by`, a lesson on the same
    sentences. Raises `NothingToLearn` if there are no spans.
    """
    given = [_without_votes(each) for each in sentences]
    plain, silver = SpanModel.fit_predict(given, overlap=overlap, experts=experts)
    if helped_by:
        silver = SpanModel.fit_predict(_with_votes(given, helped_by.votes), overlap=overlap, experts=experts)[
            1
        ]
    rule = None if overlap is None else Overlap.named(overlap)
    targets = {}
    for index, each in enumerate(given):
        if has_known_answer(each):
            targets[index] = within_rule(dict.fromkeys(each.gold or (), 1.0), rule)
        elif each.annotations:
            targets[index] = silver.spans[index]
    if not any(targets.values()):
        raise NothingToLearn("there are no spans to learn from yet")

    examples = [replace(given[index], gold=list(spans), spans=spans) for index, spans in targets.items()]
    found = _out_of_fold(examples, language, encoder, progress)
    thresholds, _ = tune(Scheme.of(examples), found, examples)
    votes = {
        index: {span: thresholds.centred(p) for span, p in spans.items() if p >= thresholds.high_recall}
        for index, spans in zip(targets, found, strict=True)
    }
    pairs = [([span for span, p in votes[i].items() if p >= 0.5], targets[i]) for i in targets]
    f1 = scoring.score(pairs).f1

    helped, objection = _with_votes(given, votes), None
    if not has_enough_tests(given):
        objection = TOO_FEW_TESTS
    elif f1 < _LEAST_F1:
        objection = "it could not learn these spans well enough"
    elif share_of_exact_edges(pairs) < _LEAST_EXACT_EDGES:
        objection = "it could not learn where these spans start and end"
    else:
        gain = held_out_gain(plain, SpanModel.fit(helped, overlap=overlap, experts=experts), helped)
        if gain.points <= max(_LEAST_GAIN, _STANDARD_ERRORS * gain.standard_error):
            objection = "its votes did not help to predict what people marked"
    return Lesson(targets, votes, f1, objection, examples, thresholds, language, encoder)


def has_known_answer(sentence: Sentence) -> bool:
    return sentence.role in TAUGHT_ROLES and sentence.gold is not None


def _without_votes(sentence: Sentence) -> Sentence:
    if NAME not in sentence.detectors:
        return sentence
    return replace(sentence, detectors={name: s for name, s in sentence.detectors.items() if name != NAME})


def _with_votes(sentences: Sequence[Sentence], votes: dict[int, ScoredSpans]) -> list[Sentence]:
    return [
        replace(each, detectors=each.detectors | {NAME: votes[index]}) if each.annotations else each
        for index, each in enumerate(sentences)
    ]


def _out_of_fold(
    examples: list[Sentence], language: str, encoder: str | None, progress: Progress
) -> list[ScoredSpans]:
    """Each sentence's spans from a head that never saw it. There are none if the other folds have none."""
    fold_of = folds(examples)
    found: list[ScoredSpans] = [{} for _ in examples]
    done, total = 0, len(set(fold_of)) * _WORK_PER_HEAD + len(examples)

    def report(now: detectors.Report) -> None:
        progress(done + _WORK_PER_HEAD * now.step // now.steps, total)

    progress(done, total)
    for fold in sorted(set(fold_of)):
        taught = [each for each, other in zip(examples, fold_of, strict=True) if other != fold]
        if not any(each.spans for each in taught):
            continue
        head = detectors.train_on_silver(
            taught, _UNSHIFTED, language=language, encoder=encoder, report=report
        )
        done += _WORK_PER_HEAD
        for some in batched((i for i, each in enumerate(fold_of) if each == fold), _SENTENCES_PER_REPORT):
            for index, spans in zip(some, head.detect([examples[i] for i in some], HIGH_RECALL), strict=True):
                found[index] = spans
            progress(done := done + len(some), total)
    progress(total, total)
    return found
