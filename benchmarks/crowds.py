"""Read, thin and score the crowds on which aggregation is measured."""

import random
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from spans import Sentence, Span, formats, language, scoring

Files = Annotated[list[Path], typer.Argument(help="Crowds with gold, or their folder.")]


def listed(paths: list[Path]) -> list[Path]:
    return [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])]


def read(paths: list[Path], lang: str) -> Iterator[tuple[str, list[Sentence]]]:
    """Yield each JSON Lines file's name and sentences. Coreference passages are skipped."""
    for file in listed(paths):
        if file.suffix == ".jsonl":
            with file.open("rb") as opened:
                if b'"mentions"' in opened.readline():
                    continue
            yield file.stem, language.with_fitting_parses(list(formats.read(file)), lang)


def thinned(crowd: list[Sentence], judgements: int, seed: int) -> list[Sentence]:
    """Draw some judgements of each sentence. With one seed, a larger draw holds every smaller one."""
    rng = random.Random(seed)
    shuffled = (rng.sample(list(each.annotations.items()), len(each.annotations)) for each in crowd)
    return [
        replace(each, annotations=dict(some[:judgements])) for each, some in zip(crowd, shuffled, strict=True)
    ]


def f1(found: Iterable[Collection[Span]], crowd: Iterable[Sentence]) -> float:
    return scoring.score(zip(found, (each.gold or () for each in crowd), strict=True)).f1
