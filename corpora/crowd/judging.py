"""Store what a player says about an item: a finished answer, a revision of one, or a flag."""

from collections.abc import Collection
from datetime import datetime

from corpora.crowd import assignments, batches, trust
from corpora.db import sql
from corpora.events import JudgementStored, VotesChanged, announce
from corpora.models import Batch, CheckAnswer, EarlierJudgement, Flag, Item, Judgement, Player, Task, Trust
from spans.sentence import Suggestion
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
    suggestion: Suggestion | None = None,
    seconds: float | None = None,
) -> bool:
    """Store an answer, and return whether it was stored. After its lease has expired, that needs a free slot.

    Either way the answer counts towards a paid worker's batch, which `batches.note_activity` has locked.
    The caller holds a transaction. `hasty` says whether it came implausibly fast.
    Leave it out where quick answers are normal.
    """
    is_exam = bool(batch and batches.add_answer(batch, is_check=item.is_check))
    judgement = Judgement(
        item_id=item.pk, player_id=player.pk, spans=in_order(spans), created_at=now, hasty=hasty
    )
    judgement.suggestion, judgement.seconds = suggestion and list(suggestion), seconds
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
    if batch and judgement.pk:
        batches.add_judgement(batch, judgement)
    if batch and (state == Trust.State.STOPPED or batch.done >= batch.size):
        batches.end(batch, now)
    return judgement.pk is not None


def revise(
    task: Task,
    earlier: Judgement,
    spans: Collection[Span],
    now: datetime,
    *,
    suggestion: Suggestion | None = None,
    seconds: float = 0,
) -> None:
    """Let a new judgement take an earlier one's place, with its slot and its part in its player's trust.

    The earlier one stays in the record. The caller holds a transaction, and has locked the item.
    """
    own = {"item_id": earlier.item_id, "player_id": earlier.player_id}
    EarlierJudgement.objects.create(
        **own, spans=earlier.spans, created_at=earlier.created_at, superseded_at=now
    )
    check_answer = CheckAnswer.objects.filter(judgement=earlier).first()
    Judgement.objects.filter(pk=earlier.pk).delete()
    revised = Judgement.objects.create(
        **own,
        spans=in_order(spans),
        created_at=now,
        original_id=earlier.original_id or earlier.pk,
        left_out=earlier.left_out,
        suggestion=suggestion or earlier.suggestion,
        seconds=None if earlier.seconds is None else earlier.seconds + seconds,
    )
    if check_answer:
        check_answer.judgement = revised
        check_answer.save(force_insert=True)
        trust.RESCORE.enqueue(task)
    announce(VotesChanged(task, Item.objects.filter(pk=earlier.item_id)))


def flag(item: Item, player_id: int, reason: str, now: datetime) -> None:
    Flag.objects.update_or_create(
        item=item, player_id=player_id, defaults={"reason": reason, "created_at": now}
    )


def flag_phrases(item: Item, player: Player, phrases: list[str], now: datetime) -> None:
    """Say which spans are no phrases, or with none take that back. Any other complaint of theirs stays."""
    values = {"phrases": phrases, "created_at": now}
    if phrases:
        first = values | {"reason": Flag.Reason.NOT_A_PHRASE}
        Flag.objects.update_or_create(values, first, item=item, player=player)
    else:
        item.flags.filter(player=player, reason=Flag.Reason.NOT_A_PHRASE).delete()
        item.flags.filter(player=player).update(phrases=[])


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
