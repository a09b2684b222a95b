"""The adaptive policy's order, kept in an indexed column.

Each run sets it. Between runs a claim lowers it, so that players who arrive together spread out.
`aggregation` is imported late, as NumPy and SciPy would add half a second to every command.
"""

from collections.abc import Iterable

from django.db import connection
from django.db.models import Case, Expression, F, Value, When

from corpora import totals
from corpora.bulk import short_transaction
from corpora.loading import LoadedItem
from corpora.models import Item, Task
from spans.batches import batched
from spans.span import ScoredSpans

# Claims that the run did not read lower the priority again. An item that has since lost votes is left alone.
_SET = """
UPDATE corpora_item SET priority = %s * POWER(%s, claims - %s), confident = %s
WHERE id = %s AND counted >= %s
"""


def after_release() -> Expression:
    """For the UPDATE that takes one off `claims`."""
    from aggregation.adaptive import AFTER_CLAIM

    return Case(When(claims=1, then=Value(Item.UNJUDGED)), default=F("priority") / AFTER_CLAIM)


def after_losing_a_vote() -> Expression:
    """Likewise. It stands until the next run, which the loss sets off."""
    from aggregation.adaptive import FIRST_CLAIMED

    return Case(When(claims=1, then=Value(Item.UNJUDGED)), default=Value(FIRST_CLAIMED))


def set_from_run(task: Task, results: Iterable[tuple[LoadedItem, ScoredSpans, float]]) -> None:
    """Each is an item as the run read it, with its silver and its doubt."""
    from aggregation import adaptive

    def row(each: LoadedItem, silver: ScoredSpans, doubt: float) -> list[float]:
        standing, read = adaptive.Standing.of(each.sentence, silver, doubt), len(each.judgement_ids)
        is_confident = adaptive.is_confident(standing, task.confidence)
        wants_more = not is_confident and read < task.judgements_wanted
        priority = adaptive.priority(standing) if wants_more else 0.0
        return [priority, adaptive.AFTER_CLAIM, read, is_confident, each.item_id, read]

    for some in batched(results):
        items = Item.objects.filter(pk__in=[each.item_id for each, _, _ in some])
        with short_transaction(), totals.changing(task, items), connection.cursor() as cursor:
            if Task.objects.filter(pk=task.pk, policy=Task.Policy.ADAPTIVE).exists():
                cursor.executemany(_SET, [row(*each) for each in some])


def reconsider(task: Task) -> None:
    """After the policy, its confidence or the number of judgements wanted has changed."""
    task.refresh_from_db()
    if not task.is_adaptive:
        Item.objects.filter(task=task, confident=True).update(confident=False)
    with_room = Item.objects.in_play().filter(task=task, confident=False, counted__lt=task.judgements_wanted)
    with_room.filter(priority=0).update(priority=Item.UNRANKED)
    totals.recount(task)
    totals.add(task, votes=task.is_adaptive or not task.is_game)
