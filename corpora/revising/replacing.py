"""Let other items take some items' place, and carry their answers over by character offsets.

Corrections, an import's changed texts and merged duplicates all end here. The old items keep their record.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from corpora.events import AnswerChanged, VotesChanged, announce
from corpora.items.loading import sentence_of
from corpora.models import (
    Assignment,
    CheckAnswer,
    Decision,
    Detection,
    Document,
    Item,
    Judgement,
    Replacement,
    Sentence,
    Superseded,
    Task,
)
from corpora.models.items import Items
from corpora.models.revisions import Layer
from spans import Notices, merging
from spans.batches import batched
from spans.carrying import DOES_NOT_FIT, SpanMap
from spans.span import Span, scored_from_rows, scored_to_rows, spans_from_rows


def lock(items: Items) -> None:
    """Lock items that may leave the corpus. Leases go first, as a move locks its lease before its item."""
    list(
        Assignment.objects.select_for_update(of=["self"])
        .filter(item__in=items)
        .order_by("pk")
        .values_list("pk")
    )
    items.lock()


def carry_out(task: Task, replacements: Iterable[Replacement], notices: Notices) -> None:
    """The caller holds `exclusive_edit` or an import, and has called `lock` on the old and the new items."""
    for chunk in batched(replacements, 200):
        carrier = _Carrier(task, chunk, notices)
        for replacement in chunk:
            carrier.carry_everything(replacement)
            Item.objects.filter(pk__in=replacement.old).update(replacement=replacement)
        carrier.save()
        old = Item.objects.filter(pk__in=[pk for each in chunk for pk in each.old])
        Sentence.objects.filter(items__in=old).update(state=Sentence.State.REPLACED)
        announce_new_state(task, old)
        announce(AnswerChanged(task, carrier.new, involves_checks=carrier.new.filter(role="check").exists()))
        announce(VotesChanged(task, carrier.new))


def carry_late_answer(task: Task, item_id: int, player_id: int) -> None:
    """Carry over a judgement just given in a round whose sentence was replaced meanwhile."""
    if replacement := Replacement.objects.filter(
        pk__in=Item.objects.filter(pk=item_id).values("replacement")
    ).first():
        carrier = _Carrier(task, [replacement], Notices())
        carrier.carry_judgements(replacement, only=player_id)
        carrier.save()
        announce(VotesChanged(task, carrier.new))
        for pk in replacement.new:
            carry_late_answer(task, pk, player_id)


def hide_empty_documents(task: Task) -> None:
    """A document without a current sentence is no longer listed, and its name is free again."""
    left = Sentence.objects.filter(document=OuterRef("pk"), state=Sentence.State.CURRENT)
    Document.objects.filter(~Exists(left), corpus=task.corpus_id, is_removed=False).update(is_removed=True)


def announce_new_state(task: Task, items: Items) -> None:
    """Call this after the items' sentences were replaced, removed or restored."""
    announce(
        AnswerChanged(task, items, involves_checks=items.filter(role="check").exists(), changes_corpus=True)
    )


