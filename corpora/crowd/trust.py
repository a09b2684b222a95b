"""Trust: a player's accuracy on a task's checks, and what happens when it falls below the task's bar.

A player who falls below it *lapses*: their judgements are left out, and they are retrained or stopped.
"""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import BigIntegerField, Max, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from corpora import jobs, kinds
from corpora.crowd import assignments
from corpora.db import sql
from corpora.db.bulk import id_list, pages, short_transaction
from corpora.events import AnswerChanged, Event, SettingsChanged, VotesChanged, announce
from corpora.items.loading import relabelled
from corpora.models import (
    Assignment,
    Batch,
    CheckAnswer,
    Item,
    Job,
    Judgement,
    Player,
    Task,
    Trust,
)
from corpora.models.items import KNOWN_ANSWER, Items
from corpora.models.people import FIRST_VERSION
from spans.span import spans_from_rows

# A score counts once it covers this many checks and points. With fewer, one hard sentence would stop
# an honest player.
FEWEST_CHECKS, FEWEST_POSSIBLE = 5, 10

_SETTINGS_READ = frozenset({"trust_bar", "labels", "former_labels"})
_TRUST = sql.Columns(Trust, "t")


def react(event: Event) -> None:
    """A corrected check, a new bar or new labels can change anyone's trust, so a worker scores all again."""
    match event:
        case AnswerChanged(task, involves_checks=True) if task.trusts.exists():
            RESCORE.enqueue(task)
        case SettingsChanged(task, names) if names & _SETTINGS_READ and task.trusts.exists():
            RESCORE.enqueue(task)


def record_of(task: Task, player: Player) -> Trust:
    found = _TRUST.first("FROM corpora_trust t WHERE task_id = %s AND player_id = %s", task.pk, player.pk)
    return found or Trust(task_id=task.pk, player_id=player.pk)


def locked_record(task: Task, player: Player) -> Trust:
    """The caller holds a transaction, and has locked no item yet."""
    # A correction holds items while it copies answers that point to this row, so the key must stay free.
    return Trust.objects.select_for_update(no_key=True).get_or_create(task=task, player=player)[0]


def is_known(record: Trust) -> bool:
    return record.checks >= FEWEST_CHECKS and record.possible >= FEWEST_POSSIBLE


def is_low(task: Task, record: Trust) -> bool:
    """An expert's never is, as it is the checks that may be wrong."""
    return not record.is_expert and record.score is not None and record.score < task.trust_bar


def answered_checks(record: Trust) -> list[kinds.AnsweredCheck]:
    """The player's answers since their last fresh start, to items that are still checks."""
    items = Item.objects.filter(status=Item.Status.CHECK, judgements__checkanswer__trust=record.pk or 0)
    first_version = Coalesce("judgements__original_id", "judgements__pk", output_field=BigIntegerField())
    columns = ("judgements__spans", KNOWN_ANSWER, "judgements__checkanswer__withdrawn", first_version)
    return [
        kinds.AnsweredCheck(pk, tokens, spans_from_rows(answer), spans_from_rows(known), withdrawn, first)
        for pk, tokens, answer, known, withdrawn, first in items.values_list(
            "pk", "sentence__tokens", *columns
        )
        if first > record.fresh_after
    ]


def add_check(task: Task, record: Trust, judgement: Judgement, withdrawn: int, exam: Batch | None) -> None:
    """Add an answer to a trusted player's locked record, and make them lapse if they now fail.

    `exam` is the batch whose qualification it is part of. That is judged once, at its last answer, for good.
    """
    CheckAnswer.objects.create(judgement_id=judgement.pk, trust=record, withdrawn=withdrawn)
    is_failing = _update_score(task, record)
    if exam and not exam.is_qualifying and is_low(task, record):
        _lapse(task, record, is_final=True)
    elif is_failing and not exam:
        _lapse(task, record, on_score=True)
    record.save()


