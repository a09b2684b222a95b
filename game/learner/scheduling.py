"""Decide which of a learner's jobs is due. A site does one job of each type at a time."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from corpora import jobs
from corpora.db.locks import exclusive
from corpora.models import Job, Task
from corpora.voters.encoders import encoder_of
from game.learner import budget, material, predicting, state
from game.learner.encoder import LOAD
from game.learner.lessons import LESSON
from game.learner.predicting import PREDICT
from game.models import Learner

_LOCK = "learners"
JOB_TYPES = (LOAD, LESSON, PREDICT)
RETRY_AFTER = timedelta(minutes=10)
# A lesson is due when the judgements and answers have grown by a fifth, within these limits.
_GROWTH, _LEAST_NEW, _MOST_NEW = 0.2, 10, 2000
_ANY_NEW_AFTER = timedelta(hours=1)


def queue_due(now: datetime) -> None:
    """The tasks take turns: the one whose last lesson is the oldest comes first."""
    with exclusive(_LOCK, wait=False) as has_turn:
        tasks = state.learning_tasks().select_related("corpus").defer("guidelines", "label_guide")
        for task in tasks.order_by("learner__tried_at", "pk") if has_turn else ():
            for job_type, arguments in _due(task, now):
                is_busy = Job.objects.filter(kind=job_type.name, state__in=Job.ACTIVE).exists()
                if not is_busy and _is_within_share(job_type, arguments, now):
                    _queue(task, job_type, arguments)


def jobs_of(task: Task) -> QuerySet[Job]:
    return task.jobs.filter(kind__in=[each.name for each in JOB_TYPES])


@transaction.atomic
def try_again(task: Task) -> None:
    """Do not wait for `RETRY_AFTER`."""
    has_failed = jobs_of(task).filter(state=Job.State.FAILED).delete()[0]
    Learner.objects.filter(task=task).update(problem="", **({"must_relearn": True} if has_failed else {}))


def catch_up(task: Task, progress: jobs.Progress = jobs.no_progress) -> None:
    """Learn all that is new, in this process and without rests. A failure stays in its job."""
    try_again(task)

    def do_if_due(wanted: jobs.JobType, **arguments: Any) -> bool:
        jobs.complete(jobs_of(task).filter(state__in=Job.ACTIVE), progress)
        with exclusive(_LOCK):
            current = state.learning_tasks().select_related("corpus").filter(pk=task.pk).first()
            if not current or (wanted, arguments) not in _due(current, timezone.now(), timedelta(0)):
                return False
            job = _queue(task, wanted, arguments)
        jobs.complete(Job.objects.filter(pk=job.pk), progress)
        return True

    do_if_due(LOAD)
    do_if_due(LESSON)
    while do_if_due(PREDICT, backlog=True):
        pass
    do_if_due(PREDICT)
    task.refresh_from_db()


def _due(
    task: Task, now: datetime, any_new_after: timedelta = _ANY_NEW_AFTER
) -> Iterator[tuple[jobs.JobType, dict[str, Any]]]:
    learner, _ = Learner.objects.get_or_create(task=task)
    failed = jobs_of(task).filter(state=Job.State.FAILED)
    if failed.filter(heartbeat_at__gt=now - RETRY_AFTER).exists():
        return
    if learner.loaded_encoder != encoder_of(task):
        if not learner.problem or learner.tried_at <= now - RETRY_AFTER:
            yield LOAD, {}
        return
    row = state.detector_of(task)
    new = abs(task.judgements_stored - learner.judgements_learned) + learner.new_answers
    if row:
        enough = min(max(_GROWTH * learner.judgements_learned, _LEAST_NEW), _MOST_NEW)
    else:
        enough = max(material.FEWEST_SENTENCES - learner.sentences, 1)
    is_overdue = new and learner.tried_at <= now - any_new_after
    if learner.must_relearn or new >= enough or is_overdue or failed.filter(kind=LESSON.name).exists():
        yield LESSON, {}
    if row and learner.has_backlog:
        yield PREDICT, {"backlog": True}
    if row and predicting.upcoming(task, row.name):
        yield PREDICT, {}


def _is_within_share(job_type: jobs.JobType, arguments: dict[str, Any], now: datetime) -> bool:
    """Judged sentences can wait for a full rest. That leaves the credit to those about to be dealt."""
    owed = budget.rest_owed(budget.PREDICTIONS if job_type is PREDICT else budget.LESSONS, now)
    return job_type is LOAD or owed <= (timedelta(0) if arguments.get("backlog") else budget.MOST_REST_OWED)


@transaction.atomic
def _queue(task: Task, job_type: jobs.JobType, arguments: dict[str, Any]) -> Job:
    job_type.of(task).exclude(state__in=Job.ACTIVE).delete()
    return job_type.enqueue(task, **arguments)
