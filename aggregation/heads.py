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
    return _result(sentences, silver, overlap)


def madge(sentences: Sequence[Sentence], seed: int, overlap: Overlap | None) -> Silver:
    """Section 5.3: each cluster's likeliest boundary under a binary Dawid-Skene model."""
    voters: dict[Voter, int] = {}
    votes: list[tuple[int, int, int]] = []
    contests: list[tuple[int, dict[Span, int]]] = []  # Per cluster: its sentence, and each boundary's item.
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
    fit = confusion_model.fit(item, annotator, vote, classes=2)
    correct = fit.posteriors[:, 1].astype(float).round(5).tolist()
    silver: list[ScoredSpans] = [{} for _ in sentences]
    for index, rivals in contests:
        silver[index] |= _best({span: correct[code] for span, code in rivals.items()}, sentences[index], seed)
    return _result(sentences, silver, overlap)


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
    for name, scored in sentence.independent_detectors.items():
        yield from ((Voter(name, is_detector=True), span) for span, score in scored.items() if score >= 0.5)


def _best(scores: ScoredSpans, sentence: Sentence, seed: int) -> ScoredSpans:
    """Return the top span. A tie is drawn from the seed and the sentence, so input order cannot matter."""
    top = max(scores.values())
    tied = sorted(span for span, score in scores.items() if top - score < _TIE)
    best = tied[0] if len(tied) == 1 else random.Random(repr((seed, sentence.tokens, tied))).choice(tied)
    return {best: top}


def _result(sentences: Sequence[Sentence], winners: list[ScoredSpans], overlap: Overlap | None) -> Silver:
    """These methods cannot estimate missing spans, so their doubt counts only the expected wrong ones."""
    silver = [within_rule(spans, overlap) for spans in winners]
    return Silver(sentences, silver, [sum(1 - score for score in kept.values()) for kept in silver])
