"""Each detector and each method against gold (Tables 3 and 4), and F1 by annotators (Figures 4 and 5)."""

import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import aggregation
from spans import Sentence, Span, scoring
from spans.span import ScoredSpans

MOST_ANNOTATORS = 8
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
        self._most = min(max(len(sentence.annotations) for sentence in scored), MOST_ANNOTATORS)
        usable = [
            name for name, method in aggregation.METHODS.items() if self.is_parsed or not method.needs_parse
        ]
        self._ways = [
            (m, with_them)
            for with_them in sorted({False, bool(self._detectors)})
            for m in usable
            if self._most
        ]
        self._done = 0
        # The default method's, with the detectors if there are any. `table` fills it in.
        self.silver: list[ScoredSpans] = []

    def table(self) -> list[dict[str, Any]]:
        rows = []
        for name in self._detectors:
            # A detector is silent on what it was trained on, and is not scored there.
            seen = [sentence for sentence in self._scored if name in sentence.detectors]
            found = [[span for span, score in s.detectors[name].items() if score >= 0.5] for s in seen]
            rows.append({"kind": "detector", "name": name} | _with_intervals(found, seen))
        for method, with_detectors in self._ways:
            silver = self._aggregated(method, with_detectors, None)
            self.silver = silver if method == aggregation.DEFAULT else self.silver
            kind = "both" if with_detectors else "crowd"
            rows.append({"kind": kind, "name": method} | _with_intervals(silver, self._scored))
        return rows

    def curves(self) -> list[dict[str, Any]]:
        """With up to 1, 2, … of each sentence's judgements, at random. Each draw holds the one before."""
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
            for method, with_detectors in self._ways
        ]

    def _aggregated(self, method: str, with_detectors: bool, annotators: int | None) -> list[ScoredSpans]:
        def reduced(place: int, sentence: Sentence) -> Sentence:
            names = random.Random(place).sample(sorted(sentence.annotations), len(sentence.annotations))
            return replace(
                sentence,
                annotations={name: sentence.annotations[name] for name in names[:annotators]},
                detectors=sentence.detectors if with_detectors else {},
            )

        self._progress(self._done, len(self._ways) * (self._most + 1))
        self._done += 1
        given = [reduced(place, sentence) for place, sentence in enumerate(self._scored + self._checks)]
        return aggregation.aggregate(given, method, overlap=self._overlap).spans[: len(self._scored)]


def _with_intervals(found: Sequence[Collection[Span]], sentences: list[Sentence]) -> dict[str, Any]:
    """Precision, recall and F1, each as its value and a 95% bootstrap interval over sentences."""
    scores = (scoring.score([(spans, s.gold or ())]) for spans, s in zip(found, sentences, strict=True))
    tallies = np.array([(score.correct, score.predicted, score.gold) for score in scores])
    picks = np.random.default_rng(0).multinomial(
        len(tallies), np.full(len(tallies), 1 / len(tallies)), _RESAMPLES
    )
    correct, predicted, gold = np.vstack([tallies.sum(axis=0), picks @ tallies]).T
    shares = {
        "precision": (correct, predicted),
        "recall": (correct, gold),
        "f1": (2 * correct, predicted + gold),
    }
    values = {name: 100 * part / np.maximum(whole, 1) for name, (part, whole) in shares.items()}
    estimates = {
        name: [float(v[0]), *np.percentile(v[1:], [2.5, 97.5]).tolist()] for name, v in values.items()
    }
    return {"sentences": len(sentences), **estimates}