@transaction.atomic
def fail(task: Task, player: Player, *, is_final: bool = False) -> None:
    """Make a player lapse for a test that leaves no judgement, such as training questions."""
    if (record := locked_record(task, player)).state == Trust.State.TRUSTED and not record.is_expert:
        _lapse(task, record, is_final=is_final)
        record.save()


@transaction.atomic
def retrained(task: Task, player: Player) -> None:
    """Give a player who was sent to retraining a fresh start. Their earlier work stays left out."""
    for record in task.trusts.select_for_update(no_key=True).filter(
        player=player, state=Trust.State.RETRAINING
    ):
        last = _judgements(task, [player.pk]).aggregate(last=Max("pk", default=0))["last"]
        _start_afresh(record, after=last)


@transaction.atomic
def exclude(task: Task, player: Player) -> None:
    """Stop a player and leave out their work at an owner's request, whatever their check results."""
    _leave_excluded_group(record := locked_record(task, player))
    record.save()
    exclude_all(task, [player.pk])


def exclude_all(task: Task, players: Collection[int]) -> None:
    """An expert stops being one. The caller has locked the players' records."""
    records = task.trusts.filter(player__in=id_list(players))
    records.update(state=Trust.State.STOPPED, lapsed_on_score=False, is_excluded=True, is_expert=False)
    _leave_out(task, players)


def readmit_all(task: Task, players: Collection[int]) -> None:
    """Undo `exclude_all` for players who were trusted. They keep their answers to the checks."""
    records = task.trusts.filter(player__in=id_list(players))
    records.update(state=Trust.State.TRUSTED, is_excluded=False)
    _take_back_in(task, players)
    if records.filter(checks__gt=0).exists():
        RESCORE.enqueue(task)  # The checks or the bar may have changed meanwhile.


@transaction.atomic
def include(task: Task, player: Player) -> None:
    """Count all of a player's work at an owner's request, even on items that others have filled since."""
    _leave_excluded_group(record := locked_record(task, player))
    _start_afresh(record, after=0)
    _take_back_in(task, [player.pk])


def pardon(task: Task, record: Trust) -> None:
    """Count all the work of a locked record's player. Unlike `include`, this keeps their score."""
    _leave_excluded_group(record)
    record.lapses -= record.lapsed_on_score
    record.state, record.lapsed_on_score, record.fresh_after = Trust.State.TRUSTED, False, 0
    record.is_excluded = False
    record.save()
    _take_back_in(task, [record.player_id])


def follow_pay(task: Task, batches: Collection[Batch]) -> None:
    """Leave out the work of batches that have lost their money, and take back that of those that have got it.

    The caller holds a transaction, and has locked the batches.
    """
    players = sorted({batch.player for batch in batches if batch.judgement_ids}, key=lambda each: each.pk)
    if trusted := [each.pk for each in players if locked_record(task, each).state == Trust.State.TRUSTED]:
        items = _judged_items(task, trusted)
        _set_left_out(_judgements(task, trusted).filter(first__in=_unpaid(trusted)), items, left_out=True)
        announce(
            VotesChanged(task, _set_left_out(_countable(task, trusted), items, left_out=False), lost=True)
        )


def _leave_excluded_group(record: Trust) -> None:
    """So that undoing the group's exclusion does not undo what an owner has since decided for this player."""
    if record.ruling and record.ruling.excludes:
        record.ruling = None


def _rescore_everyone(job: Job, progress: jobs.Progress) -> None:
    """Score the players against the present answers and bar. They may lapse, or be reinstated."""
    RESCORE.replace_others(job)
    task = job.its_task
    for page in pages(task.trusts.select_related("player")):
        for player in (record.player for record in page):
            with short_transaction():
                record = locked_record(task, player)
                task.refresh_from_db()  # The bar may change again meanwhile.
                rescore(task, record)


