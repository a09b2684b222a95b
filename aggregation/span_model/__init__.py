"""The default method: a Dawid-Skene model of what each player does with a true span.

It is deterministic, and needs no parse, gold or tuning. `docs/span-model.md` gives the maths, and the
`block` module defines the terms.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from aggregation.inputs import SentenceLike, as_sentences
from aggregation.result import Silver
from aggregation.screening import Screen, Screened
from aggregation.span_model import storage
from aggregation.span_model.crowd import Answer, CrowdModel
from aggregation.span_model.earning import proven_detectors
from aggregation.span_model.evidence import Evidence
from aggregation.span_model.sampling import sample
from aggregation.span_model.voters import Voters
from spans import Sentence
from spans.batches import batched
from spans.overlap import Overlap
from spans.span import ScoredSpans

_BATCH = 5_000  # How many sentences are predicted at a time.


class _Result(NamedTuple):
    """One sentence's entries in `Silver`."""

    spans: ScoredSpans
    doubt: float
    discounted: dict[str, str]


@dataclass(frozen=True, repr=False, eq=False)
class SpanModel:
    """A fitted model, which can be kept and applied to new judgements."""

    _voters: Voters
    _screen: Screen
    _crowd: CrowdModel

    @classmethod
    def fit(
        cls, sentences: Iterable[SentenceLike], *, overlap: str | None = None, experts: Iterable[str] = ()
    ) -> "SpanModel":
        """Learn from a bounded sample of the sentences. The arguments are as for `aggregation.aggregate`."""
        return _fit(sample(as_sentences(sentences)), overlap, experts)[0]

    @classmethod
    def fit_predict(
        cls, sentences: Iterable[SentenceLike], *, overlap: str | None = None, experts: Iterable[str] = ()
    ) -> tuple["SpanModel", Silver]:
        """The same as `fit` and then `predict`, without reading the sampled sentences twice."""
        given = as_sentences(sentences)
        model, known = _fit(sample(given), overlap, experts)
        return model, model._predict(given, known)

    def predict(self, sentences: Iterable[SentenceLike]) -> Silver:
        """Each result depends on the model and that sentence alone. Annotators and labels may be new."""
        return self._predict(as_sentences(sentences), known={})

    def save(self, file: storage.File) -> None:
        storage.save(self, file)

    @classmethod
    def load(cls, file: storage.File) -> "SpanModel":
        return storage.load(cls, file)

    def _predict(self, sentences: Sequence[Sentence], known: dict[int, _Result]) -> Silver:
        """`known` holds the results that fitting has given already, by each sentence's `id`."""
        for batch in batched((each for each in sentences if id(each) not in known), _BATCH):
            screened = self._screen.apply([self._voters.for_the_crowd(each) for each in batch])
            answers = self._crowd.predict(_evidence(screened, self._voters))
            known |= self._results(batch, screened, answers)
        results = [known[id(each)] for each in sentences]
        spans, doubt = [each.spans for each in results], [each.doubt for each in results]
        seen = {name for each in sentences if each.annotations for name in each.detectors}
        untested = sorted(seen.difference(self._voters.detectors))
        return Silver(sentences, spans, doubt, [each.discounted for each in results], untested)

    def _results(
        self, given: list[Sentence], screened: list[Screened], answers: list[Answer]
    ) -> dict[int, _Result]:
        """`answers` has the crowd's answer to each screened sentence that has a judgement."""
        results, remaining = {}, iter(answers)
        for sentence, (counted, discounted) in zip(given, screened, strict=True):
            answer = next(remaining) if counted.annotations else None
            if answer is None or counted.is_check:
                answer = self._without_crowd(sentence)
            results[id(sentence)] = _Result(*answer, discounted)
        return results

    def _without_crowd(self, sentence: Sentence) -> Answer:
        spans, unseen = self._voters.known_answer(sentence), 0.0
        if spans is None:
            spans = self._voters.detectors_alone(sentence)
            if sentence.annotations:  # None of them counts, so what is typical may all be missing.
                unseen = len(sentence.tokens) * float(self._crowd.doubt.density.sum())
        return spans, round(sum(1 - score for score in spans.values()) + unseen, 4)


def _fit(
    sentences: list[Sentence], overlap: str | None, experts: Iterable[str]
) -> tuple[SpanModel, dict[int, _Result]]:
    rule = None if overlap is None else Overlap.named(overlap)
    voters = Voters.fit(sentences, rule, experts)
    screen, screened = Screen.fit([voters.for_the_crowd(each) for each in sentences])
    evidence = _evidence(screened, voters)
    if (proven := proven_detectors(evidence)) != voters.detectors:
        evidence = _evidence(screened, voters := replace(voters, detectors=proven))
    crowd, answers = CrowdModel.fit(evidence, rule)
    model = SpanModel(voters, screen, crowd)
    return model, model._results(sentences, screened, answers)


def _evidence(screened: list[Screened], voters: Voters) -> Evidence:
    return Evidence([each for each, _ in screened if each.annotations], voters.detectors)
