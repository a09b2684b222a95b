"""A group of jobs as one progress bar."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from corpora.models import Job


@dataclass(frozen=True)
class GroupProgress:
    """Reads like a `Job` in a template."""

    state: str
    done: int
    total: int
    error: str
    result: dict[str, Any]

    @property
    def is_active(self) -> bool:
        return self.state in (Job.State.QUEUED, Job.State.RUNNING)


def progress_of(group: QuerySet[Job]) -> GroupProgress | None:
    jobs = list(group.all())  # A copy, as a queryset remembers its first answer.
    if not jobs:
        return None
    states = {job.state for job in jobs}
    if len(states) == 1:
        state = jobs[0].state
    else:
        state = Job.State.RUNNING if any(job.is_active for job in jobs) else Job.State.FAILED
    notices = dict.fromkeys(notice for job in jobs for notice in job.result.get("notices", ()))
    return GroupProgress(
        state=state,
        done=sum(job.done for job in jobs),
        total=sum(job.total for job in jobs),
        error=next((job.error for job in jobs if job.error), ""),
        result={"notices": list(notices), "summary": jobs[-1].result.get("summary")},
    )
