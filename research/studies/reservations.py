"""Reserve a batch's cost in its study's budget. That happens at consent, under a lock on the study's row."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum

from django.db import transaction
from django.db.models import F, Q, QuerySet, Sum

from corpora.crowd import batches, trust
from corpora.crowd.assignments import LEASE
from corpora.crowd.choosing import Unseen
from corpora.crowd.players import new_pseudonym
from corpora.db import sql
from corpora.models import Batch, Player, Task, Trust
from research.models import Study, Submission, Worker
from research.studies.platforms import Arrival
from spans import InputError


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
        submission.screened_out_pay = study.screened_out_pay
    if not is_first:
        submission.bonus = Decimal(0)
    _set_costs(submission)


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
    if not study.takes_workers or task.state != Task.State.OPEN:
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
        if batch.state in Batch.FUNDED:
            return None
        # One at a time for each person. These updates wait for any answer that is ending its batch.
        displaced = _abandon(Batch.objects.filter(player=batch.player), now)
        set_terms(submission)
        found = obstacle(submission, now)
        while not found and not _fits(study, submission):
            if (longest_idle := idle(study, now).order_by("done", "active_at").first()) is None:
                found = Obstacle.FULL
            else:
                displaced += _abandon(idle(study, now).filter(pk=longest_idle.pk), now)
        if found:
            transaction.set_rollback(True)  # Nobody loses a reservation to a batch that does not begin.
            return found
        batches.change_state(Batch.objects.filter(pk=batch.pk), Batch.State.WORKING, now)
        batch.started_at, batch.active_at = batch.started_at or now, now
        batch.save(update_fields=["started_at", "active_at", "qualifying", "size"])
        submission.save()
        trust.follow_pay(study.task, [batch, *displaced])
        return None


def idle(study: Study, now: datetime) -> QuerySet[Batch]:
    working = Batch.objects.filter(state=Batch.State.WORKING, active_at__lte=now - LEASE)
    return working.filter(pk__in=study.submissions.values("batch"))


@transaction.atomic
def release_idle(study: Study, now: datetime) -> int:
    """Free the money that idle batches hold, and return their number."""
    sql.lock(Study, study.pk)
    trust.follow_pay(study.task, released := _abandon(idle(study, now), now))
    return len(released)


@transaction.atomic
def pay_unfinished(study: Study, submission_id: int, now: datetime) -> None:
    """Accept an idle or abandoned batch as it is: it is paid in full, and its answers are used."""
    study = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    chosen = Batch.objects.filter(pk__in=study.submissions.filter(pk=submission_id).values("batch"))
    left = chosen.filter(Q(state=Batch.State.ABANDONED) | Q(active_at__lte=now - LEASE))
    if not batches.change_state(left, Batch.State.PAID_UNFINISHED, now):
        raise InputError("That batch has ended, or its worker is back. Nothing was changed.")
    submission = study.submissions.select_related("batch").get(pk=submission_id)
    others = submission.worker.submissions.exclude(pk=submission_id).filter(batch__state__in=Batch.FUNDED)
    if others.filter(bonus__gt=0).exists():
        submission.bonus = Decimal(0)
        _set_costs(submission)
        submission.save()
    if (lacking := committed(study) - study.budget) > 0:
        raise InputError(f"That needs {lacking} {study.currency} more than the budget has. Raise it first.")
    trust.follow_pay(study.task, [submission.batch])


def set_open(study: Study, is_open: bool) -> None:
    """A closed study starts no new batch."""
    Study.objects.filter(pk=study.pk).update(is_open=is_open)


def cost_of(submissions: QuerySet[Submission]) -> Decimal:
    total: Decimal = submissions.aggregate(total=Sum(Submission.COST, default=Decimal(0)))["total"]
    return round(total, 2)  # SQLite sums in floating point.


def committed(study: Study) -> Decimal:
    return cost_of(study.submissions.filter(batch__state__in=Batch.FUNDED))


def _fits(study: Study, submission: Submission) -> bool:
    return committed(study) + submission.cost <= study.budget


def _set_costs(submission: Submission) -> None:
    submission.cost = submission.study.with_fee(submission.pay + submission.bonus)
    submission.screened_out_cost = submission.study.with_fee(submission.screened_out_pay + submission.bonus)


def _abandon(chosen: QuerySet[Batch], now: datetime) -> list[Batch]:
    """Returns the batches that lost their place. The caller goes on to `trust.follow_pay`."""
    found = list(chosen.filter(state=Batch.State.WORKING).select_for_update(no_key=True).order_by("pk"))
    batches.change_state(Batch.objects.filter(pk__in=[each.pk for each in found]), Batch.State.ABANDONED, now)
    return found
