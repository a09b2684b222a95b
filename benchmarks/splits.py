"""Read the gold on which detectors are trained and tested."""

import random
from pathlib import Path
from typing import NamedTuple

from spans import InputError, Sentence, formats


class Split(NamedTuple):
    train: list[Sentence]
    dev: list[Sentence]
    test: list[Sentence]


def read(folder: Path) -> Split:
    """Without a dev.jsonl, the last tenth of train.jsonl serves."""
    train, test = (list(formats.read(folder / f"{part}.jsonl")) for part in ("train", "test"))
    if (folder / "dev.jsonl").exists():
        return Split(train, list(formats.read(folder / "dev.jsonl")), test)
    return Split(train[: -(len(train) // 10)], train[-(len(train) // 10) :], test)


def draws(data: Path, size: int, count: int, *, on_dev: bool = False) -> list[Split]:
    """Random draws of `size` training sentences, each with the sentences to score it on, and no dev.

    `data` is a folder for `read`, or one file, whose thirds take turns at being scored on.
    """
    if data.is_dir():
        train, dev, test = read(data)
        pairs = [(train, dev if on_dev else test)] * count
    else:
        every = list(formats.read(data))
        thirds = [(len(every) * (n % 3) // 3, len(every) * (n % 3 + 1) // 3) for n in range(count)]
        pairs = [(every[:start] + every[end:], every[start:end]) for start, end in thirds]
    if any(len(train) < size for train, _ in pairs):
        raise InputError(f"{data} has too few sentences to train on {size:,}")
    return [Split(random.Random(n).sample(train, size), [], test) for n, (train, test) in enumerate(pairs)]
