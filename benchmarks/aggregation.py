"""Compare every aggregation method with crowd-kit, by exact-span F1 on crowds that have gold."""

import csv
import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import aggregation
from aggregation.evaluation import Calibration
from benchmarks import crowds, reporting
from spans import Sentence, Span, scoring
from spans.overlap import Overlap
from spans.span import ScoredSpans
from tileattack.cli.terminal import AsJson

SEEDS = 5
CHECK_SENTENCES = 100
FEW_PLAYERS = 3
FEW_JUDGEMENTS = 1, 2, 3, 4


def main(files: crowds.Files, lang: str = "en", as_json: AsJson = False) -> None:
    """A file NAME.votes.csv, beside NAME.gold.csv, is a categorical crowd."""
    spans, few = {}, {}
    for name, sentences in crowds.read(files, lang):
        spans[name] = _score_methods(sentences)
        spans[f"{name}, first {FEW_PLAYERS}"] = _score_methods([_first_players(s) for s in sentences])
        few |= {f"{name}, {count}": _score_few(sentences, count) for count in FEW_JUDGEMENTS}
    votes = (file for file in crowds.listed(files) if file.name.endswith(".votes.csv"))
    categorical = {file.name.removesuffix(".votes.csv"): _accuracies(file) for file in votes}
    for title, results in [("Span F1", spans), ("With few judgements", few), ("Accuracy", categorical)]:
        if results:
            reporting.show(
                [title, *next(iter(results.values()))],
                [[name, *row.values()] for name, row in results.items()],
            )
    reporting.finish({"spans": spans, "few": few, "categorical": categorical}, as_json)


def _score_few(sentences: list[Sentence], judgements: int) -> dict[str, float | None]:
    """Average some random draws of that many judgements, without detectors."""
    people = [replace(sentence, detectors={}) for sentence in sentences]
    draws = [crowds.thinned(people, judgements, seed) for seed in range(SEEDS)]
    gold_nests = any(a != b and a.covers(b) for s in sentences for a in s.gold or () for b in s.gold or ())
    rule = Overlap.NESTED if gold_nests else Overlap.FLAT
    methods: dict[str, Callable[[list[Sentence]], Iterable[Collection[Span]]]] = {
        "union": lambda draw: (_marked_by(1, each, rule) for each in draw),
        "two agree": lambda draw: (_marked_by(2, each, rule) for each in draw),
        "default": lambda draw: aggregation.aggregate(draw).spans,
    }
    return {name: fmean(crowds.f1(method(draw), draw) for draw in draws) for name, method in methods.items()}


def _marked_by(least: int, sentence: Sentence, rule: Overlap) -> list[Span]:
    """The spans with at least that many votes. The most marked wins a conflict, and then the longest."""
    votes = Counter(span for marks in sentence.annotations.values() for span in marks)
    chosen = (span for span in votes if votes[span] >= least)
    return rule.keep_compatible(sorted(chosen, key=lambda span: (-votes[span], -span.width, span)))


def _score_methods(sentences: list[Sentence]) -> dict[str, float | None]:
    def f1(silver: list[ScoredSpans], only: list[int] | None = None) -> float:
        return scoring.score((silver[i], sentences[i].gold or ()) for i in only or range(len(sentences))).f1

    blind = [replace(sentence, gold=None) for sentence in sentences]
    results: dict[str, float | None] = {"crowd-kit": _crowd_kit_f1(sentences)}
    for method in ("majority", "madge"):
        scores = (f1(aggregation.aggregate(blind, method, seed=seed).spans) for seed in range(SEEDS))
        results[method] = fmean(scores) if all(sentence.parse for sentence in sentences) else None
    plain = aggregation.aggregate(blind).spans
    results["default"] = f1(plain)
    results["ECE"] = _calibration_error(plain, sentences)

    gains, errors = [], []
    for seed in range(SEEDS if len(sentences) > 2 * CHECK_SENTENCES else 0):
        checks = set(random.Random(seed).sample(range(len(sentences)), CHECK_SENTENCES))
        rest = [index for index in range(len(sentences)) if index not in checks]
        mixed = [replace(s, role="check") if i in checks else blind[i] for i, s in enumerate(sentences)]
        silver = aggregation.aggregate(mixed).spans
        gains.append(f1(silver, rest) - f1(plain, rest))
        errors.append(_calibration_error([silver[i] for i in rest], [sentences[i] for i in rest]))
    return results | {
        "F1 gain with checks": fmean(gains) if gains else None,
        "ECE with checks": fmean(errors) if errors else None,
    }


def _calibration_error(silver: list[ScoredSpans], sentences: list[Sentence]) -> float:
    """The expected calibration error (ECE) of the kept spans, in ten bins of equal width."""
    calibration = Calibration()
    for spans, sentence in zip(silver, sentences, strict=True):
        calibration.add(spans, sentence.gold or ())
    return float(calibration.summary()["error"] or 0)


def _first_players(sentence: Sentence) -> Sentence:
    return replace(sentence, annotations=dict(islice(sentence.annotations.items(), FEW_PLAYERS)))


def _crowd_kit_f1(sentences: list[Sentence]) -> float:
    """Score crowd-kit's Dawid-Skene on BIO tags. Tags cannot nest, so only outermost marks are used."""
    rows, first = [], 0
    for sentence in sentences:
        for name, marks in sentence.annotations.items():
            tags = ["O"] * len(sentence.tokens)
            for span in sorted(marks, key=lambda span: span.width):
                tags[span.start : span.end] = [f"B{span.label}"] + [f"I{span.label}"] * (span.width - 1)
            rows += [(first + token, name, tag) for token, tag in enumerate(tags)]
        first += len(sentence.tokens)
    answers, pairs, first = _crowd_kit(rows), [], 0
    for sentence in sentences:
        tags = [answers.get(first + token, "O") for token in range(len(sentence.tokens))]
        pairs.append((_spans_of(tags), sentence.gold or ()))
        first += len(tags)
    return scoring.score(pairs).f1


def _spans_of(tags: list[str]) -> list[Span]:
    spans = []
    for label, group in groupby(
        range(len(tags)), key=lambda token: None if tags[token] == "O" else tags[token][1:]
    ):
        tokens = list(group)
        starts = [token for token in tokens if token == tokens[0] or tags[token][0] == "B"]
        if label is not None:
            spans += [Span(a, b, label) for a, b in zip(starts, [*starts[1:], tokens[-1] + 1], strict=True)]
    return spans


def _accuracies(file: Path) -> dict[str, float | None]:
    def rows(path: Path) -> list[list[str]]:
        with path.open(newline="", encoding="utf-8-sig") as opened:
            return list(csv.reader(opened))[1:]

    votes = [(item, annotator, label) for item, annotator, label in rows(file)]
    gold = rows(file.with_name(file.name.replace(".votes.", ".gold.")))
    methods = {"crowd-kit": _crowd_kit(votes), "ours": aggregation.dawid_skene(votes).answers}
    return {
        name: 100 * fmean(answers.get(item) == label for item, label in gold)
        for name, answers in methods.items()
    }


def _crowd_kit(votes: list[Any]) -> dict[Any, str]:
    table = reporting.peer("pandas").DataFrame(votes, columns=["task", "worker", "label"])
    return dict(reporting.peer("crowdkit.aggregation").DawidSkene(n_iter=100).fit_predict(table).items())


if __name__ == "__main__":
    reporting.run(main)
