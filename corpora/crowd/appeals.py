"""Make and withdraw appeals, and tell players their outcomes. `results.queues` shows them to experts."""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from corpora.db import sql
from corpora.items.loading import as_played, sentence_of
from corpora.models import Appeal, Item, Player, Task
from spans import InputError, Span

MOST_OPEN = 3


class Case(NamedTuple):
    """An appeal as its player sees it."""

    appeal: Appeal
    outcome: Appeal.Outcome
    phrase: str
    label: str
    sentence: str
    instead: list[str]  # If it was rejected, the expert's phrases that overlap it.

    @property
    def first_id(self) -> int:
        """This stays the same when a correction of the sentence copies the appeal."""
        return self.appeal.original_id or self.appeal.pk

    @property
    def is_open(self) -> bool:
        return self.outcome == Appeal.Outcome.OPEN


@transaction.atomic
def make(item: Item, player: Player, span: Span, now: datetime) -> None:
    """Repeating an appeal changes nothing. One that cannot be made raises `InputError`."""
    sql.lock(Player, player.pk)  # So that two tabs cannot both take the last place.
    Item.objects.filter(pk=item.pk).lock()  # So that a correction cannot miss the appeal.
    appeal, is_new = Appeal.objects.get_or_create(
        {"label": span.label, "created_at": now}, item=item, player=player, start=span.start, end=span.end
    )
    if not is_new:
        return
    waiting = list(Appeal.objects.open().filter(player=player))
    if appeal not in waiting:
        raise InputError(_("This sentence has been changed or taken out of play, so no expert would see it."))
    if len(waiting) > MOST_OPEN:
        message = _("You have %(most)s appeals waiting already. You can withdraw one on your profile.")
        raise InputError(message % {"most": MOST_OPEN})


def withdraw(player: Player, first_id: int) -> None:
    """Delete an open appeal and its copies. One that has been answered stays."""
    versions = Appeal.objects.filter(Q(pk=first_id) | Q(original_id=first_id), player=player)
    if versions.open().exists():
        versions.delete()


def cases_of(player: Player) -> list[Case]:
    """The latest version of each of the player's appeals: the open ones first, and then the newest."""
    kept = Appeal.objects.filter(player=player).exclude(item__status=Item.Status.REMOVED)
    versions = kept.with_answers().select_related("item__task", "item__sentence__document").order_by("pk")
    latest = {appeal.original_id or appeal.pk: appeal for appeal in versions}
    waiting = set(kept.open().values_list("pk", flat=True)) if latest else set()
    cases = (_case(appeal.item.task, appeal, is_open=appeal.pk in waiting) for appeal in latest.values())
    return sorted(cases, key=lambda case: (case.is_open, case.first_id), reverse=True)


def take_news(cases: list[Case]) -> list[Case]:
    """The outcomes that the player has not been shown. From now on they count as shown."""
    news = [case for case in cases if not case.is_open and case.outcome != case.appeal.told]
    for case in news:
        Appeal.objects.filter(pk=case.appeal.pk).update(told=case.outcome)
    return news


def _case(task: Task, appeal: Appeal, *, is_open: bool) -> Case:
    sentence, (span,) = sentence_of(appeal.item), as_played(task, [appeal.span])
    outcome, instead = Appeal.Outcome.OPEN if is_open else Appeal.Outcome.CLOSED, []
    if (rows := vars(appeal)["answer"]) is not None:
        answer = as_played(task, rows)
        outcome = Appeal.Outcome.UPHELD if span in answer else Appeal.Outcome.REJECTED
        instead = [
            sentence.text_of(other) + (f" ({other.label})" if other.label else "")
            for other in answer
            if span not in answer and other.overlaps(span)
        ]
    return Case(appeal, outcome, sentence.text_of(span), span.label, sentence.text, instead)
