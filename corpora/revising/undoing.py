"""Undo an import: take back its sentences and its layers, and restore what it replaced."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from corpora import kinds
from corpora.db.bulk import delete_at_once, id_list, pages
from corpora.events import AnswerChanged, VotesChanged, announce
from corpora.items import editing
from corpora.models import (
    CheckAnswer,
    Decision,
    Detection,
    EarlierJudgement,
    Import,
    Item,
    Judgement,
    Replacement,
    Sentence,
    Superseded,
    Task,
    Trust,
)
from corpora.models.items import NO_GOLD
from corpora.models.revisions import Layer
from corpora.revising import removing, replacing
from corpora.revising.removing import Loss
from corpora.voters import detection
from spans import InputError
from spans.batches import batched

_ANNOUNCED = 10_000  # Items in one event.


def imports_of(task: Task) -> QuerySet[Import]:
    """The task's finished imports, the latest first."""
    return Import.objects.filter(corpus=task.corpus_id, finished_at__isnull=False).order_by("-pk")


def undoable(task: Task, import_id: int | None) -> Import:
    """The import with this id, or by default the latest that has not been undone."""
    left = imports_of(task).filter(undone_at=None)
    if found := (left if import_id is None else left.filter(pk=import_id)).first():
        return found
    raise InputError(
        f'the task "{task.slug}" has no import{"" if import_id is None else f" {import_id}"} to undo'
    )


def plan_undo(task: Task, source: Import) -> Loss:
    going, current = _without_later_work(task, source), Q(state=Sentence.State.CURRENT)
    kept = _own_sentences(task, source).filter(current, source=source).exclude(pk__in=going)
    live = Item.objects.live().filter(task=task)
    texts = _texts_to_restore(source, going)
    restored = Item.objects.filter(pk__in=id_list(texts), status=Item.Status.REPLACED)
    returning = Superseded.objects.filter(replaced_by=source, item__in=live).exclude(item__sentence__in=going)
    corrected = restored.exclude(sentence__in=going).count()
    return Loss(
        sentences=going.filter(current).count() - corrected,
        judgements=Judgement.objects.filter(item__in=live, source=source).count(),
        kept=kept.count(),
        detections=Detection.objects.filter(item__in=live, source=source).count(),
        restored_texts=corrected,
        restored_answers=returning.count(),
        **removing.gold_counts(live.filter(gold_source=source)),
    )


def undo(task: Task, import_id: int | None, agreed: int | None = None) -> Loss:
    with editing.exclusive_edit(task):
        source = undoable(task, import_id)
        replacing.lock(Item.objects.filter(task=task))
        (loss := plan_undo(task, source)).check_agreed(agreed)
        going = _without_later_work(task, source)
        _restore_texts(task, source, going)
        removing.take_out(task, going)
        _take_back_layers(task, source)
        detection.forget_absent(task)
        Import.objects.filter(pk=source.pk).update(undone_at=timezone.now())
        return loss


def _own_sentences(task: Task, source: Import) -> QuerySet[Sentence]:
    """The import's sentences, and those that earlier undos kept.

    The latter are left alone while their document has text from another import, which may hold them too.
    """
    sentences = Sentence.objects.filter(document__corpus=task.corpus_id).exclude(state=Sentence.State.REMOVED)
    if not (undone := list(imports_of(task).exclude(undone_at=None).values_list("pk", flat=True))):
        return sentences.filter(source=source)
    others = sentences.filter(state=Sentence.State.CURRENT).exclude(source__in=[source.pk, *undone])
    return sentences.filter(
        Q(source=source) | (Q(source__in=undone) & ~Q(document__in=others.values("document")))
    )


def _without_later_work(task: Task, source: Import) -> QuerySet[Sentence]:
    """Those of `_own_sentences` that have no judgement, decision or gold from anywhere else."""
    judgements = Judgement.objects.filter(item=OuterRef("pk")).exclude(source=source)
    has_work = Exists(judgements) | Exists(Decision.objects.filter(item=OuterRef("pk")))
    items = Item.objects.filter(task=task)
    if not kinds.of(task).items_are_sentences:
        # Its questions need the text around them, so whole documents are kept.
        return _own_sentences(task, source).exclude(
            document__in=items.filter(has_work).values("sentence__document")
        )
    # A sentence that replaced another got that one's work, which returns with it. Only new work counts.
    successors = [
        pk for new in Replacement.objects.filter(source=source).values_list("new", flat=True) for pk in new
    ]
    is_new = Exists(judgements.filter(original_id=None)) | Q(decisions__created_at__gt=source.finished_at)
    returning = Superseded.objects.filter(item=OuterRef("pk"), replaced_by=source)
    has_work |= Q(Exists(returning.exclude(layer=Layer.DETECTION)))
    is_new |= Q(gold_source__gt=source.pk) | Q(Exists(EarlierJudgement.objects.filter(item=OuterRef("pk"))))
    has_work |= Q(gold__isnull=False) & ~Q(gold_source=source)
    kept = items.filter(
        (has_work & ~Q(pk__in=successors))
        | (Q(pk__in=successors) & (is_new | Q(status=Item.Status.REPLACED)))
    )
    return _own_sentences(task, source).exclude(pk__in=kept.values("sentence"))


