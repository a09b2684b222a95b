"""A paid worker's progress through a batch, and where any player has to go next."""

from datetime import datetime
from enum import StrEnum

from django.db.models import F

from corpora.crowd import trust
from corpora.models import Batch, Task, Trust


class Detour(StrEnum):
    """Why a player is sent to another page instead of being dealt an item."""

    TUTORIAL = "tutorial"
    STOPPED = "stopped"
    STUDY = "study"  # The study's page has a consent form, a notice or the completion code.


def detour(record: Trust, batch: Batch | None, now: datetime) -> Detour | None:
    if batch and record.state == Trust.State.STOPPED:
        end(batch, now, stopped=True)
    if batch and batch.size and batch.done >= batch.size:
        end(batch, now)  # Its last answer came while it had lost its reservation.
    if batch and batch.state != Batch.State.WORKING:
        return Detour.STUDY
    if record.state == Trust.State.TRUSTED:
        return None
    return Detour.STOPPED if record.state == Trust.State.STOPPED else Detour.TUTORIAL


def add_answer(batch: Batch, now: datetime, *, is_check: bool) -> bool:
    """Add an answer, and say whether it was part of the qualification. The caller holds a transaction."""
    batch.refresh_from_db(from_queryset=Batch.objects.select_for_update())
    qualifies = batch.is_qualifying and is_check
    if batch.state not in Batch.ENDED:
        batch.qualified, batch.done = batch.qualified + qualifies, batch.done + (not qualifies)
        batch.active_at = now
        batch.save(update_fields=["qualified", "done", "active_at"])
    return qualifies


def cut_qualification_short(task: Task, batch: Batch, now: datetime) -> bool:
    """When the checks run out, judge the worker on those answered. Returns whether they go on.

    The caller holds a transaction.
    """
    Batch.objects.filter(pk=batch.pk).update(qualifying=F("qualified"))
    batch.refresh_from_db()
    if batch.qualified and trust.is_low(task, trust.record_of(task, batch.player)):
        trust.fail(task, batch.player, is_final=True)
        end(batch, now, stopped=True)
    return batch.state == Batch.State.WORKING


def use_skip(batch: Batch) -> bool:
    """Use up a skip, if one is allowed. Without a limit, a worker could skip all the hard cases."""
    allowed = Batch.objects.filter(pk=batch.pk, skips_left__gt=0, qualified__gte=F("qualifying"))
    used = allowed.update(skips_left=F("skips_left") - 1)
    batch.refresh_from_db()
    return bool(used)


def end(batch: Batch, now: datetime, *, stopped: bool = False) -> None:
    """End a batch, which is then paid. Only a working batch can end, as only its pay is reserved."""
    state = Batch.State.SCREENED_OUT if stopped and not batch.done else Batch.State.FINISHED
    Batch.objects.filter(pk=batch.pk, state=Batch.State.WORKING).update(state=state, ended_at=now)
    batch.refresh_from_db()
