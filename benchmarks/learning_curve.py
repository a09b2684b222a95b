"""Measure detectors as their random training sentences grow in number."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

import detectors
from benchmarks import crowds, reporting, splits
from benchmarks.detectors import Find, span_categorizer
from detectors.kinds.quick import default_encoder
from detectors.kinds.quick.encoder import frozen_encoder
from spans import Sentence
from tileattack.cli.terminal import AsJson

SIZES = [20, 50, 100, 300, 1000]
PEER = "spancat"
# spaCy's span categorizer gets at least 8 epochs, and enough of them to read this many sentences.
_PEER_EPOCHS, _PEER_SENTENCES = 8, 2400


def main(
    data: Annotated[
        Path, typer.Argument(help="A folder with train.jsonl and test.jsonl, or a file, scored by thirds.")
    ],
    kind: Annotated[list[str] | None, typer.Option(help=f"A kind, or {PEER}. By default quick.")] = None,
    size: Annotated[list[int] | None, typer.Option(min=5, help="Training sentences. Repeat it.")] = None,
    lang: str = "en",
    encoder: Annotated[str | None, typer.Option(help="For the kinds that take one.")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many draws to average.")] = 3,
    as_json: AsJson = False,
) -> None:
    draws = {each: splits.draws(data, each, seeds) for each in size or SIZES}
    curves = {
        name: {each: _point(name, some, lang, encoder) for each, some in draws.items()}
        for name in kind or ["quick"]
    }
    rows = ([name, each, *point.values()] for name, curve in curves.items() for each, point in curve.items())
    reporting.show(["Detector", "Sentences", "F1", "Worst draw", "Training CPU-s"], rows)
    reporting.finish({"curves": curves}, as_json)


def _point(kind: str, draws: list[splits.Split], lang: str, encoder: str | None) -> dict[str, float]:
    scores, costs = [], []
    for train, _, test in draws:
        if kind == "quick":  # Its training is timed once the sentences are encoded.
            frozen_encoder(encoder or default_encoder(lang)).encode(train)
        find, seconds = reporting.cpu_seconds(partial(_train, kind, train, lang, encoder))
        scores.append(crowds.f1(find([replace(each, gold=None) for each in test]), test))
        costs.append(seconds)
    return {"f1": fmean(scores), "worst_f1": min(scores), "training_cpu": fmean(costs)}


def _train(kind: str, drawn: list[Sentence], lang: str, encoder: str | None) -> Find:
    """A detector that needs dev sentences takes them from its draw, so all get the same gold."""
    dev, train = drawn[: len(drawn) // 5], drawn[len(drawn) // 5 :]
    if kind == PEER:
        return span_categorizer(train, dev, lang, max(_PEER_EPOCHS, _PEER_SENTENCES // len(train)))
    chosen = detectors.kinds.named(kind)
    parts = (train, dev) if chosen.needs_dev else (drawn, None)
    return detectors.train(
        kind, *parts, language=lang, encoder=encoder if chosen.takes_encoder else None
    ).detect


if __name__ == "__main__":
    reporting.run(main)
