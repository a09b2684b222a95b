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


def by_f1(answer: Collection[Span], gold: Collection[Span]) -> trust.Mark:
    return trust.Mark(2 * sum(span in gold for span in answer), len(answer) + len(gold))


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
    if item.is_check:
        decision = Decision.objects.filter(standing_on=item).first()
        gold = decision.spans if decision else item.gold or ()
        mark = marker(spans, as_played(task, gold) if task.is_game else spans_from_rows(gold))
        decides = bool(batch and not batch.is_qualifying)
        record = trust.count_in(task, player, mark, is_exam=is_exam, decides=decides)
        stored, stopped = True, record.state == Trust.State.STOPPED
        _store(task, item, player, spans, now, counts=record.state == Trust.State.TRUSTED, claimed=False)
    else:
        stored, stopped = _submit_wanted(task, item, player, spans, now), False
    if batch and (stopped or batch.done >= batch.size):
        batches.end(batch, now, stopped=stopped)
    return stored


def _submit_wanted(task: Task, item: Item, player: Player, spans: Collection[Span], now: datetime) -> bool:
    held = assignments.take_back(item.pk, player.pk)
    # Whoever loses trust loses their leases.
    counts = held or trust.record_of(task, player).state == Trust.State.TRUSTED
    if counts and not held and not assignments.claim(task, item):
        return False
    _store(task, item, player, spans, now, counts=counts, claimed=counts)
    return True


def _store(
    task: Task,
    item: Item,
    player: Player,
    spans: Collection[Span],
    now: datetime,
    counts: bool,
    claimed: bool,
) -> None:
    sql.create(
        Judgement(
            item_id=item.pk, player_id=player.pk, spans=in_order(spans), left_out=not counts, created_at=now
        )
    )
    is_wanted = sql.first(_COUNT, int(counts), int(counts and not claimed), item.pk, task.pk)
    totals.add(task, stored=1, collected=int(bool(claimed and is_wanted)), votes=counts)
