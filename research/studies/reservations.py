"""Reserve a batch's cost in its study's budget. That happens at consent, under a lock on the study's row."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum

from django.db import transaction
from django.db.models import F, QuerySet, Sum

from corpora.crowd import trust
from corpora.crowd.assignments import LEASE
from corpora.crowd.choosing import Unseen
from corpora.crowd.players import new_pseudonym
from corpora.models import Batch, Player, Task, Trust
from research.models import Study, Submission, Worker
from research.studies.platforms import Arrival
from spans import InputError

HOLDING = (Batch.State.WORKING, *Batch.ENDED)


class Obstacle(StrEnum):
    CLOSED = "closed"
    FULL = "full"
    ENOUGH = "enough"  # This person has had their share, or was stopped.


def find(study: Study, arrival: Arrival) -> Submission | None:
    found = study.submissions.filter(platform_id=arrival.submission).select_related("worker", "batch").first()
    if found and found.worker.platform_id != arrival.person:
        raise InputError("that submission is someone else's")
    return found


def is_known(study: Study, arrival: Arrival) -> bool:
    return study.task.workers.filter(platform=study.platform, platform_id=arrival.person).exists()


def offer(study: Study, arrival: Arrival) -> Submission:
    """Create the worker's batch, without reserving anything. Safe to call twice at once."""
    with transaction.atomic():
        # Lock the task's row, as one person may arrive at two of its studies at once.
        Task.objects.select_for_update(no_key=True).get(pk=study.task_id)
        if found := find(study, arrival):
            return found
        person = {"task": study.task, "platform": study.platform, "platform_id": arrival.person}
        worker = Worker.objects.filter(**person).first() or Worker.objects.create(
            **person, player=Player.objects.create(pseudonym=new_pseudonym())
        )
        return study.submissions.create(
            worker=worker,
            batch=Batch.objects.create(task=study.task, player=worker.player),
            platform_id=arrival.submission,
            hit_id=arrival.hit_id,
            submit_to=arrival.submit_to,
        )


def set_terms(submission: Submission) -> None:
    """Set the batch's size and pay, unsaved. A first batch is shorter, as the tutorial comes with it."""
    study, batch = submission.study, submission.batch
    ended = Batch.objects.filter(player=batch.player_id, state__in=Batch.ENDED)
    is_first = not ended.exists()
    if not batch.started_at:
        has_qualified = ended.filter(qualifying__gt=0, qualified=F("qualifying")).exists()
        checks = Unseen(study.task, [batch.player]).checks(study.qualifying)
        batch.qualifying = 0 if has_qualified else len(checks)
        batch.size = study.first_size if is_first else study.later_size
        submission.pay, submission.bonus = study.pay, study.bonus
        submission.screened_out_code = study.screened_out_code
    if not is_first:
        submission.bonus = Decimal(0)
    submission.cost = study.with_fee(submission.pay + submission.bonus)


def obstacle(submission: Submission, now: datetime) -> Obstacle | None:
    """Why the batch cannot start. Long-idle batches do not count, as `start` ends their reservations."""
    study, task, player = submission.study, submission.study.task, submission.batch.player
    ended = study.submissions.filter(batch__state__in=Batch.ENDED)
    if ended.filter(worker=submission.worker_id).count() >= study.batches_each:
        return Obstacle.ENOUGH
    active = task.batches.filter(state=Batch.State.WORKING, active_at__gt=now - LEASE).exclude(player=player)
    if cost_of(ended | study.submissions.filter(batch__in=active)) + submission.cost > study.budget:
        return Obstacle.FULL
    if submission.batch.done:
        return None  # Work that has been done is paid for, even if no more can be given.
    if not study.is_open or task.state != Task.State.OPEN:
        return Obstacle.CLOSED
    if trust.record_of(task, player).state == Trust.State.STOPPED:
        return Obstacle.ENOUGH
    # Otherwise a rush of workers would each be paid for a tutorial, with no sentence left for them.
    if active.aggregate(left=Sum(F("size") - F("done"), default=0))["left"] >= task.judgements_remaining:
        return Obstacle.FULL
    return None if Unseen(task, [player]).needing_votes() else Obstacle.ENOUGH


def start(token: str, now: datetime) -> Obstacle | None:
    """Reserve the batch's cost: at consent, or when a worker returns to a batch that lost its reservation."""
    with transaction.atomic():
        study = Study.objects.select_for_update(no_key=True, of=["self"]).get(submissions__batch__token=token)
        submission = study.submissions.select_related("batch__player").get(batch__token=token)
        batch = submission.batch
        if batch.state in HOLDING:
            return None
        # One at a time for each person. These updates wait for any answer that is ending its batch.
        working = Batch.objects.filter(state=Batch.State.WORKING)
        working.filter(player=batch.player).update(state=Batch.State.ABANDONED)
        set_terms(submission)
        found = obstacle(submission, now)
        idle = working.filter(submission__study=study, active_at__lte=now - LEASE).order_by(
            "done", "active_at"
        )
        while not found and not _fits(study, submission):
            if (longest_idle := idle.first()) is None:
                found = Obstacle.FULL
            else:
                working.filter(pk=longest_idle.pk).update(state=Batch.State.ABANDONED)
        if found:
            transaction.set_rollback(True)  # Nobody loses a reservation to a batch that does not begin.
            return found
        batch.state, batch.started_at, batch.active_at = Batch.State.WORKING, batch.started_at or now, now
        batch.save(update_fields=["state", "started_at", "active_at", "qualifying", "size"])
        submission.save()
        return None


def set_open(study: Study, is_open: bool) -> None:
    """A closed study starts no new batch."""
    Study.objects.filter(pk=study.pk).update(is_open=is_open)


def cost_of(submissions: QuerySet[Submission]) -> Decimal:
    total: Decimal = submissions.aggregate(total=Sum("cost", default=Decimal(0)))["total"]
    return round(total, 2)  # SQLite sums in floating point.


def committed(study: Study) -> Decimal:
    return cost_of(study.submissions.filter(batch__state__in=HOLDING))


def _fits(study: Study, submission: Submission) -> bool:
    return committed(study) + submission.cost <= study.budget
