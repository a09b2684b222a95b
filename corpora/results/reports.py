"""Reports: statistics that a job computes when a page finds them out of date. Each kind has its own."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import F
from django.utils import timezone

from corpora import jobs, kinds
from corpora.db.bulk import short_transaction
from corpora.events import Event, JudgementStored
from corpora.models import Annotator, Job, Report, Task
from corpora.results import runs
from spans.batches import batched


def react(event: Event) -> None:
    """Any change makes the task's reports out of date. A new judgement does so through the task's count."""
    if not isinstance(event, JudgementStored):
        mark_out_of_date(event.task)


def mark_out_of_date(task: Task) -> None:
    """This locks the task's row, so call it last in a transaction."""
    Task.objects.filter(pk=task.pk).update(report_revision=F("report_revision") + 1)


def latest(task: Task, name: str, now: datetime) -> tuple[Report | None, Job | None]:
    """The stored report, and any job that is computing a newer one or has failed to. Queues one if needed."""
    report, earlier = task.reports.filter(kind=name).first(), COMPUTE.of(task).filter(arguments__report=name)
    job = earlier.exclude(state=Job.State.DONE).last()
    is_resting = report is not None and report.rests_until > now
    if job is None and not is_resting and is_out_of_date(task, report, now):
        earlier.filter(state=Job.State.DONE).delete()
        job = COMPUTE.enqueue(task, report=name)
    return report, job


def is_out_of_date(task: Task, report: Report | None, now: datetime) -> bool:
    return report is None or report.basis != _basis(task, now)


def compute(task: Task, name: str, progress: jobs.Progress = jobs.no_progress) -> Report:
    started = timezone.now()
    task.refresh_from_db()
    data = kinds.of(task).compute_report(task, name, runs.pin_published(task, started), progress)
    now = timezone.now()
    values = {"basis": _basis(task, started), "data": data, "created_at": started}
    values["rests_until"] = now + runs.REST_FACTOR * (now - started)
    return Report.objects.update_or_create(task=task, kind=name, defaults=values)[0]


def save_annotators(task: Task, records: Sequence[Annotator]) -> None:
    """Replace the task's table of annotators."""
    for chunk in batched(records):
        with short_transaction():
            Annotator.objects.bulk_create(
                chunk,
                update_conflicts=True,
                unique_fields=["task", "player"],
                update_fields=["judgements", "exact", "rates", "mistakes"],
            )
    for gone in batched({*task.annotators.values_list("player", flat=True)} - {r.player_id for r in records}):
        task.annotators.filter(player__in=gone).delete()


def _basis(task: Task, now: datetime) -> str:
    """Changes whenever a report's figures could. Some of them count days."""
    return f"{task.report_revision} {task.judgements_stored} {now.date()}"


def _compute_in_job(job: Job, progress: jobs.Progress) -> None:
    compute(job.its_task, job.arguments["report"], progress)


COMPUTE = jobs.JobType("statistics", "Computing the figures", _compute_in_job, queue="files", read_only=True)
