"""The order in which the adaptive policy deals items, stored in `Item.priority` and `Item.confident`.

It is set whenever an item's silver is computed. In between, each claim lowers the item's priority, so that
players who arrive together spread out. `aggregation` is imported late, as SciPy would add half a second to
every command.
"""

from collections.abc import Iterable

from django.db import connection
from django.db.models import Case, F, Value, When
from django.db.models.functions import Power

from corpora.crowd import quotas
from corpora.db.bulk import short_transaction
from corpora.events import AnswerChanged, Event, SettingsChanged, SuspicionChanged, VotesChanged
from corpora.items.loading import LoadedItem
from corpora.models import Item, Judgement, Task
from corpora.models.items import Items
from spans.batches import batched
from spans.span import ScoredSpans

# Claims that the run did not read lower the priority again. An item that has since lost votes is skipped.
_SET = """
UPDATE corpora_item SET priority = %s * POWER(%s, claims - %s), confident = %s
WHERE id = %s AND counted >= %s
"""


def react(event: Event) -> None:
    """Reopen items at once. These priorities last until the next run, which the same event causes."""
    match event:
        case VotesChanged(task, items, lost=True) | SuspicionChanged(task, items):
            from aggregation.adaptive import AFTER_CLAIM, FIRST_CLAIMED

            lowered = FIRST_CLAIMED * Power(AFTER_CLAIM, F("claims") - F("counted"))
            priority = Case(When(claims=0, then=Value(Item.UNJUDGED)), default=lowered)
            with quotas.adjusting_totals(task, items):
                items.update(confident=False, priority=priority)
        case AnswerChanged(task, items):
            _reopen_unfinished(task, items)
        case SettingsChanged(task, names) if names & {"judgements_wanted", "policy"}:
            items = Item.objects.filter(task=task)
            if not task.is_adaptive and items.filter(confident=True).exists():
                with quotas.adjusting_totals(task, items):
                    items.filter(confident=True).update(confident=False)
            _reopen_unfinished(task, items)


def _reopen_unfinished(task: Task, items: Items) -> None:
    unfinished = items.filter(priority=0, confident=False, counted__lt=task.judgements_wanted)
    unfinished.update(priority=Case(When(claims=0, then=Item.UNJUDGED), default=Item.UNRANKED))


def after_release() -> Case:
    """The new priority, for the UPDATE that takes one off `claims`."""
    from aggregation.adaptive import AFTER_CLAIM

    return Case(When(claims=1, then=Value(Item.UNJUDGED)), default=F("priority") / AFTER_CLAIM)


def set_from_run(task: Task, results: Iterable[tuple[LoadedItem, ScoredSpans, float]]) -> None:
    """Each result is an item as the run read it, with its silver and its doubt. Suspect work is ignored."""
    from aggregation import adaptive

    def row(each: LoadedItem, silver: ScoredSpans, doubt: float, suspect: set[int]) -> list[float]:
        read = sum(pk not in suspect for pk in each.judgement_ids.values())
        standing = adaptive.Standing.of(each.sentence, silver, doubt)._replace(judgements=read)
        is_confident = adaptive.is_confident(standing, task.confidence)
        needs_more = not is_confident and read < task.judgements_wanted
        priority = adaptive.priority(standing) if needs_more else 0.0
        return [priority, adaptive.AFTER_CLAIM, read, is_confident, each.item_id, read]

    for chunk in batched(results):
        items = Item.objects.filter(pk__in=[each.item_id for each, _, _ in chunk])
        with short_transaction(), quotas.adjusting_totals(task, items), connection.cursor() as cursor:
            if Task.objects.filter(pk=task.pk, policy=Task.Policy.ADAPTIVE).exists():
                suspect = Judgement.objects.filter(item__in=items, suspect__isnull=False)
                ids = set(suspect.values_list("pk", flat=True))
                cursor.executemany(_SET, [row(*each, ids) for each in chunk])