class _Carrier:
    """Copies the layers of a chunk of replacements. A layer that the new item already has stays as it is."""

    def __init__(self, task: Task, replacements: Sequence[Replacement], notices: Notices) -> None:
        ids = {pk for each in replacements for pk in (*each.old, *each.new)}
        self.new, self._notices = (
            Item.objects.filter(pk__in={pk for each in replacements for pk in each.new}),
            notices,
        )
        self._items = Item.objects.select_related("sentence__document", "decision").in_bulk(ids)
        self._judgements = _by_item(Judgement.objects.filter(item__in=ids), "player_id")
        self._detections = _by_item(Detection.objects.filter(item__in=ids), "detector")
        self._superseded = _by_item(Superseded.objects.filter(item__in=ids), "pk")
        self._check_answers = CheckAnswer.objects.filter(judgement__item__in=ids).in_bulk()
        self._runs_again = set(task.detectors.filter(active=True).values_list("name", flat=True))
        self._copies: list[tuple[Judgement, Judgement]] = []
        self._new_detections: list[Detection] = []

    def carry_everything(self, replacement: Replacement) -> None:
        self.carry_judgements(replacement)
        self._carry_gold()
        self._carry_decision()
        self._carry_detections()
        self._carry_superseded()

    def carry_judgements(self, replacement: Replacement, only: int | None = None) -> None:
        if not self._items.keys() >= {*replacement.old, *replacement.new}:
            return  # One of them has been deleted since.
        self._old, self._new = ([self._items[pk] for pk in ids] for ids in (replacement.old, replacement.new))
        self._moves = SpanMap(list(map(sentence_of, self._old)), list(map(sentence_of, self._new)))
        latest = {player: row for item in self._old for player, row in self._judgements[item.pk].items()}
        for player, judgement in latest.items():
            if only in (None, player):
                given = [self._judgements[item.pk].get(player) for item in self._old]
                left_out = any(each and each.left_out for each in given)
                for item, spans in self._carried([each and each.spans for each in given], "a judgement"):
                    if present := self._judgements[item.pk].get(player):
                        self._note_conflict(merging.OTHER_ANSWER, present.spans, spans)
                        continue
                    copy = Judgement(
                        item=item,
                        player_id=player,
                        spans=spans,
                        left_out=left_out,
                        source_id=judgement.source_id,
                    )
                    copy.created_at, copy.original_id = (
                        judgement.created_at,
                        judgement.original_id or judgement.pk,
                    )
                    self._judgements[item.pk][player] = copy
                    self._copies.append((judgement, copy))

    def save(self) -> None:
        Judgement.objects.bulk_create(copy for _, copy in self._copies)
        Detection.objects.bulk_create(self._new_detections)
        CheckAnswer.objects.bulk_create(
            CheckAnswer(judgement=copy, trust_id=answer.trust_id, withdrawn=answer.withdrawn)
            for original, copy in self._copies
            if (answer := self._check_answers.get(original.pk))
        )

    def _carry_gold(self) -> None:
        if first := next((item for item in self._old if item.gold is not None), None):
            given = [item.gold if item.role == first.role else None for item in self._old]
            for item, spans in self._carried(given, "a sentence's gold"):
                if item.gold is None:
                    item.gold, item.role, item.hint, item.gold_source_id = (
                        spans,
                        first.role,
                        first.hint,
                        first.gold_source_id,
                    )
                    item.save(update_fields=["gold", "role", "hint", "gold_source"])
                self._note_conflict(merging.OTHER_GOLD, item.gold, spans)

    def _carry_decision(self) -> None:
        if first := next((item.decision for item in self._old if item.decision), None):
            given = [item.decision and item.decision.spans for item in self._old]
            for item, spans in self._carried(given, "an expert's decision"):
                if item.decision is None:
                    item.decision = Decision.objects.create(
                        item=item, spans=spans, expert_id=first.expert_id, created_at=first.created_at
                    )
                    item.save(update_fields=["decision"])
                self._note_conflict("a sentence already has another decision", item.decision.spans, spans)

    def _carry_detections(self) -> None:
        """The task's own detectors run again instead, unless they learned from the sentence."""
        for name, first in self._detections[self._old[0].pk].items():
            given = [self._detections[item.pk].get(name) for item in self._old]
            if None not in given and not (name in self._runs_again and first.votes):
                scores = self._moves.scores([scored_from_rows(each.spans) for each in given if each])
                for item, found in zip(self._new, scores, strict=True):
                    if name not in self._detections[item.pk]:
                        copy = Detection(
                            item=item,
                            detector=name,
                            spans=scored_to_rows(found),
                            votes=first.votes,
                            source_id=first.source_id,
                        )
                        self._detections[item.pk][name] = copy
                        self._new_detections.append(copy)

    def _carry_superseded(self) -> None:
        """So that undoing the import that replaced a layer still restores it."""
        for row in self._superseded[self._old[0].pk].values() if len(self._old) == 1 else ():
            carried: Sequence[Any] = self._moves.answer([spans_from_rows(row.spans)]) or ()
            if row.layer == Layer.DETECTION:
                carried = list(map(scored_to_rows, self._moves.scores([scored_from_rows(row.spans)])))
            for item, spans in zip(self._new, carried, strict=False):
                row.pk, row.item, row.spans = None, item, spans
                row.save(force_insert=True)

    def _carried(self, given: list[Any], what: str) -> list[tuple[Item, list[Span]]]:
        """An answer, given as rows for each old item, on each new item. Empty if it does not fit."""
        answers = self._moves.answer([None if rows is None else spans_from_rows(rows) for rows in given])
        if answers is None:
            cause = (
                "covers only one of the joined sentences, so it is left out"
                if None in given
                else DOES_NOT_FIT
            )
            self._notices.add(f"{what} {cause}")
        return list(zip(self._new, answers or (), strict=False))

    def _note_conflict(self, cause: str, present: Any, other: list[Span]) -> None:
        if set(spans_from_rows(present)) != set(other):
            self._notices.add(f"{cause}, which is kept")


def _by_item(rows: QuerySet[Any], key: str) -> dict[int, dict[Any, Any]]:
    grouped: dict[int, dict[Any, Any]] = defaultdict(dict)
    for row in rows.order_by("pk"):
        grouped[row.item_id][getattr(row, key)] = row
    return grouped
