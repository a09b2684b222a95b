"""Store a finished answer, with all that follows from it for the item, the player's trust and their batch."""

from collections.abc import Callable, Collection
from datetime import datetime

from corpora import assignments, batches, sql, totals, trust
from corpora.loading import as_played
from corpora.models import Batch, Decision, Item, Judgement, Player, Task, Trust
from spans.span import Span, in_order, spans_from_rows

Marker = Callable[[Collection[Span], Collection[Span]], trust.Mark]

_COUNT = """
UPDATE corpora_item SET judged = judged + 1, counted = counted + %s, claims = claims + %s WHERE id = %s
RETURNING NOT retired AND NOT confident
    AND counted <= (SELECT judgements_wanted FROM corpora_task WHERE id = %s)
"""


def by_f1(answer: Collection[Span], gold: Collection[Span], withdrawn: int = 0) -> trust.Mark:
    """A withdrawn mark counts as a wrong one, or trying marks until one glints would earn trust."""
    return trust.Mark(2 * sum(span in gold for span in answer), len(answer) + withdrawn + len(gold))


def submit(
    task: Task,
    item: Item,
    player: Player,
    spans: Collection[Span],
    now: datetime,
    *,
    batch: Batch | None = None,
    marker: Marker = by_f1,
) -> bool:
    """Returns whether a judgement was stored: once its lease has expired, only if a place is still free.

    Either way a worker has done their part. The caller holds a transaction. Rows are locked in the order
    batch, trust, items, task.
    """
    is_exam = bool(batch and batches.count_in(batch, now, is_check=item.is_check))
    judgement = Judgement(item_id=item.pk, player_id=player.pk, spans=in_order(spans), created_at=now)
    if item.is_check:
        # Stored first, so that a lapse locks this item in its turn among the player's others.
        judgement.left_out = True
        sql.create(judgement)
        mark, decides = marker(spans, _gold_of(task, item)), bool(batch and not batch.is_qualifying)
        state = trust.count_in(task, player, mark, is_exam=is_exam, decides=decides).state
        judgement.left_out = state != Trust.State.TRUSTED
        sql.update(judgement, "left_out")
        _count(task, judgement, claimed=False)
    else:
        held = assignments.take_back(item.pk, player.pk)
        # Whoever loses trust loses their leases.
        state = Trust.State.TRUSTED if held else trust.record_of(task, player).state
        judgement.left_out = state != Trust.State.TRUSTED
        if held or judgement.left_out or assignments.claim(task, item):
            _count(task, sql.create(judgement), claimed=not judgement.left_out)
    if batch and (state == Trust.State.STOPPED or batch.done >= batch.size):
        batches.end(batch, now, stopped=state == Trust.State.STOPPED)
    return judgement.pk is not None


def _gold_of(task: Task, item: Item) -> list[Span]:
    decision = Decision.objects.filter(standing_on=item).first()
    rows = decision.spans if decision else item.gold or ()
    return as_played(task, rows) if task.is_game else spans_from_rows(rows)


def _count(task: Task, judgement: Judgement, *, claimed: bool) -> None:
    counts = not judgement.left_out
    is_wanted = sql.first(_COUNT, int(counts), int(counts and not claimed), judgement.item_id, task.pk)
    totals.add(task, stored=1, collected=int(bool(claimed and is_wanted)), votes=counts)
