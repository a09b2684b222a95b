"""Every console page on the demo, and again with a large task in the database: time and queries.

Both tasks have simulated judgements, gold, a published run and their reports, so that no page is empty.
"""

import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks import reporting
from spans import InputError, Sentence, Span, formats
from tileattack.cli import site
from tileattack.cli.terminal import AsJson

REPEATS = 15
ANNOTATORS_A_THOUSAND = 10

PAGES = {
    "tasks": "/console/",
    "dashboard": "{task}/",
    "evaluation": "{task}/evaluation/",
    "sentences": "{task}/sentences/",
    "search, a common word": "{task}/sentences/?q=the",
    "search, no match": "{task}/sentences/?q=zyzzyva",
    "filter, no match": "{task}/sentences/?show=flagged",
    "sentence": "{task}/sentences/{item}/",
    "annotators": "{task}/annotators/?order=exact",
    "adjudicate": "{task}/adjudicate/",
    "detectors": "{task}/detectors/",
    "publish": "{task}/publish/",
    "settings": "{task}/settings/",
    "API, a task": "/api/tasks/{slug}",
    "API, judgements": "/api/tasks/{slug}/judgements",
}


def main(
    sentences: Annotated[int, typer.Option(min=200)] = 100_000,
    judgements: Annotated[int, typer.Option(min=400)] = 1_000_000,
    as_json: AsJson = False,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ |= {"TILEATTACK_HOME": folder, "TILEATTACK_HOSTS": "testserver"}
        with site.database():
            from game import demo

            texts = [sentence for sentence in formats.read(demo.FILE) if sentence.role != "tutorial"]
            each = max(judgements // sentences, 2)
            small = _measure(_task("demo", texts, len(texts), each, Path(folder)))
            large = _measure(_task("large", texts, sentences, each, Path(folder)))
    pages = {
        name: {
            "ms": large[name][0],
            "demo_ms": ms,
            "ratio": large[name][0] / ms,
            "queries": large[name][1],
            "demo_queries": queries,
        }
        for name, (ms, queries) in small.items()
    }
    reporting.show(
        ["Page", "ms", "On the demo", "Ratio", "Queries", "On the demo"],
        [[name, *row.values()] for name, row in pages.items()],
    )
    reporting.finish({"pages": pages, "worst_ratio": max(row["ratio"] for row in pages.values())}, as_json)


def _task(slug: str, texts: list[Sentence], size: int, each: int, folder: Path) -> Any:
    from corpora.importing import TaskOptions, import_files
    from corpora.models import Report
    from corpora.results import runs
    from corpora.results.reports import compute

    with (folder / slug).open("wb") as file:
        file.writelines(formats.write(_judged(texts, size, each), "jsonl"))
    task = import_files(
        [formats.Source(folder / slug)], TaskOptions(slug, language="xx", judgements_wanted=each)
    ).task
    runs.aggregate(task)
    for name in (Report.DASHBOARD, "evaluation"):
        compute(task, name)
    return task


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


def _measure(task: Any) -> dict[str, tuple[float, int]]:
    """Each page's median CPU milliseconds, and its queries."""
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client()
    client.force_login(User.objects.get_or_create(username="owner", is_superuser=True, is_staff=True)[0])
    # The same sentence in both tasks.
    places = {
        "task": f"/console/tasks/{task.slug}",
        "slug": task.slug,
        "item": task.items.order_by("pk")[5].pk,
    }
    results = {}
    for name, pattern in PAGES.items():
        address, times = pattern.format(**places), []
        with CaptureQueriesContext(connection) as queries:
            if (status := client.get(address).status_code) != 200:
                raise InputError(f"{address} answered {status}")
        count = len(queries)
        for _ in range(REPEATS):
            started = time.process_time()
            client.get(address)
            times.append(1000 * (time.process_time() - started))
        results[name] = (statistics.median(times), count)
    return results


if __name__ == "__main__":
    reporting.run(main)
