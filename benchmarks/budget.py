"""Adaptive against even collection: the F1 that a budget of judgements buys, replayed from a crowd's file."""

import hashlib
import heapq
import random
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import numpy as np
import typer
from platformdirs import user_cache_path

import aggregation
import detectors
from aggregation import adaptive
from benchmarks import reporting
from detectors.detector import HIGH_RECALL
from detectors.fingerprints import Fingerprints
from spans import InputError, Sentence, formats, language, scoring
from spans.span import ScoredSpans
from tileattack.cli import terminal

BUDGETS = (1, 2, 3)
CHECK_SENTENCES = 100
# How often the silver is made afresh, while one more judgement a sentence is bought.
RUNS_A_JUDGEMENT = 8
POLICIES = ("adaptive", "even")
CACHE = user_cache_path("tileattack", appauthor=False) / "detectors"


class Replay:
    """A crowd whose judgements are revealed one at a time. The seed alone fixes the checks and the order."""

    def __init__(self, crowd: list[Sentence], seed: int, checks: int) -> None:
        chance = random.Random(seed)
        places = chance.sample(range(len(crowd)), len(crowd))
        self.checks, self.items = places[:checks], places[checks:]
        self._answers = [chance.sample(list(s.annotations.items()), len(s.annotations)) for s in crowd]
        self._blind = [replace(sentence, gold=None, role="evaluation") for sentence in crowd]
        for place in self.checks:
            self._blind[place] = replace(crowd[place], role="check")
        self._tokens = [len(sentence.tokens) for sentence in crowd]
        self.bought = [0] * len(crowd)
        self.silver: list[ScoredSpans] = []
        self.standings: dict[int, adaptive.Standing] = {}

    def cost(self, places: list[int]) -> float:
        """Judgements a sentence, weighted by tokens."""
        return self._read(places) / max(sum(self._tokens[place] for place in places), 1)

    def spend(self, budget: int, policy: str, confidence: float) -> None:
        """Bring the checks, and the other items, each up to the budget. Then aggregate."""
        self._deal(self.checks, self._fewest_first(self.checks), budget, budget, is_adaptive=False)
        if policy == "even":
            self._deal(self.items, self._fewest_first(self.items), budget, budget, is_adaptive=False)
        elif not self.standings:
            self._deal(self.items, dict.fromkeys(self.items, adaptive.UNJUDGED), 1, budget, is_adaptive=True)
        if policy == "adaptive":
            for run in range(1, RUNS_A_JUDGEMENT + 1):
                if (pause := budget - 1 + run / RUNS_A_JUDGEMENT) > self.cost(self.items):
                    self._aggregate()
                    self._deal(self.items, self._priorities(confidence), pause, budget, is_adaptive=True)
        self._aggregate()

    def _fewest_first(self, places: list[int]) -> dict[int, float]:
        return {place: -self.bought[place] for place in places}

    def _priorities(self, confidence: float) -> dict[int, float]:
        return {
            place: adaptive.priority(standing)
            for place, standing in self.standings.items()
            if not adaptive.is_confident(standing, confidence)
        }

    def _deal(
        self, places: list[int], priorities: dict[int, float], pause: float, budget: int, *, is_adaptive: bool
    ) -> None:
        """Claim items, highest first, until the cost reaches `pause`. No claim takes it past `budget`."""
        queue = [(-priority, turn, place) for turn, (place, priority) in enumerate(priorities.items())]
        heapq.heapify(queue)
        read, tokens = self._read(places), sum(self._tokens[place] for place in places)
        while queue and read < pause * tokens:
            negated, turn, place = heapq.heappop(queue)
            if (
                self.bought[place] < len(self._answers[place])
                and read + self._tokens[place] <= budget * tokens
            ):
                self.bought[place] += 1
                read += self._tokens[place]
                priority = adaptive.after_claim(-negated) if is_adaptive else -self.bought[place]
                heapq.heappush(queue, (-priority, turn, place))

    def _read(self, places: list[int]) -> int:
        return sum(self.bought[place] * self._tokens[place] for place in places)

    def _aggregate(self) -> None:
        known = [
            replace(sentence, annotations=dict(answers[:bought]))
            for sentence, answers, bought in zip(self._blind, self._answers, self.bought, strict=True)
        ]
        silver = aggregation.aggregate(known)
        self.silver = silver.spans
        self.standings = {
            place: adaptive.Standing.of(known[place], silver.spans[place], silver.doubt[place])
            for place in self.items
        }


