"""Store what a player says about an item: a finished answer, or a flag."""

from collections.abc import Collection
from datetime import datetime

from corpora.crowd import assignments, batches, trust
from corpora.db import sql
from corpora.events import JudgementStored, announce
from corpora.models import Batch, Flag, Item, Judgement, Player, Task, Trust
from spans.span import Span, in_order


def submit(
    task: Task,
    item: Item,
    player: Player,
    spans: Collection[Span],
    now: datetime,
    *,
    batch: Batch | None = None,
    withdrawn: int = 0,
    hasty: bool | None = None,
) -> bool:
    """Store an answer, and return whether it was stored. After its lease has expired, that needs a free slot.

    Either way the answer counts towards a paid worker's batch. The caller holds a transaction.
    `hasty` says whether it came implausibly fast. Leave it out where quick answers are normal.
    """
    is_exam = bool(batch and batches.add_answer(batch, now, is_check=item.is_check))
    judgement = Judgement(
        item_id=item.pk, player_id=player.pk, spans=in_order(spans), created_at=now, hasty=hasty
    )
    # A player who loses trust loses their leases, so a lease shows that they are trusted.
    has_lease = not item.is_check and assignments.end_lease(item.pk, player.pk)
    state = Trust.State.TRUSTED if has_lease else trust.record_of(task, player).state
    judgement.left_out = state != Trust.State.TRUSTED
    if has_lease:
        announce(JudgementStored(task, sql.create(judgement), was_claimed=True))
    elif Judgement.objects.filter(item=item.pk, player=player.pk).exists():
        pass  # An import or a merge has brought their judgement since the item was dealt.
    elif item.is_check:
        state = _store_check(task, player, judgement, withdrawn, exam=batch if is_exam else None)
    elif judgement.left_out or assignments.claim(task, item):
        announce(JudgementStored(task, sql.create(judgement), was_claimed=not judgement.left_out))
    if batch and (state == Trust.State.STOPPED or batch.done >= batch.size):
        batches.end(batch, now, stopped=state == Trust.State.STOPPED)
    return judgement.pk is not None


def flag(item: Item, player_id: int, reason: str, now: datetime) -> None:
    Flag.objects.update_or_create(
        item=item, player_id=player_id, defaults={"reason": reason, "created_at": now}
    )


def _store_check(task: Task, player: Player, judgement: Judgement, withdrawn: int, exam: Batch | None) -> str:
    """Returns the player's state of trust afterwards."""
    record = trust.locked_record(task, player)
    judgement.left_out = record.state != Trust.State.TRUSTED
    sql.create(judgement)
    if not judgement.left_out:
        trust.add_check(task, record, judgement, withdrawn, exam)
        if record.state != Trust.State.TRUSTED:
            return record.state  # The lapse has announced all the player's judgements, this one included.
    announce(JudgementStored(task, judgement, was_claimed=False))
    return record.state
