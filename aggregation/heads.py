"""The two methods of Madge et al. (2019), section 5. Both keep one span for each nominal head."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from aggregation import confusion_model
from aggregation.result import Silver, within_rule
from spans import InputError, Sentence, Span
from spans.overlap import Overlap
from spans.span import ScoredSpans


class Voter(NamedTuple):
    name: str
    is_detector: bool = False


_TIE = 1e-4

Boundary = TypeVar("Boundary", bound=Hashable)
Cluster = list[tuple[Voter, Span]]


def majority(sentences: Sequence[Sentence], seed: int, overlap: Overlap | None) -> Silver:
    """Section 5.2: each cluster's most marked boundary. Its score is its share of the cluster's marks."""
    silver = []
    for sentence in sentences:
        spans: ScoredSpans = {}
        for cluster in clusters(sentence):
            counts = Counter(span for _, span in cluster)
            spans |= _best({span: count / len(cluster) for span, count in counts.items()}, sentence, seed)
        silver.append(spans)
    return _result(sentences, [within_rule(spans, overlap) for spans in silver])


def madge(sentences: Sequence[Sentence], seed: int, overlap: Overlap | None) -> Silver:
    """Section 5.3: each cluster's likeliest boundary under a binary Dawid-Skene model."""
    voters: dict[Voter, int] = {}
    votes: list[tuple[int, int, int]] = []
    contests: list[tuple[int, dict[Span, int]]] = []  # A sentence, and the item for each of its rivals.
    items = 0
    for index, sentence in enumerate(sentences):
        for cluster in clusters(sentence):
            codes = [voters.setdefault(voter, len(voters)) for voter, _ in cluster]
            rivals = {}
            for span, decisions in one_versus_rest([span for _, span in cluster]).items():
                rivals[span] = items
                votes += ((items, code, yes) for code, yes in zip(codes, decisions, strict=True))
                items += 1
            contests.append((index, rivals))

    item, annotator, vote = np.array(votes, dtype=np.int64).reshape(-1, 3).T
    correct = (
        confusion_model.fit(item, annotator, vote, classes=2).posteriors[:, 1].astype(float).round(5).tolist()
    )
    silver: list[ScoredSpans] = [{} for _ in sentences]
    for index, rivals in contests:
        silver[index] |= _best({span: correct[code] for span, code in rivals.items()}, sentences[index], seed)
    return _result(sentences, [within_rule(spans, overlap) for spans in silver])


def clusters(sentence: Sentence) -> list[Cluster]:
    """Section 5.1: the marks grouped by nominal head. A mark with no such head takes no part."""
    by_head: dict[int, Cluster] = defaultdict(list)
    for voter, span in _marks(sentence):
        if sentence.parse is None:
            raise InputError("this method clusters marks by their heads, so it needs a parse")
        if (head := sentence.parse.nominal_head(span)) is not None:
            by_head[head].append((voter, span))
    return list(by_head.values())


def one_versus_rest(boundaries: Sequence[Boundary]) -> dict[Boundary, list[int]]:
    """For each distinct boundary, who chose it: a, b, a, a gives 1011 for a and 0100 for b."""
    return {boundary: [int(other == boundary) for other in boundaries] for boundary in boundaries}


def _marks(sentence: Sentence) -> Iterator[tuple[Voter, Span]]:
    for name, marks in sentence.annotations.items():
        yield from ((Voter(name), span) for span in marks)
    for name, scored in sentence.detectors.items():
        yield from ((Voter(name, is_detector=True), span) for span, score in scored.items() if score >= 0.5)


def _best(scores: ScoredSpans, sentence: Sentence, seed: int) -> ScoredSpans:
    """The top span. A tie is drawn from the seed and the sentence, so the input's order has no say."""
    top = max(scores.values())
    tied = sorted(span for span, score in scores.items() if top - score < _TIE)
    return {
        tied[0] if len(tied) == 1 else random.Random(repr((seed, sentence.tokens, tied))).choice(tied): top
    }


def _result(sentences: Sequence[Sentence], silver: list[ScoredSpans]) -> Silver:
    """These methods know nothing of what nobody marked, so their doubt is only about the winners."""
    return Silver(sentences, silver, [sum(1 - score for score in kept.values()) for kept in silver])
