"""Select a sentence's spans from scored candidates, and tune the score thresholds for doing so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from spans import Sentence, Span
from spans.span import ScoredSpans

# Models discard candidates that score below this, so no threshold can be lower.
FLOOR = 0.02


@dataclass(frozen=True)
class Scheme:
    """The annotation scheme of the training gold: its labels, and whether spans may nest or cross."""

    labels: list[str]
    nests: bool
    crosses: bool

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Scheme":
        golds = [sentence.gold or [] for sentence in sentences]
        overlapping = [(a, b) for gold in golds for a, b in combinations(gold, 2) if a.overlaps(b)]
        crossing = sum(a.crosses(b) for a, b in overlapping)
        # Up to one overlapping pair per 200 spans is taken for annotation error, not part of the scheme.
        rare = sum(map(len, golds)) / 200
        labels = sorted({span.label for gold in golds for span in gold})
        return cls(labels, nests=len(overlapping) - crossing > rare, crosses=crossing > rare)

    def decode(self, candidates: ScoredSpans, threshold: float) -> ScoredSpans:
        """Select candidates greedily by score, skipping any that conflicts with one already selected."""
        kept: ScoredSpans = {}
        for span, score in sorted(candidates.items(), key=lambda pair: (-pair[1], pair[0])):
            if score >= threshold and not any(self._conflicts(span, other) for other in kept):
                kept[span] = score
        return kept

    def _conflicts(self, a: Span, b: Span) -> bool:
        if not a.overlaps(b):
            return False
        return a[:2] == b[:2] or not (self.crosses if a.crosses(b) else self.nests)


@dataclass(frozen=True)
class Thresholds:
    high_f1: float
    high_recall: float

    def centred(self, score: float) -> float:
        """Shift a score's odds so that the high-F1 threshold becomes 0.5, the same for every detector."""
        yes, no = score * (1 - self.high_f1), (1 - score) * self.high_f1
        return round(yes / (yes + no), 4)


UNTUNED = Thresholds(high_f1=0.3, high_recall=0.05)  # For a detector that was trained without dev sentences.


def tune(
    scheme: Scheme, candidates: Sequence[ScoredSpans], dev: Sequence[Sentence]
) -> tuple[Thresholds, float]:
    """Return the thresholds that maximise F1 and F2 (which favours recall) on `dev`, and the best F1."""
    ranked = [
        (score, span in (sentence.gold or ()))
        for found, sentence in zip(candidates, dev, strict=True)
        for span, score in scheme.decode(found, FLOOR).items()
    ]
    ranked.sort(reverse=True)
    gold = sum(len(sentence.gold or ()) for sentence in dev)
    high_f1, f1 = _best_threshold(ranked, gold, beta=1)
    return Thresholds(high_f1, min(high_f1, _best_threshold(ranked, gold, beta=2)[0])), 100 * f1


def _best_threshold(ranked: list[tuple[float, bool]], gold: int, beta: float) -> tuple[float, float]:
    """Return the best threshold and its F-beta, given (score, is correct) pairs in descending order."""
    best, threshold, correct = 0.0, 0.5, 0
    following = [score for score, _ in ranked[1:]] + [FLOOR]
    for taken, ((score, is_right), below) in enumerate(zip(ranked, following, strict=False), start=1):
        correct += is_right
        f = (1 + beta**2) * correct / (beta**2 * gold + taken)
        if below < score and f > best:
            best, threshold = f, (score + below) / 2
    return min(threshold, 0.99), best
