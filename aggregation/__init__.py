"""Turn many noisy judgements into one silver standard, and measure agreement. No Django.

>>> silver = aggregate([{"tokens": ["A", "wolf", "ate"], "annotations": {"a": [[0, 2]], "b": [[0, 2]]}}])
>>> list(silver.spans[0])
[Span(start=0, end=2, label='')]
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from aggregation import heads
from aggregation.categorical import Consensus, Verdict, dawid_skene, weighted_vote
from aggregation.frames import aggregate_table
from aggregation.inputs import SentenceLike, as_sentences
from aggregation.result import AnnotatorRates, Silver
from aggregation.span_model import SpanModel
from aggregation.span_model import sampling as sampling
from aggregation.with_learner import Stage, aggregate_with_learner
from spans import InputError, Sentence
from spans.overlap import Overlap

__all__ = [
    "AnnotatorRates",
    "Consensus",
    "Silver",
    "SpanModel",
    "Verdict",
    "aggregate",
    "aggregate_table",
    "dawid_skene",
    "weighted_vote",
]


class Method(NamedTuple):
    aggregate: Callable[[Sequence[Sentence], int, Overlap | None], Silver]
    needs_parse: bool


DEFAULT = "spans"
METHODS = {
    DEFAULT: Method(
        lambda sentences, _, rule: SpanModel.fit_predict(sentences, overlap=rule)[1], needs_parse=False
    ),
    "madge": Method(heads.madge, needs_parse=True),
    "majority": Method(heads.majority, needs_parse=True),
}


def aggregate(
    sentences: Iterable[SentenceLike],
    method: str = DEFAULT,
    *,
    seed: int = 0,
    overlap: str | None = None,
    experts: Collection[str] = (),
    learn: bool = False,
    language: str = "en",
    encoder: str | None = None,
    progress: Stage = lambda stage, done, total: None,
) -> Silver:
    """Aggregate each sentence's `annotations` and `detectors`. A sentence may be a dict in the native format.

    `gold` is read only where `role` is "check". `seed` breaks the ties of `madge` and `majority`.
    `overlap` is the task's rule, "flat", "nested" or "crossing". Without it, the judgements suggest the rule.
    `experts` names the annotators whose judgements the crowd does not overturn.
    With `learn`, a detector is taught by the judgements and then votes. `language` picks its `encoder`.
    It also learns from the gold of the roles "training" and "adjudicated", and reports to `progress`.
    """
    rule, chosen = None if overlap is None else Overlap.named(overlap), method_named(method)
    if encoder and not learn:
        raise InputError("an encoder is used only for learning")
    if not experts and not learn:
        return chosen.aggregate(as_sentences(sentences), seed, rule)
    if method != DEFAULT:
        raise InputError(f'only the method "{DEFAULT}" takes experts, or learns')
    if learn:
        return aggregate_with_learner(as_sentences(sentences), rule, experts, language, encoder, progress)
    return SpanModel.fit_predict(sentences, overlap=rule, experts=experts)[1]


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f'"{name}" is not an aggregation method; choose from {", ".join(METHODS)}')
    return METHODS[name]