def rescore(task: Task, record: Trust) -> None:
    """The caller has locked the record, which this saves."""
    score_before, is_failing = record.score, _update_score(task, record)
    is_in_exam = any(batch.is_qualifying for batch in record.player.batches.filter(state=Batch.State.WORKING))
    if is_failing and record.state == Trust.State.TRUSTED and not is_in_exam:
        _lapse(task, record, on_score=True)
    elif record.lapsed_on_score and not is_failing:
        record.state, record.lapsed_on_score, record.lapses = Trust.State.TRUSTED, False, record.lapses - 1
        _take_back_in(task, [record.player_id])
    elif record.score != score_before:
        # A kind of task may weigh votes by trust.
        announce(VotesChanged(task, _judged_items(task, [record.player_id]).locked()))
    record.save()


def _update_score(task: Task, record: Trust) -> bool:
    """Set the record's score, unsaved, and return whether the player is failing."""
    answered = [
        each._replace(answer=relabelled(task, each.answer), known_answer=relabelled(task, each.known_answer))
        for each in answered_checks(record)
    ]
    record.checks = len({each.judgement_id for each in answered})
    record.right, record.possible, fails = kinds.of(task).score_checks(task, answered)
    return (fails and not record.is_expert) or (is_known(record) and is_low(task, record))


def _lapse(task: Task, record: Trust, *, is_final: bool = False, on_score: bool = False) -> None:
    may_retry = task.second_chance and not record.lapses and not is_final
    record.state = Trust.State.RETRAINING if may_retry else Trust.State.STOPPED
    record.lapses, record.lapsed_on_score = record.lapses + 1, on_score
    _leave_out(task, [record.player_id])


def _start_afresh(record: Trust, after: int) -> None:
    record.answers.all().delete()
    record.state, record.lapsed_on_score, record.fresh_after = Trust.State.TRUSTED, False, after
    record.checks = record.right = record.possible = 0
    record.is_excluded = False
    record.save()


def _leave_out(task: Task, players: Collection[int]) -> None:
    # End the leases first. An answer that is on its way then lands before this, or finds its lease gone.
    leases = Assignment.objects.filter(player__in=id_list(players), item__task=task).order_by("pk")
    freed = [item for item, pk in leases.values_list("item", "player") if assignments.end_lease(item, pk)]
    items = _judged_items(task, players) | Item.objects.filter(pk__in=freed)
    announce(VotesChanged(task, _set_left_out(_judgements(task, players), items, left_out=True), lost=True))


def _take_back_in(task: Task, players: Collection[int]) -> None:
    countable, items = _countable(task, players), _judged_items(task, players)
    announce(VotesChanged(task, _set_left_out(countable, items, left_out=False)))


def _countable(task: Task, players: Collection[int]) -> QuerySet[Any]:
    """The judgements that count while their players are trusted."""
    fresh_after = Subquery(task.trusts.filter(player=OuterRef("player")).values("fresh_after"))
    return _judgements(task, players).filter(first__gt=fresh_after).exclude(first__in=_unpaid(players))


def _unpaid(players: Collection[int]) -> list[int]:
    batches = Batch.objects.filter(player__in=id_list(players)).exclude(state__in=Batch.FUNDED)
    return [pk for ids in batches.values_list("judgement_ids", flat=True) for pk in ids]


def _set_left_out(judgements: QuerySet[Judgement], items: Items, *, left_out: bool) -> Items:
    """Returns the items, locked. That waits for any correction, whose copies the next pass then sets."""
    items.lock()  # Before their judgements, as in `suspects`.
    while judgements.exclude(left_out=left_out).update(left_out=left_out):
        items.lock()
    return items.locked()


def _judgements(task: Task, players: Collection[int]) -> QuerySet[Any]:
    """Including those on replaced items, as they settle the rounds that were played there."""
    return Judgement.objects.filter(player__in=id_list(players), item__task=task).alias(first=FIRST_VERSION)


def _judged_items(task: Task, players: Collection[int]) -> Items:
    return Item.objects.filter(pk__in=_judgements(task, players).values("item"))


RESCORE = jobs.JobType(
    "trust", "Scoring the checks again", _rescore_everyone, changes_votes=True, read_only=True
)