def main(
    crowd: Annotated[Path, typer.Argument(help="JSON Lines with gold and annotations.")],
    train: Annotated[Path | None, typer.Option(help="Gold to train detectors on. Without it, none.")] = None,
    dev: Annotated[Path | None, typer.Option(help="Gold that stops their training.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="Only these kinds. Repeat it for several.")] = None,
    cache: Annotated[Path | None, typer.Option(help="Keep the trained detectors here.")] = None,
    checks: Annotated[int, typer.Option(min=0, help="How many sentences are checks.")] = CHECK_SENTENCES,
    seeds: Annotated[int, typer.Option(min=1, help="How many replays to average.")] = 5,
    confidence: Annotated[float, typer.Option(min=0, max=1)] = adaptive.DEFAULT_CONFIDENCE,
    lang: str = "en",
    as_json: terminal.AsJson = False,
) -> None:
    sentences = [s for s in formats.read(crowd) if s.annotations and s.gold is not None]
    if len(sentences) <= checks:
        raise InputError(
            f"{crowd} needs more than {checks} sentences with gold and annotations; see --checks"
        )
    sentences = language.with_fitting_parses([replace(s, detectors={}) for s in sentences], lang)
    unseen = set(range(len(sentences)))
    if train and dev:
        learned, tuned = (Fingerprints.of(formats.read(file)) for file in (train, dev))
        unseen -= {place for place, s in enumerate(sentences) if s in learned or s in tuned}
        voted_on = [sentence for sentence in sentences if sentence not in learned]
        for name in kind or detectors.KINDS:
            detector = _detector(name, train, dev, lang, cache or CACHE)
            found = detector.detect([replace(s, gold=None) for s in voted_on], HIGH_RECALL)
            for sentence, spans in zip(voted_on, found, strict=True):
                sentence.detectors[name] = spans
    elif train or dev:
        raise InputError("--train and --dev go together")

    replays = [_measure(sentences, seed, checks, confidence, unseen) for seed in range(seeds)]
    results = _mean(replays) | {
        "by_seed": [{policy: replay[policy] for policy in POLICIES} for replay in replays],
        "checks": checks,
        "sentences_in_neither_file": len(unseen),
    }
    _show(results)
    reporting.finish(results, as_json)


def _detector(kind: str, train: Path, dev: Path, lang: str, cache: Path) -> detectors.Detector:
    folder = _cache_folder(cache, train, dev, lang) / kind
    if not folder.exists():
        terminal.say(f"Training {kind}, to be kept in {folder}")
        detectors.train(kind, formats.read(train), formats.read(dev), language=lang).save(folder)
    return detectors.load(folder)


def _cache_folder(cache: Path, train: Path, dev: Path, lang: str) -> Path:
    digests = (hashlib.sha256(file.read_bytes()).hexdigest()[:12] for file in (train, dev))
    return cache / "-".join([lang, *digests])


def _measure(
    crowd: list[Sentence], seed: int, checks: int, confidence: float, unseen: set[int]
) -> dict[str, Any]:
    """One seed's figures. `unseen` holds the places of the sentences that are in neither training file."""
    items = Replay(crowd, seed, checks).items

    def f1(found: list[ScoredSpans], places: list[int] = items) -> float:
        return scoring.score((found[place], crowd[place].gold or ()) for place in places).f1

    fresh = [place for place in items if place in unseen]
    results: dict[str, Any] = {}
    for policy in POLICIES:
        replay = Replay(crowd, seed, checks)
        curves: dict[int, list[adaptive.Point]] = {}
        tokens = sum(len(crowd[place].tokens) for place in items)
        most = max(len(sentence.annotations) for sentence in crowd)
        for budget in BUDGETS:
            replay.spend(budget, policy, confidence)
            curves[budget] = adaptive.forecast(
                replay.standings.values(), most=most, adaptive=policy != "even"
            )
            figures = {
                "in_neither_file": f1(replay.silver, fresh) if fresh else None,
                "cost": replay.cost(items),
                "cost_with_checks": replay.cost(items + replay.checks),
                "estimate": curves[budget][0].f1,
                "estimate_error": abs(curves[budget][0].f1 - f1(replay.silver)),
                "forecast": _foreseen(curves[budget - 1], tokens) if budget - 1 in curves else None,
            }
            results.setdefault(policy, {})[str(budget)] = f1(replay.silver)
            for name, figure in figures.items():
                results.setdefault(name, {}).setdefault(policy, {})[str(budget)] = figure

    blind = [replace(sentence, gold=None, role="evaluation") for sentence in crowd]
    players = [replace(sentence, detectors={}) for sentence in blind]
    is_parsed = all(sentence.parse for sentence in crowd)
    kinds = sorted({kind for sentence in crowd for kind in sentence.detectors})
    return results | {
        "madge": f1(aggregation.aggregate(players, "madge", seed=seed).spans) if is_parsed else None,
        "detectors": f1(_without_players(blind, kinds)) if kinds else None,
        "each_detector": {kind: f1(_without_players(blind, [kind])) for kind in kinds},
    }


def _without_players(crowd: list[Sentence], kinds: list[str]) -> list[ScoredSpans]:
    return aggregation.aggregate(
        replace(s, annotations={}, detectors={kind: s.detectors[kind] for kind in kinds if s.detectors})
        for s in crowd
    ).spans


def _foreseen(curve: list[adaptive.Point], tokens: int) -> float:
    """The F1 that the curve promises for so many more tokens read."""
    return float(np.interp(tokens, [point.tokens for point in curve], [point.f1 for point in curve]))


def _mean(values: list[Any]) -> Any:
    """Over the seeds, at every depth."""
    if isinstance(values[0], dict):
        return {key: _mean([value[key] for value in values]) for key in values[0]}
    return None if None in values else round(fmean(values), 4)


def _show(results: dict[str, Any]) -> None:
    columns = {
        "F1": results,
        "In neither file": results["in_neither_file"],
        "Estimate": results["estimate"],
        "Its error": results["estimate_error"],
        "Forecast": results["forecast"],
    }
    rows = [
        [policy, budget, f"{cost:.3f}", *(column[policy][budget] for column in columns.values())]
        for policy in POLICIES
        for budget, cost in results["cost_with_checks"][policy].items()
    ]
    reporting.show(["Policy", "Budget", "Cost", *columns], rows)
    others = {"madge, every player": results["madge"], "All detectors, no player": results["detectors"]}
    reporting.show(["For comparison", "F1"], (others | results["each_detector"]).items())
    terminal.say("Cost includes the check sentences' judgements; F1 is on the other sentences.")
    if results["each_detector"]:
        terminal.say("Detectors vote on sentences of --dev, but on none of --train.")


if __name__ == "__main__":
    reporting.run(main)
