"""Each detector and each method against gold (Tables 3 and 4), and F1 by annotators (Figures 4 and 5)."""

import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import aggregation
from aggregation.arrays import Ints
from spans import Sentence, Span, scoring
from spans.span import ScoredSpans

MAX_ANNOTATORS = 8
_RESAMPLES = 1000


class Comparison:
    def __init__(
        self,
        scored: list[Sentence],
        checks: list[Sentence],
        overlap: str | None,
        progress: Callable[[int, int], None],
    ) -> None:
        self._scored, self._checks, self._overlap, self._progress = scored, checks, overlap, progress
        self._detectors = sorted({name for sentence in scored for name in sentence.detectors})
        self.is_parsed = all(sentence.parse for sentence in scored + checks)
        self._most = min(max(len(sentence.annotations) for sentence in scored), MAX_ANNOTATORS)
        methods = [name for name, m in aggregation.METHODS.items() if self.is_parsed or not m.needs_parse]
        detector_choices = [False, True] if self._detectors else [False]
        self._variants = [(name, choice) for choice in detector_choices for name in methods if self._most]
        self._done = 0
        # The default method's result, with the detectors if there are any. `table` fills it in.
        self.silver: list[ScoredSpans] = []

    def table(self) -> list[dict[str, Any]]:
        rows = []
        for name in self._detectors:
            # A detector does not vote on the sentences that it was trained on, and is not scored on them.
            seen = [sentence for sentence in self._scored if name in sentence.detectors]
            found = [[span for span, score in s.detectors[name].items() if score >= 0.5] for s in seen]
            rows.append({"kind": "detector", "name": name} | _with_intervals(found, seen))
        for method, with_detectors in self._variants:
            silver = self._aggregated(method, with_detectors, None)
            self.silver = silver if method == aggregation.DEFAULT else self.silver
            kind = "both" if with_detectors else "crowd"
            rows.append({"kind": kind, "name": method} | _with_intervals(silver, self._scored))
        return rows

    def curves(self) -> list[dict[str, Any]]:
        """F1 from up to 1, 2, … random judgements per sentence. Each draw includes the previous one."""
        gold = [sentence.gold or () for sentence in self._scored]
        return [
            {
                "name": method,
                "with_detectors": with_detectors,
                "f1": [
                    scoring.score(zip(self._aggregated(method, with_detectors, count), gold, strict=True)).f1
                    for count in range(1, self._most + 1)
                ],
            }
            for method, with_detectors in self._variants
        ]

    def _aggregated(self, method: str, with_detectors: bool, annotators: int | None) -> list[ScoredSpans]:
        def reduced(index: int, sentence: Sentence) -> Sentence:
            names = random.Random(index).sample(sorted(sentence.annotations), len(sentence.annotations))
            some = {name: sentence.annotations[name] for name in names[:annotators]}
            return replace(sentence, annotations=some, detectors=sentence.detectors if with_detectors else {})

        self._progress(self._done, len(self._variants) * (self._most + 1))
        self._done += 1
        given = [reduced(index, sentence) for index, sentence in enumerate(self._scored + self._checks)]
        return aggregation.aggregate(given, method, overlap=self._overlap).spans[: len(self._scored)]


def _with_intervals(found: Sequence[Collection[Span]], sentences: list[Sentence]) -> dict[str, Any]:
    """Precision, recall and F1, each as its value and a 95% bootstrap interval over sentences."""
    scores = (scoring.score([(spans, s.gold or ())]) for spans, s in zip(found, sentences, strict=True))
    tallies = np.array([(score.correct, score.predicted, score.gold) for score in scores])
    uniform = np.full(len(tallies), 1 / len(tallies))
    picks = np.random.default_rng(0).multinomial(len(tallies), uniform, _RESAMPLES)
    # The first row is the real sample, and the others are the resamples.
    correct, predicted, gold = np.vstack([tallies.sum(axis=0), picks @ tallies]).T

    def estimate(part: Ints, whole: Ints) -> list[float]:
        percent = 100 * part / np.maximum(whole, 1)
        return [float(percent[0]), *np.percentile(percent[1:], [2.5, 97.5]).tolist()]

    return {
        "sentences": len(sentences),
        "precision": estimate(correct, predicted),
        "recall": estimate(correct, gold),
        "f1": estimate(2 * correct, predicted + gold),
    }
