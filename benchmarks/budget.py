"""Compare adaptive and even collection: replay a crowd's file, and score the silver at each budget."""

import hashlib
import heapq
import random
from collections.abc import Callable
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

BUDGETS = (1, 2, 3, 5)
CHECK_SENTENCES = 100
# How many times the adaptive policy aggregates while the budget grows by one judgement per sentence.
RUNS_PER_JUDGEMENT = 8
POLICIES = ("adaptive", "even")
CACHE = user_cache_path("tileattack", appauthor=False) / "detectors"


class Replay:
    """A crowd whose judgements are revealed one at a time. The seed alone fixes the checks and the order."""

    def __init__(self, crowd: list[Sentence], seed: int, checks: int) -> None:
        rng = random.Random(seed)
        indices = rng.sample(range(len(crowd)), len(crowd))
        self.checks, self.items = indices[:checks], indices[checks:]
        self._answers = [rng.sample(list(s.annotations.items()), len(s.annotations)) for s in crowd]
        self._blind = [replace(sentence, gold=None, role="evaluation") for sentence in crowd]
        for index in self.checks:
            self._blind[index] = replace(crowd[index], role="check")
        self._tokens = [len(sentence.tokens) for sentence in crowd]
        self.bought, self._spent = [0] * len(crowd), 0
        self.silver: list[ScoredSpans] = []
        self.standings: dict[int, adaptive.Standing] = {}

    def cost(self, indices: list[int]) -> float:
        """Judgements per sentence, weighted by tokens."""
        return self._tokens_read(indices) / max(sum(self._tokens[index] for index in indices), 1)

    def spend(self, budget: int, policy: str, confidence: float) -> None:
        """Collect up to `budget` judgements per sentence, for the checks and the items, then aggregate."""
        self._deal(self.checks, self._fewest_first(self.checks), budget, budget, is_adaptive=False)
        if policy == "even":
            self._deal(self.items, self._fewest_first(self.items), budget, budget, is_adaptive=False)
        elif not self.standings:
            self._deal(self.items, dict.fromkeys(self.items, adaptive.UNJUDGED), 1, budget, is_adaptive=True)
        if policy == "adaptive":
            for run in range(self._spent * RUNS_PER_JUDGEMENT, budget * RUNS_PER_JUDGEMENT):
                if (target := (run + 1) / RUNS_PER_JUDGEMENT) > self.cost(self.items):
                    self._aggregate()
                    self._deal(self.items, self._priorities(confidence), target, budget, is_adaptive=True)
        self._spent = budget
        self._aggregate()

    def known(self) -> list[Sentence]:
        """The sentences with the judgements collected so far, and with no gold but the checks'."""
        return [
            replace(sentence, annotations=dict(answers[:bought]))
            for sentence, answers, bought in zip(self._blind, self._answers, self.bought, strict=True)
        ]

    def _fewest_first(self, indices: list[int]) -> dict[int, float]:
        return {index: -self.bought[index] for index in indices}

    def _priorities(self, confidence: float) -> dict[int, float]:
        return {
            index: adaptive.priority(standing)
            for index, standing in self.standings.items()
            if not adaptive.is_confident(standing, confidence)
        }

    def _deal(
        self,
        indices: list[int],
        priorities: dict[int, float],
        target: float,
        budget: int,
        *,
        is_adaptive: bool,
    ) -> None:
        """Collect judgements by priority until the cost reaches `target`, without ever exceeding `budget`."""
        queue = [(-priority, turn, index) for turn, (index, priority) in enumerate(priorities.items())]
        heapq.heapify(queue)
        read, tokens = self._tokens_read(indices), sum(self._tokens[index] for index in indices)
        while queue and read < target * tokens:
            negated, turn, index = heapq.heappop(queue)
            if (
                self.bought[index] < len(self._answers[index])
                and read + self._tokens[index] <= budget * tokens
            ):
                self.bought[index] += 1
                read += self._tokens[index]
                priority = adaptive.after_claim(-negated) if is_adaptive else -self.bought[index]
                heapq.heappush(queue, (-priority, turn, index))

    def _tokens_read(self, indices: list[int]) -> int:
        return sum(self.bought[index] * self._tokens[index] for index in indices)

    def _aggregate(self) -> None:
        known = self.known()
        silver = aggregation.aggregate(known)
        self.silver = silver.spans
        self.standings = {
            index: adaptive.Standing.of(known[index], silver.spans[index], silver.doubt[index])
            for index in self.items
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
    learn: Annotated[
        bool, typer.Option("--learn", help="Also score the even policy with the learner.")
    ] = False,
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
        unseen -= {index for index, s in enumerate(sentences) if s in learned or s in tuned}
        voted_on = [sentence for sentence in sentences if sentence not in learned]
        for name in kind or detectors.KINDS:
            detector = _detector(name, train, dev, lang, cache or CACHE)
            found = detector.detect([replace(s, gold=None) for s in voted_on], HIGH_RECALL)
            for sentence, spans in zip(voted_on, found, strict=True):
                sentence.detectors[name] = spans
    elif train or dev:
        raise InputError("--train and --dev go together")

    replays = [_measure(sentences, seed, checks, confidence, unseen) for seed in range(seeds)]
    for seed, replay in enumerate(replays if learn else ()):
        replay["learner"] = _with_learner(sentences, seed, checks, language.of_text(sentences, lang))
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
    """Replay both policies with one seed. `unseen` indexes the sentences in neither --train nor --dev."""
    items = Replay(crowd, seed, checks).items

    def f1(found: list[ScoredSpans], indices: list[int] = items) -> float:
        return scoring.score((found[index], crowd[index].gold or ()) for index in indices).f1

    fresh = [index for index in items if index in unseen]
    tokens = sum(len(crowd[index].tokens) for index in items)
    most = max(len(sentence.annotations) for sentence in crowd)
    results: dict[str, Any] = {}
    for policy in POLICIES:
        replay = Replay(crowd, seed, checks)
        curves: dict[int, list[adaptive.Point]] = {}
        for budget in BUDGETS:
            replay.spend(budget, policy, confidence)
            standings = replay.standings.values()
            curves[budget] = adaptive.forecast(standings, most=most, adaptive=policy != "even")
            figures = {
                "in_neither_file": f1(replay.silver, fresh) if fresh else None,
                "cost": replay.cost(items),
                "cost_with_checks": replay.cost(items + replay.checks),
                "estimate": curves[budget][0].f1,
                "estimate_error": abs(curves[budget][0].f1 - f1(replay.silver)),
                "forecast": _forecast_f1(curves[budget - 1], tokens) if budget - 1 in curves else None,
            }
            results.setdefault(policy, {})[str(budget)] = f1(replay.silver)
            for name, figure in figures.items():
                results.setdefault(name, {}).setdefault(policy, {})[str(budget)] = figure
    return results | _baselines(crowd, seed, f1)


def _with_learner(crowd: list[Sentence], seed: int, checks: int, lang: str) -> dict[str, float]:
    """The F1 at each budget, from the very judgements that the even policy collects."""
    replay, results = Replay(crowd, seed, checks), {}
    for budget in BUDGETS:
        replay.spend(budget, "even", confidence=1)
        silver = aggregation.aggregate(replay.known(), learn=True, language=lang).spans
        results[str(budget)] = scoring.score((silver[i], crowd[i].gold or ()) for i in replay.items).f1
    return results


def _baselines(crowd: list[Sentence], seed: int, f1: Callable[[list[ScoredSpans]], float]) -> dict[str, Any]:
    """Score `madge` with every player, and the detectors with no player."""
    blind = [replace(sentence, gold=None, role="evaluation") for sentence in crowd]
    players = [replace(sentence, detectors={}) for sentence in blind]
    is_parsed = all(sentence.parse for sentence in crowd)
    kinds = sorted({kind for sentence in crowd for kind in sentence.detectors})
    return {
        "madge": f1(aggregation.aggregate(players, "madge", seed=seed).spans) if is_parsed else None,
        "detectors": f1(_without_players(blind, kinds)) if kinds else None,
        "each_detector": {kind: f1(_without_players(blind, [kind])) for kind in kinds},
    }


def _without_players(crowd: list[Sentence], kinds: list[str]) -> list[ScoredSpans]:
    return aggregation.aggregate(
        replace(s, annotations={}, detectors={kind: s.detectors[kind] for kind in kinds if s.detectors})
        for s in crowd
    ).spans


def _forecast_f1(curve: list[adaptive.Point], tokens: int) -> float:
    """The F1 that the forecast predicts after this many more tokens are read."""
    return float(np.interp(tokens, [point.tokens for point in curve], [point.f1 for point in curve]))


def _mean(values: list[Any]) -> Any:
    """Average the seeds' results, key by key through nested dicts."""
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
    if "learner" in results:
        reporting.show(["Even budget, with the learner", "F1"], results["learner"].items())
    others = {"madge, every player": results["madge"], "All detectors, no player": results["detectors"]}
    reporting.show(["For comparison", "F1"], (others | results["each_detector"]).items())
    terminal.say("Cost includes the check sentences' judgements; F1 is on the other sentences.")
    if results["each_detector"]:
        terminal.say("Detectors vote on sentences of --dev, but on none of --train.")


if __name__ == "__main__":
    reporting.run(main)
