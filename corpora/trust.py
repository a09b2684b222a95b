"""Trust: a player's accuracy on the checks, and what follows when it falls below the task's bar."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import F

from corpora import assignments, priorities, sql, totals
from corpora.models import Assignment, Item, Judgement, Player, Task, Trust

# Nobody is judged on less, or one hard sentence would stop honest players.
FEWEST_CHECKS, FEWEST_POSSIBLE = 5, 10

_TRUST = sql.Columns(Trust, "t")


class Mark(NamedTuple):
    """One answer against gold. For spans these are the two halves of F1, so that they can be summed.

    A kind of task may have a test beside the overall score, and say here that the player `fails` it.
    """

    right: int
    possible: int
    fails: bool = False


def record_of(task: Task, player: Player) -> Trust:
    found = _TRUST.first("FROM corpora_trust t WHERE task_id = %s AND player_id = %s", task.pk, player.pk)
    return found or Trust(task_id=task.pk, player_id=player.pk)


def is_known(record: Trust) -> bool:
    return record.checks >= FEWEST_CHECKS and record.possible >= FEWEST_POSSIBLE


def is_low(task: Task, record: Trust) -> bool:
    return record.score is not None and record.score < task.trust_bar


def count_in(
    task: Task, player: Player, mark: Mark, *, is_exam: bool = False, decides: bool = False
) -> Trust:
    """Add a check. An exam is judged as a whole, at the answer that `decides` it.

    The caller holds a transaction, and has locked no item yet.
    """
    record = _locked(task, player)
    if record.state != Trust.State.TRUSTED:
        return record
    record.checks += 1
    record.right += mark.right
    record.possible += mark.possible
    is_due = decides if is_exam else is_known(record)
    if (is_due and is_low(task, record)) or (mark.fails and not is_exam):
        _lapse(task, player, record, is_final=is_exam)
    record.save()
    return record


def fail(task: Task, player: Player, *, is_final: bool = False) -> None:
    """For a test that leaves no judgement, such as training. The caller holds a transaction."""
    if (record := _locked(task, player)).state == Trust.State.TRUSTED:
        _lapse(task, player, record, is_final=is_final)
        record.save()


def retrained(task: Task, player: Player) -> None:
    """A fresh start. What they did before stays left out."""
    retraining = Trust.objects.filter(task=task, player=player, state=Trust.State.RETRAINING)
    retraining.update(state=Trust.State.TRUSTED, checks=0, right=0, possible=0)


def stop(task: Task, player: Player) -> None:
    """An owner's word."""
    with transaction.atomic():
        Trust.objects.filter(pk=_locked(task, player).pk).update(state=Trust.State.STOPPED)
        _leave_out(task, player)


def restore(task: Task, player: Player) -> None:
    """An owner's word. All their judgements count again, even on items that others have filled since."""
    with transaction.atomic():
        afresh = {"state": Trust.State.TRUSTED, "checks": 0, "right": 0, "possible": 0}
        Trust.objects.filter(pk=_locked(task, player).pk).update(**afresh)
        _recount(task, player, left_out=False)


def _locked(task: Task, player: Player) -> Trust:
    return Trust.objects.select_for_update().get_or_create(task=task, player=player)[0]


def _lapse(task: Task, player: Player, record: Trust, *, is_final: bool) -> None:
    may_retry = task.second_chance and not record.lapses and not is_final
    record.state = Trust.State.RETRAINING if may_retry else Trust.State.STOPPED
    record.lapses += 1
    _leave_out(task, player)


def _leave_out(task: Task, player: Player) -> None:
    # Leases first: an answer that is on its way in then either lands before this, or finds its lease gone.
    leased = Assignment.objects.filter(player=player, item__task=task).values_list("item", flat=True)
    _recount(task, player, left_out=True, freed=[pk for pk in leased if assignments.take_back(pk, player.pk)])


def _recount(task: Task, player: Player, *, left_out: bool, freed: Collection[int] = ()) -> None:
    theirs, step = Judgement.objects.filter(player=player, item__task=task), -1 if left_out else 1
    reopened = {"confident": False, "priority": priorities.after_losing_a_vote()} if left_out else {}
    touched = Item.objects.filter(pk__in=theirs.values("item"))
    if freed:
        touched |= Item.objects.filter(pk__in=freed)
    with totals.changing(task, touched, votes=True):
        Item.objects.filter(pk__in=freed).update(claims=F("claims") - 1, priority=priorities.after_release())
        changing = theirs.filter(left_out=not left_out)
        items = Item.objects.filter(pk__in=changing.values("item"))
        items.update(counted=F("counted") + step, claims=F("claims") + step, **reopened)
        changing.update(left_out=left_out)
