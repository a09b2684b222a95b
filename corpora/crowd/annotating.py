"""Work on one sentence in the workbench. It takes a slot and stores a judgement, just as a round does."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from corpora import kinds
from corpora.crowd import assignments, judging, trust
from corpora.db import sql
from corpora.models import Assignment, DocumentAssignment, Flag, Item, Judgement, Player, Task, Trust
from spans import InputError, Span
from spans.sentence import Suggestion

TAKES_ANSWERS = (Item.Status.IN_PLAY, Item.Status.CHECK)


class Closed(InputError):
    """The sentence takes no answer from this annotator."""


class Answer(NamedTuple):
    spans: Collection[Span]
    seconds: float = 0
    suggestion: Suggestion | None = None
    is_unsure: bool = False  # The adjudicator is asked. Without any spans, that is all that is stored.


def open_sentence(task: Task, item: Item, player: Player, now: datetime) -> None:
    """Hold a slot in this sentence's quota, in place of any other."""
    _release_others(task, item, player)
    with transaction.atomic():
        _begin(task, item, player).exclude(expires_at=None).update(expires_at=now + assignments.LEASE)
        _check_status(item)
        own = {"item": item, "player": player}
        has_slot = Judgement.objects.filter(**own).exists() or Assignment.objects.filter(**own).update(
            expires_at=now + assignments.LEASE
        )
        if not (has_slot or assignments.lease(task, item, [player], now)):
            raise _no_room()


@transaction.atomic
def save(task: Task, item: Item, player: Player, answer: Answer, now: datetime) -> None:
    """Store the answer, or revise the player's earlier one. Sending the same again changes nothing."""
    _begin(task, item, player).update(expires_at=None)
    if Judgement.objects.filter(item=item, player=player).exists():
        _revise(task, item, player, answer, now)
    elif answer.is_unsure and not answer.spans:
        _check_status(item)
        assignments.release(item.pk, player.pk)
    else:
        # Work that was begun in time is kept, even if the sentence has been corrected or decided since.
        if not Assignment.objects.filter(item=item, player=player).exists():
            _check_status(item)
        if not judging.submit(
            task, item, player, answer.spans, now, suggestion=answer.suggestion, seconds=answer.seconds
        ):
            raise _no_room()
    if answer.is_unsure:
        judging.flag(item, player.pk, Flag.Reason.UNSURE, now)
    else:
        item.flags.filter(player=player, reason=Flag.Reason.UNSURE).delete()


def _revise(task: Task, item: Item, player: Player, answer: Answer, now: datetime) -> None:
    Item.objects.filter(pk=item.pk).lock()
    item.refresh_from_db(fields=["status"])
    earlier = Judgement.objects.get(item=item, player=player)
    before = {Span(start, end, task.present_label(label)) for start, end, label in earlier.spans}
    is_same = set(answer.spans) == before
    if not is_same and (answer.spans or not answer.is_unsure):
        _check_status(item)
        judging.revise(task, earlier, answer.spans, now, suggestion=answer.suggestion, seconds=answer.seconds)


def _begin(task: Task, item: Item, player: Player) -> QuerySet[DocumentAssignment]:
    """Lock the player, check that they may work on the item, and return their assignment of its document."""
    sql.lock(Player, player.pk)
    if task.state != Task.State.OPEN:
        raise InputError(_("This task is paused."))
    if trust.record_of(task, player).state != Trust.State.TRUSTED:
        raise InputError(_("You cannot go on here for now. Reload the page to see why."))
    own = task.document_assignments.filter(user=player.user_id or 0, document=item.sentence.document_id)
    if not own.exists():
        raise InputError(_("This document is no longer yours. Reload the page to go on."))
    return own


def _check_status(item: Item) -> None:
    if item.status in Item.GONE:
        raise Closed(_("This sentence has been corrected or removed. Reload the page to go on."))
    if item.status not in TAKES_ANSWERS:
        raise Closed(_("This sentence takes no more answers."))


def _no_room() -> Closed:
    return Closed(_("Others have given this sentence all the judgements that it needs."))


def _release_others(task: Task, item: Item, player: Player) -> None:
    """Apart from any in the game. Each has a transaction of its own, so that none can deadlock."""
    leases = Assignment.objects.filter(player=player, item__task=task).exclude(item=item)
    for model in kinds.of(task).seen_in:
        leases = leases.exclude(item__in=model._default_manager.filter(player=player).values("item"))
    for item_id in list(leases.values_list("item", flat=True)):
        assignments.release(item_id, player.pk)
