"""A paid worker's progress through a batch, and where any player has to go next."""

from datetime import datetime
from enum import StrEnum

from django.db.models import F, QuerySet

from corpora.crowd import trust
from corpora.models import Batch, Judgement, Task, Trust
from corpora.models.batches import STATES, State


class Detour(StrEnum):
    """Why a player is sent to another page instead of being dealt an item."""

    TUTORIAL = "tutorial"
    STOPPED = "stopped"
    STUDY = "study"  # The study's page has a consent form, a notice or the completion code.


def change_state(batches: QuerySet[Batch], state: State, now: datetime) -> int:
    """Change those of the batches that the table of states allows, and return their number.

    If that gives them money or takes it away, the caller goes on to `trust.follow_pay`.
    """
    times = {"ended_at": now} if state in Batch.ENDED else {}
    return batches.filter(state__in=STATES[state].comes_from).update(state=state, **times)


def end(batch: Batch, now: datetime) -> None:
    """End a working batch, which is then paid. Its worker's trust and progress say why it ended."""
    batch.refresh_from_db()
    record = Trust.objects.filter(task=batch.task_id, player=batch.player_id).first()
    if record is None or record.state != Trust.State.STOPPED:
        state = State.FINISHED if batch.done >= batch.size else State.CUT_SHORT
    elif record.is_excluded:
        state = State.EXCLUDED
    else:
        state = State.STOPPED if batch.done else State.SCREENED_OUT
    change_state(Batch.objects.filter(pk=batch.pk), state, now)
    batch.refresh_from_db()


def note_activity(batch: Batch, now: datetime) -> bool:
    """Record that the worker is here, and return whether they still have their place.

    In a transaction this locks the batch, so that the place is theirs until it ends.
    """
    return bool(Batch.objects.filter(pk=batch.pk, state=State.WORKING).update(active_at=now))


def detour(record: Trust, batch: Batch | None, now: datetime) -> Detour | None:
    is_stopped = record.state == Trust.State.STOPPED
    if batch and batch.state == State.WORKING and (is_stopped or batch.done >= batch.size):
        end(batch, now)
    if batch and batch.state != State.WORKING:
        return Detour.STUDY
    if record.state == Trust.State.TRUSTED:
        return None
    return Detour.STOPPED if is_stopped else Detour.TUTORIAL


def add_answer(batch: Batch, *, is_check: bool) -> bool:
    """Add an answer to a locked batch, and say whether it was part of the qualification."""
    batch.refresh_from_db()
    qualifies = batch.is_qualifying and is_check
    batch.qualified, batch.done = batch.qualified + qualifies, batch.done + (not qualifies)
    batch.save(update_fields=["qualified", "done"])
    return qualifies


def add_judgement(batch: Batch, judgement: Judgement) -> None:
    batch.judgement_ids.append(judgement.pk)
    batch.save(update_fields=["judgement_ids"])


def cut_qualification_short(task: Task, batch: Batch, now: datetime) -> bool:
    """When the checks run out, judge the worker on those answered. Returns whether they go on.

    The caller holds a transaction.
    """
    Batch.objects.filter(pk=batch.pk).update(qualifying=F("qualified"))
    batch.refresh_from_db()
    if batch.qualified and trust.is_low(task, trust.record_of(task, batch.player)):
        trust.fail(task, batch.player, is_final=True)
        end(batch, now)
    return batch.state == State.WORKING


def use_skip(batch: Batch) -> bool:
    """Use up a skip, if one is allowed. Without a limit, a worker could skip all the hard cases."""
    allowed = Batch.objects.filter(pk=batch.pk, skips_left__gt=0, qualified__gte=F("qualifying"))
    used = allowed.update(skips_left=F("skips_left") - 1)
    batch.refresh_from_db()
    return bool(used)
