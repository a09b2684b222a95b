"""A throwaway site in this process, and tasks of any size with simulated judgements."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.harness.sites import ROOT
from spans import Sentence, Span, formats
from tileattack.cli import site

if TYPE_CHECKING:
    from corpora.models import Task

ANNOTATORS_A_THOUSAND = 10


@contextmanager
def temporary_site() -> Iterator[None]:
    """Set Django up on an empty SQLite database, whatever the environment points at."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ |= {"TILEATTACK_HOME": folder, "TILEATTACK_HOSTS": "testserver"}
        with site.database():
            yield


def demo_sentences() -> list[Sentence]:
    """Each has a parse and two detectors' spans."""
    demo = formats.read(ROOT / "game/demo/demo.jsonl")
    return [sentence for sentence in demo if sentence.role != "tutorial"]


def write_task(path: Path, size: int, each: int) -> None:
    with path.open("wb") as file:
        file.writelines(formats.write(_judged(demo_sentences(), size, each), "jsonl"))


def import_task(slug: str, size: int, each: int, *, wanted: int) -> "Task":
    """A task of `size` sentences that have `each` judgements, of the `wanted`."""
    from corpora.importing import TaskOptions, import_files

    with tempfile.TemporaryDirectory() as folder:
        write_task(path := Path(folder, slug), size, each)
        options = TaskOptions(slug, language="xx", judgements_wanted=wanted)
        return import_files([formats.Source(path)], options).task


def _judged(texts: list[Sentence], size: int, each: int) -> Iterator[Sentence]:
    """The demo's sentences over and over. Its best detector's spans stand in for the truth."""
    chance = random.Random(0)
    pool = [f"simulated-{number}" for number in range(max(30, each, ANNOTATORS_A_THOUSAND * size // 1000))]

    def answer(truth: list[Span]) -> list[Span]:
        seen = (span for span in truth if chance.random() < 0.8)
        return sorted(
            {s._replace(start=s.start + 1) if s.width > 1 and chance.random() < 0.2 else s for s in seen}
        )

    for number, text in enumerate(islice(cycle(texts), size)):
        truth = [span for span, score in text.detectors["compact"].items() if score >= 0.5]
        yield replace(
            text,
            doc=f"{text.doc}-{number // len(texts)}",
            gold=truth if number < len(texts) else None,
            annotations={name: answer(truth) for name in chance.sample(pool, each)},
        )
