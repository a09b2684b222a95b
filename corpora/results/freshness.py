"""Whether a task's silver is up to date, and bringing it up to date before it is exported."""

from django.db.models import Q, QuerySet

from corpora import jobs, kinds
from corpora.models import Job, Run, Task
from corpora.results import changes, runs, silver
from spans import Notices


def refresh_in_job(task: Task, progress: jobs.Progress) -> None:
    """Make the silver fresh. While other jobs are still changing the votes, postpone the calling job."""
    if pending := _jobs_that_change_votes(task).filter(state__in=Job.ACTIVE).first():
        raise jobs.Postponed(f"Waiting for another job: {jobs.types[pending.kind].title.lower()}")
    task.refresh_from_db()
    if not _is_as_from_scratch(task):
        runs.aggregate(task, progress)


def refresh_here(task: Task, progress: jobs.Progress = jobs.no_progress) -> None:
    """Finish the jobs that change the votes, and aggregate from scratch. This needs no worker."""
    jobs.complete(_jobs_that_change_votes(task).filter(state__in=Job.ACTIVE), progress)
    runs.aggregate(task, progress)


def warn_if_stale(task: Task, notices: Notices, *, was_refreshed: bool) -> None:
    """Say why the published silver may lack votes. After a refresh, only a failed job can cause that."""
    related = _jobs_that_change_votes(task)
    is_stale = changes.stale().filter(pk=task.pk).exists()
    if not was_refreshed and (is_stale or related.filter(state__in=Job.ACTIVE).exists()):
        notices.add(
            "the silver is out of date, as the task has changed since it was aggregated; export with refresh"
        )
    if failed := related.filter(task=task, state=Job.State.FAILED).first():
        title = jobs.types[failed.kind].title.lower()
        notices.add(f"the silver may be incomplete, as a job failed ({title}); see the dashboard")


def _is_as_from_scratch(task: Task) -> bool:
    """Whether a new run would only repeat the published one. Only a model of this release shows that."""
    parameters = Run.objects.filter(published_by=task).values_list("parameters", flat=True).first()
    return (
        parameters == kinds.of(task).run_parameters(task)
        and not changes.outdated().filter(pk=task.pk).exists()
        and silver.model_of(task, task.published_run_id) is not None
    )


def _jobs_that_change_votes(task: Task) -> QuerySet[Job]:
    """An upload has no task until it is stored, so it is found by its slug."""
    names = [name for name, job_type in jobs.types.items() if job_type.changes_votes]
    return Job.objects.filter(Q(task=task) | Q(task=None, arguments__options__slug=task.slug), kind__in=names)
