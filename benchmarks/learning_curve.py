"""Measure the quick detector as its random training sentences grow in number."""

import random
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

import detectors
from benchmarks import crowds, reporting
from spans import formats
from tileattack.cli.terminal import AsJson

SIZES = 20, 50, 100, 300, 1000


def main(
    data: Annotated[Path, typer.Argument(help="A folder with train.jsonl and test.jsonl.")],
    lang: str = "en",
    encoder: str | None = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many draws to average.")] = 3,
    as_json: AsJson = False,
) -> None:
    train, test = (list(formats.read(data / f"{part}.jsonl")) for part in ("train", "test"))
    results = {}
    for size in (each for each in SIZES if each <= len(train)):
        scores, costs = [], []
        for seed in range(seeds):
            chosen = random.Random(seed).sample(train, size)
            fit = partial(detectors.train, "quick", chosen, language=lang, encoder=encoder)
            fit(epochs=1)  # This encodes the sentences, so that only training is timed.
            detector, seconds = reporting.cpu_seconds(fit)
            scores.append(crowds.f1(detector.detect(test), test))
            costs.append(seconds)
        results[size] = {"f1": fmean(scores), "training_cpu": fmean(costs)}
    rows = ([size, *row.values()] for size, row in results.items())
    reporting.show(["Sentences", "F1", "Training CPU-s, once encoded"], rows)
    reporting.finish({"curve": results}, as_json)


if __name__ == "__main__":
    reporting.run(main)