def _texts_to_restore(source: Import, going: QuerySet[Sentence]) -> dict[int, int]:
    """The items whose text the import replaced, if the new text is going. Each has its successor's id."""
    found: dict[int, int] = {}
    for chunk in batched(Replacement.objects.filter(source=source).values_list("old", "new")):
        leaving = Item.objects.filter(pk__in=[new[0] for _, new in chunk], sentence__in=going)
        ids = set(leaving.values_list("pk", flat=True))
        found |= {old[0]: new[0] for old, new in chunk if new[0] in ids}
    return found


def _restore_texts(task: Task, source: Import, going: QuerySet[Sentence]) -> None:
    for chunk in batched(_texts_to_restore(source, going).items()):
        leaving = Item.objects.filter(pk__in=[new for _, new in chunk])
        places = {pk: rest for pk, *rest in leaving.values_list("pk", "position", "sentence__number")}
        for old, new in chunk:
            position, number = places[new]  # A split may have renumbered the document since.
            Item.objects.filter(pk=old).update(position=position, replacement=None)
            Sentence.objects.filter(items=old, state=Sentence.State.REPLACED).update(
                number=number, state=Sentence.State.CURRENT
            )
        replacing.announce_new_state(task, Item.objects.filter(pk__in=[old for old, _ in chunk]))


def _take_back_layers(task: Task, source: Import) -> None:
    """Delete the import's gold and votes from the sentences that stay, and restore what those replaced."""
    staying = Item.objects.filter(task=task).exclude(status=Item.Status.REMOVED)
    judgements = Judgement.objects.filter(item__in=staying, source=source)
    votes: list[QuerySet[Any]] = [judgements, Detection.objects.filter(item__in=staying, source=source)]
    gold = staying.filter(gold_source=source)
    voted = {pk for rows in votes for pk in rows.values_list("item", flat=True)}
    answered, had_checks = set(gold.values_list("pk", flat=True)), gold.filter(role="check").exists()
    CheckAnswer.objects.filter(judgement__in=judgements).delete()
    for rows in votes:
        delete_at_once(rows)
    gold.update(**NO_GOLD)
    Superseded.objects.filter(source=source).delete()
    stopped = set(task.trusts.exclude(state=Trust.State.TRUSTED).values_list("player", flat=True))
    for row in (each for page in pages(Superseded.objects.filter(replaced_by=source)) for each in page):
        _restore_layer(row, stopped)
        (answered if row.layer == Layer.GOLD else voted).add(row.item_id)
    for chunk in batched(sorted(answered), _ANNOUNCED):
        changed = Item.objects.filter(pk__in=id_list(chunk))
        announce(AnswerChanged(task, changed, had_checks or changed.filter(role="check").exists()))
    for chunk in batched(sorted(voted), _ANNOUNCED):
        announce(VotesChanged(task, Item.objects.filter(pk__in=id_list(chunk)), lost=True))


def _restore_layer(row: Superseded, stopped: set[int]) -> None:
    """If a later import has taken its place since, then undoing that one will restore it."""
    values = {"spans": row.spans, "source_id": row.source_id}
    if row.layer == Layer.GOLD:
        item = Item.objects.filter(pk=row.item_id)
        item.filter(gold__isnull=True).update(
            gold=row.spans, role=row.name, hint=row.hint, gold_source=row.source_id
        )
        holder = item.get().gold_source_id
    elif row.player_id:
        values |= {"left_out": row.player_id in stopped, "suggestion": row.suggestion}
        judgement, _ = Judgement.objects.get_or_create(values, item_id=row.item_id, player_id=row.player_id)
        holder = judgement.source_id
    else:
        found, _ = Detection.objects.get_or_create(values, item_id=row.item_id, detector=row.name)
        holder = found.source_id
    if holder in (row.source_id, None):
        row.delete()
    else:
        Superseded.objects.filter(pk=row.pk).update(replaced_by=holder)
