"""From scored candidates to a sentence's spans, and the choice of thresholds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from spans import Sentence, Span
from spans.span import ScoredSpans

# No candidate is kept below this, so no threshold can be lower.
FLOOR = 0.02


@dataclass(frozen=True)
class Scheme:
    """What the gold showed: its labels, and whether its spans nest or cross."""

    labels: list[str]
    nests: bool
    crosses: bool

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Scheme":
        golds = [sentence.gold or [] for sentence in sentences]
        overlapping = [(a, b) for gold in golds for a, b in combinations(gold, 2) if a.overlaps(b)]
        crossing = sum(a.crosses(b) for a, b in overlapping)
        # A few stray pairs in a large corpus are slips, not part of its scheme.
        rare = sum(map(len, golds)) / 200
        labels = sorted({span.label for gold in golds for span in gold})
        return cls(labels, nests=len(overlapping) - crossing > rare, crosses=crossing > rare)

    def decode(self, candidates: ScoredSpans, threshold: float) -> ScoredSpans:
        """Take the candidates best first, passing over any that clashes with one already taken."""
        kept: ScoredSpans = {}
        for span, score in sorted(candidates.items(), key=lambda pair: (-pair[1], pair[0])):
            if score >= threshold and not any(self._clash(span, other) for other in kept):
                kept[span] = score
        return kept

    def _clash(self, a: Span, b: Span) -> bool:
        if not a.overlaps(b):
            return False
        return a[:2] == b[:2] or not (self.crosses if a.crosses(b) else self.nests)


@dataclass(frozen=True)
class Thresholds:
    high_f1: float
    high_recall: float

    def centred(self, score: float) -> float:
        """Shift the odds so that the high-F1 threshold falls at 0.5. Then 0.5 is "yes" for every detector."""
        yes, no = score * (1 - self.high_f1), (1 - score) * self.high_f1
        return round(yes / (yes + no), 4)


def tune(
    scheme: Scheme, candidates: Sequence[ScoredSpans], dev: Sequence[Sentence]
) -> tuple[Thresholds, float]:
    """The thresholds with the best F1 and the best F2, which counts recall double; and that F1."""
    ranked = [
        (score, span in (sentence.gold or ()))
        for found, sentence in zip(candidates, dev, strict=True)
        for span, score in scheme.decode(found, FLOOR).items()
    ]
    ranked.sort(reverse=True)
    gold = sum(len(sentence.gold or ()) for sentence in dev)
    high_f1, f1 = _best_cut(ranked, gold, beta=1)
    return Thresholds(high_f1, min(high_f1, _best_cut(ranked, gold, beta=2)[0])), 100 * f1


def _best_cut(ranked: list[tuple[float, bool]], gold: int, beta: float) -> tuple[float, float]:
    best, threshold, correct = 0.0, 0.5, 0
    following = [score for score, _ in ranked[1:]] + [FLOOR]
    for taken, ((score, is_right), below) in enumerate(zip(ranked, following, strict=False), start=1):
        correct += is_right
        f = (1 + beta**2) * correct / (beta**2 * gold + taken)
        if below < score and f > best:
            best, threshold = f, (score + below) / 2
    return min(threshold, 0.99), best
