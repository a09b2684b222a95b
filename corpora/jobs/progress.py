"""The progress of a job, and of a group of jobs as one bar."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from django.db.models import QuerySet

from corpora.models import Job

Progress: TypeAlias = Callable[[int, int], None]  # Called with the steps done, and the total.


def no_progress(done: int, total: int) -> None:
    """For callers that show no progress."""


@dataclass(frozen=True)
class GroupProgress:
    """It has the fields of a `Job` that templates use."""

    kind: str
    state: str
    done: int
    total: int
    error: str
    result: dict[str, Any]

    @property
    def is_active(self) -> bool:
        return self.state in Job.ACTIVE


def progress_of(group: QuerySet[Job]) -> GroupProgress | None:
    jobs = list(group.all())  # A copy, as a queryset caches its rows.
    if not jobs:
        return None
    states = {job.state for job in jobs}
    if len(states) == 1:
        state = jobs[0].state
    else:
        state = Job.State.RUNNING if any(job.is_active for job in jobs) else Job.State.FAILED
    notices = dict.fromkeys(notice for job in jobs for notice in job.result.get("notices", ()))
    return GroupProgress(
        kind=jobs[0].kind,
        state=state,
        done=sum(job.done for job in jobs),
        total=sum(job.total for job in jobs),
        error=next((job.error for job in jobs if job.error), ""),
        result={"notices": list(notices), "summary": jobs[-1].result.get("summary")},
    )
