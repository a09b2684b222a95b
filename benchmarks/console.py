"""Every console page on the demo, and again with a large task in the database: time and queries.

Both tasks have simulated judgements, gold, a published run and their reports, so that no page is empty.
"""

import statistics
import time
from typing import Annotated, Any

import typer

from benchmarks import reporting
from benchmarks.harness import simulated
from spans import InputError
from tileattack.cli.terminal import AsJson

REPEATS = 15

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
    with simulated.temporary_site():
        each = max(judgements // sentences, 2)
        small = _measure(_task("demo", len(simulated.demo_sentences()), each))
        large = _measure(_task("large", sentences, each))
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


def _task(slug: str, size: int, each: int) -> Any:
    from corpora.models import Report
    from corpora.results import runs
    from corpora.results.reports import compute

    task = simulated.import_task(slug, size, each, wanted=each)
    runs.aggregate(task)
    for name in (Report.DASHBOARD, "evaluation"):
        compute(task, name)
    return task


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
