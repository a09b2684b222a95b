"""The default method: a Dawid-Skene model of what each player does with a true span.

It is deterministic, and needs no parse, gold or tuning. `docs/aggregation.md` gives the maths, and the
`block` module defines the terms.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from aggregation.inputs import SentenceLike, as_sentences
from aggregation.result import Silver
from aggregation.screening import Screen
from aggregation.span_model import storage
from aggregation.span_model.crowd import Answer, CrowdModel
from aggregation.span_model.evidence import Evidence
from aggregation.span_model.sampling import sample
from aggregation.span_model.voters import Voters
from spans import Sentence
from spans.batches import batched
from spans.overlap import Overlap

_BATCH = 5_000  # How many sentences are predicted at a time.


@dataclass(frozen=True)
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
        rule = None if overlap is None else Overlap.named(overlap)
        return _fit(sample(as_sentences(sentences)), rule, experts)[0]

    def predict(self, sentences: Iterable[SentenceLike]) -> Silver:
        """A sentence's result depends on the model and that sentence alone. New annotators count as typical."""
        return self._predict(as_sentences(sentences), known={})

    def save(self, file: storage.File) -> None:
        storage.save(self, file)

    @classmethod
    def load(cls, file: storage.File) -> "SpanModel":
        return storage.load(cls, file)

    def _predict(self, sentences: Sequence[Sentence], known: dict[int, Answer]) -> Silver:
        """`known` holds the crowd's answers that fitting has given already, by the sentence's `id`."""
        silver = Silver(sentences, [], [], [])
        for batch in batched(sentences, _BATCH):
            screened = self._screen.apply([self._voters.for_the_crowd(each) for each in batch])
            wanted = {id(a): b for a, (b, _) in zip(batch, screened, strict=True) if id(a) not in known}
            wanted = {key: each for key, each in wanted.items() if each.annotations}
            answers = self._crowd.predict(Evidence(list(wanted.values()), self._voters.detectors))
            fresh = dict(zip(wanted, answers, strict=True))
            for given, (each, discounted) in zip(batch, screened, strict=True):
                spans, doubt = self._answer(given, each, known.get(id(given)) or fresh.get(id(given)))
                silver.spans.append(spans)
                silver.doubt.append(doubt)
                silver.discounted.append(discounted)
        return silver

    def _answer(self, given: Sentence, screened: Sentence, by_crowd: Answer | None) -> Answer:
        if by_crowd and not screened.is_check:
            return by_crowd
        spans = self._voters.known_answer(given)
        if spans is None:
            spans = self._voters.detectors_alone(given)
        return spans, round(float(sum(1 - score for score in spans.values())), 4)


def aggregate(sentences: Sequence[Sentence], overlap: Overlap | None, experts: Iterable[str]) -> Silver:
    """The same as `fit` and then `predict`, without reading the sampled sentences twice."""
    model, known = _fit(sample(sentences), overlap, experts)
    return model._predict(sentences, known)


def _fit(
    sentences: list[Sentence], overlap: Overlap | None, experts: Iterable[str]
) -> tuple[SpanModel, dict[int, Answer]]:
    voters = Voters.fit(sentences, overlap, experts)
    of_crowd = [voters.for_the_crowd(each) for each in sentences]
    screen = Screen.fit(of_crowd)
    screened = zip(sentences, screen.apply(of_crowd), strict=True)
    judged = [(id(given), each) for given, (each, _) in screened if each.annotations]
    voters = voters.with_detectors([each for _, each in judged])
    crowd, answers = CrowdModel.fit(Evidence([each for _, each in judged], voters.detectors), overlap)
    return SpanModel(voters, screen, crowd), dict(zip((key for key, _ in judged), answers, strict=True))
