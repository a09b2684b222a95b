"""What it costs to keep silver fresh: a run from scratch, and one new judgement afterwards.

Both go through the site's own code, on SQLite and in this process. A judgement's cost is the mean CPU time to
store it and do all the background work that follows, plus its share of the next refit.
"""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from benchmarks import reporting
from benchmarks.harness import simulated
from spans import InputError, Span
from tileattack.cli.terminal import AsJson

if TYPE_CHECKING:
    from corpora.models import Item, Task

NEW_JUDGEMENTS = 20


def main(
    sentences: Annotated[int, typer.Option(min=1500)] = 20_000,
    each: Annotated[int, typer.Option(min=1, help="Judgements for each sentence.")] = 2,
    as_json: AsJson = False,
) -> None:
    with simulated.temporary_site():
        import aggregation  # noqa: F401 - so that no measurement includes loading SciPy
        from corpora.models import Task
        from corpora.results import changes, runs

        task = simulated.import_task("large", sentences, each, wanted=each + 1)
        started = time.monotonic()
        _, full_cpu = reporting.cpu_seconds(lambda: runs.aggregate(task))
        full_seconds = time.monotonic() - started

        # End the rest that follows a run, so that it cannot hide a refit that a judgement would cause.
        Task.objects.update(aggregate_after=task.created_at)
        task.refresh_from_db()
        items = task.items.in_play().order_by("?")[:NEW_JUDGEMENTS]
        update_cpu = sum(_cost_of_a_judgement(task, item) for item in items) / NEW_JUDGEMENTS
        refit_share = full_cpu / min(sentences // changes.ITEMS_A_CHANGE, changes.MOST_CHANGES)
    record = {
        "sentences": sentences,
        "judgements": sentences * each,
        "full_cpu": full_cpu,
        "full_seconds": full_seconds,
        "one_cpu": update_cpu + refit_share,
        "update_cpu": update_cpu,
        "megabytes": reporting.peak_megabytes(),
    }
    reporting.show(
        ["Measure", "Value"],
        [
            ["Sentences", sentences],
            ["A run from scratch, CPU seconds", full_cpu],
            ["A run from scratch, seconds", full_seconds],
            ["One judgement, CPU seconds", record["one_cpu"]],
            ["Of which its share of the next refit", refit_share],
            ["Judgements for the cost of a run", round(full_cpu / record["one_cpu"])],
            ["Peak memory, MB", record["megabytes"]],
        ],
    )
    reporting.finish(record, as_json)


def _cost_of_a_judgement(task: "Task", item: "Item") -> float:
    from django.db import transaction
    from django.utils import timezone

    from corpora import jobs, tasks
    from corpora.crowd import judging
    from corpora.models import Job, Player, Silver
    from corpora.results import runs
    from game.tasks import settle

    player = Player.objects.create(pseudonym=f"newcomer-{item.pk}")

    def judge_and_let_workers_finish() -> None:
        with transaction.atomic():
            judging.submit(task, item, player, [Span(0, 1)], timezone.now())
        tasks.update_silver()
        settle()
        runs.queue_due(timezone.now())
        jobs.drain(Job.objects.all())

    _, cpu = reporting.cpu_seconds(judge_and_let_workers_finish)
    if not Silver.objects.filter(run__published_by=task, item=item, judged=item.judged + 1).exists():
        raise InputError("a new judgement did not reach its sentence's silver")
    return cpu


if __name__ == "__main__":
    reporting.run(main)
