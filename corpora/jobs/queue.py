"""The types of job, and putting jobs in the queue."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, TypeAlias

from celery import current_app
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from corpora.jobs.progress import Progress
from corpora.models import Job, Task

# Does a job, and returns any result to store with it.
Work: TypeAlias = Callable[[Job, Progress], dict[str, Any] | None]

STALLED_AFTER = timedelta(seconds=20)
MAX_ATTEMPTS = 3
_MOST_WORKERS_WOKEN = 32


@dataclass(frozen=True)
class JobType:
    name: str
    title: str  # What the console calls it.
    work: Work
    # Slow work goes to "files", "detection" or "training", so that it never delays aggregation.
    queue: str = "celery"
    # Fresh results wait for a job that changes the task's votes or items.
    changes_votes: bool = False
    # A job that changes nothing but derived data may be retried on an archived task.
    read_only: bool = False
    # Threads share one core, so a process does one such job at a time, and keeps its other threads free.
    one_per_process: bool = False
    # Deletes what a failed job has left behind, when that job is dismissed.
    clean_up: Callable[[Job], None] | None = None

    def enqueue(self, task: Task | None, *, user_id: int | None = None, **arguments: Any) -> Job:
        job = Job.objects.create(kind=self.name, task=task, user_id=user_id, arguments=arguments)
        wake_workers(self.name)
        return job

    def of(self, task: Task) -> QuerySet[Job]:
        return task.jobs.filter(kind=self.name)

    def replace_others(self, job: Job) -> None:
        """Delete the task's other jobs of this type. Call it when `job` starts, if it will do their work."""
        self.of(job.its_task).exclude(state=Job.State.RUNNING).exclude(pk=job.pk).delete()


types: dict[str, JobType] = {}


def register(*new: JobType) -> None:
    types.update((each.name, each) for each in new)


def wake_workers(kind: str, count: int = 1) -> None:
    def send() -> None:
        queue = types[kind].queue if kind in types else "celery"  # Where a worker will refuse it.
        for _ in range(min(count, _MOST_WORKERS_WOKEN)):
            current_app.send_task("corpora.tasks.run_jobs", [kind], queue=queue, expires=60, retry=False)

    # If the broker is down the rows are still there, and `requeue_stalled` tries again.
    transaction.on_commit(send, robust=True)


def start_group(group: str) -> None:
    """Wake workers for a group of jobs that were stored without waking any."""
    for kind, count in Job.objects.filter(group=group).values_list("kind").annotate(Count("pk")):
        wake_workers(kind, count)


def retry(failed: QuerySet[Job]) -> None:
    """Queue failed jobs again. On an archived task, only those that change nothing are retried."""
    read_only = [name for name, job_type in types.items() if job_type.read_only]
    failed = failed.filter(
        ~Q(task__state=Task.State.ARCHIVED) | Q(kind__in=read_only), state=Job.State.FAILED
    )
    kinds = set(failed.values_list("kind", flat=True))
    failed.update(state=Job.State.QUEUED, error="", stalls=0, heartbeat_at=timezone.now())
    for kind in kinds:
        wake_workers(kind)


@transaction.atomic
def dismiss(failed: QuerySet[Job]) -> None:
    for job in failed.filter(state=Job.State.FAILED).select_for_update(of=["self"]).order_by("pk"):
        if job.kind in types and (clean_up := types[job.kind].clean_up):
            clean_up(job)
        job.delete()


def requeue_stalled(now: datetime) -> None:
    """Queue again the jobs of dead workers, and wake workers for all that is queued."""
    stalled = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - STALLED_AFTER)
    if stalled.exists():
        error = f"the worker stopped {MAX_ATTEMPTS} times in this job; check memory and the database"
        stalled.filter(stalls__gte=MAX_ATTEMPTS - 1).update(state=Job.State.FAILED, error=error)
        stalled.update(state=Job.State.QUEUED, stalls=F("stalls") + 1)
    for kind in set(Job.objects.filter(state=Job.State.QUEUED).values_list("kind", flat=True).distinct()):
        wake_workers(kind)
