"""How a shell-noun task plugs into importing, runs, reports and exports. See `corpora.kinds.Kind`."""

from collections.abc import Container, Iterator
from typing import Any

from corpora.exports import Choices
from corpora.kinds import Progress
from corpora.models import Job, Task
from shellnouns import exporting, retraining, searching
from shellnouns.demo import ensure_demo
from shellnouns.gold import check_line
from shellnouns.questions import move_on as after_run
from shellnouns.report import figures
from shellnouns.results import aggregate
from spans.formats.archive import zipped

__all__ = ["after_run", "aggregate", "check_line", "ensure_demo", "figures"]

FORMATS = ("jsonl", "csv", "brat")
DATASHEET = "shellnouns/datasheet.md"
# The bar is above a half, which is the most that always naming the previous sentence can get.
# Items are made only from imports that have finished, so every one is live.
DEFAULTS = {"judgements_wanted": 8, "trust_bar": 0.6, "glints": False, "last_live_item": 2**62}


def perform(task: Task, job: Job, progress: Progress) -> dict[str, Any]:
    return (searching.search if job.kind == Job.Kind.FIND else retraining.retrain)(task, job, progress)


def write(
    task: Task, run_id: int | None, choices: Choices, only: Container[int] | None = None
) -> Iterator[bytes]:
    articles = exporting.articles(task, run_id, choices.threshold, only)
    if choices.format == "brat":
        return zipped(exporting.as_brat(articles))
    return map(str.encode, (exporting.as_csv if choices.format == "csv" else exporting.as_jsonl)(articles))


def write_files(task: Task, run_id: int | None, choices: Choices) -> Iterator[tuple[str, str]]:
    return exporting.as_brat(exporting.articles(task, run_id, choices.threshold, None))
