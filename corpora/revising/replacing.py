"""Let other items take some items' place, and carry their answers over by character offsets.

Corrections, an import's changed texts and merged duplicates all end here. The old items keep their record.
"""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef

from corpora import jobs
from corpora.crowd import trust
from corpora.db import sql
from corpora.events import AnswerChanged, Event, JudgementCameLate, VotesChanged, announce
from corpora.models import (
    Assignment,
    Corpus,
    Detection,
    Document,
    Item,
    Job,
    Judgement,
    Replacement,
    Sentence,
    Successor,
    Task,
)
from corpora.models.items import Items
from corpora.revising import copying
from spans import Notices
from spans.batches import batched

_REPLACEMENTS_A_STEP = 200


def lock(items: Items) -> None:
    """Lock items that may leave the corpus. Leases go first, as a move locks its lease before its item."""
    leases = Assignment.objects.select_for_update(of=["self"]).filter(item__in=items)
    list(leases.order_by("pk").values_list("pk"))
    items.lock()


def carry_out(task: Task, replacements: Iterable[Replacement], notices: Notices) -> None:
    """The caller holds `exclusive_edit` or an import, and has called `lock` on the old and the new items."""
    for chunk in batched(replacements, _REPLACEMENTS_A_STEP):
        _copy_everything(task, chunk, notices)
        for replacement in chunk:
            Item.objects.filter(pk__in=replacement.old).update(replacement=replacement)
        Successor.objects.bulk_create(
            Successor(item_id=pk, replacement=each) for each in chunk for pk in each.new
        )
        old = Item.objects.filter(pk__in=[pk for each in chunk for pk in each.old])
        new = Item.objects.filter(pk__in=[pk for each in chunk for pk in each.new])
        Sentence.objects.filter(items__in=old).update(state=Sentence.State.REPLACED)
        announce_new_state(task, old)
        announce(AnswerChanged(task, new, involves_checks=new.filter(role="check").exists()))
        announce(VotesChanged(task, new))


def _copy_everything(task: Task, replacements: list[Replacement], notices: Notices) -> None:
    ids, handovers = copying.item_ids(replacements), list(copying.handovers(replacements, notices))
    judgements = copying.JudgementCopier(Judgement.objects.filter(item__in=ids))
    detections = copying.DetectionCopier(task, Detection.objects.filter(item__in=ids))
    for handover in handovers:
        judgements.copy(handover)
        detections.copy(handover)
        copying.copy_decision_and_gold(handover)
        # A file's new text does not put a sentence back in play.
        if handover.replacement.source_id and any(item.retired for item in handover.old):
            Item.objects.filter(pk__in=handover.replacement.new).update(retired=True)
    judgements.save()
    detections.save()
    copying.copy_superseded(handovers)
    copying.copy_appeals(handovers)


def hide_empty_documents(task: Task) -> None:
    """A document without a current sentence is no longer listed, and its name is free again."""
    left = Sentence.objects.filter(document=OuterRef("pk"), state=Sentence.State.CURRENT)
    Document.objects.filter(~Exists(left), corpus=task.corpus_id, is_removed=False).update(is_removed=True)


def announce_new_state(task: Task, items: Items) -> None:
    """Call this after the items' sentences were replaced, removed or restored."""
    announce(AnswerChanged(task, items, items.filter(role="check").exists(), changes_corpus=True))


def replacements_since(item_id: int) -> list[Replacement]:
    """The item's replacement, and those of its successors and theirs, the earliest first."""
    found, ids = dict[int, Replacement](), [item_id]
    while ids:
        named = Item.objects.filter(pk__in=ids).values("replacement")
        found |= (further := Replacement.objects.filter(pk__in=named).exclude(pk__in=found).in_bulk())
        ids = [pk for each in further.values() for pk in each.new]
    return [found[pk] for pk in sorted(found)]


def current_versions(item_id: int) -> Items:
    """The item, or if it has been replaced those that now stand in its place, in corpus order."""
    ids = {item_id, *(pk for each in replacements_since(item_id) for pk in each.new)}
    return Item.objects.live().filter(pk__in=ids).after(None)


def react(event: Event) -> None:
    """Carry a late judgement over once its move has committed, as the move holds locks that come last.

    The job is only for a worker to find if this process dies first.
    """
    if isinstance(event, JudgementCameLate):
        arguments = {"item_id": event.judgement.item_id, "player_id": event.judgement.player_id}
        job = Job.objects.create(kind=CARRY_LATE.name, task=event.task, arguments=arguments)

        def carry_now() -> None:
            carry_late_answer(event.task, **arguments)
            Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).delete()

        transaction.on_commit(carry_now, robust=True)


@transaction.atomic
def carry_late_answer(task: Task, item_id: int, player_id: int) -> None:
    """Carry over a judgement from a round whose sentence was replaced meanwhile. Repeating it does nothing.

    Like an answer whose lease has expired, it needs a free slot on each new item.
    """
    sql.lock(Corpus, task.corpus_id)  # So that no successor is replaced meanwhile.
    if not (replacements := replacements_since(item_id)):
        return
    items = Item.objects.filter(pk__in=copying.item_ids(replacements))
    lock(items)
    wanted = Task.objects.values_list("judgements_wanted", flat=True).get(pk=task.pk)
    playing = set(Assignment.objects.filter(item__in=items, player=player_id).values_list("item", flat=True))

    def has_room(item: Item, copy: Judgement) -> bool:
        has_slot = item.claims < wanted and not item.confident
        needs_none = copy.left_out or item.status in (Item.Status.CHECK, Item.Status.REPLACED)
        return (has_slot or needs_none) and item.status != Item.Status.REMOVED and item.pk not in playing

    copier = copying.JudgementCopier(Judgement.objects.filter(item__in=items, player=player_id))
    for handover in copying.handovers(replacements, Notices()):
        copier.copy(handover, has_room)
    copier.save()
    announce(VotesChanged(task, items))
    if items.checks().exists():
        trust.RESCORE.enqueue(task)


def _carry_in_job(job: Job, progress: jobs.Progress) -> None:
    carry_late_answer(job.its_task, **job.arguments)


CARRY_LATE = jobs.JobType("carry-late", "Carrying a judgement over", _carry_in_job, changes_votes=True)
