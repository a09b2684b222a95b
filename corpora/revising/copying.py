"""Copy what replaced items hold to the items that take their place. What a new item already has stays."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, cast

from django.db.models import Prefetch, QuerySet

from corpora.items.loading import sentence_of
from corpora.models import (
    Appeal,
    CheckAnswer,
    Decision,
    Detection,
    Item,
    Judgement,
    Replacement,
    Superseded,
    Task,
)
from corpora.models.items import NO_GOLD
from corpora.models.people import suggestion_from
from corpora.models.revisions import Layer
from spans import Notices, merging
from spans.carrying import DOES_NOT_FIT, SpanMap
from spans.span import Span, scored_from_rows, scored_to_rows, spans_from_rows

A_JUDGEMENT = "a judgement"  # The notice of one that does not fit begins with this.


class Handover:
    """One replacement's old and new items, and how spans pass between them."""

    def __init__(self, replacement: Replacement, items: dict[int, Item], notices: Notices) -> None:
        self.replacement, self.notices = replacement, notices
        self.old, self.new = [items[pk] for pk in replacement.old], [items[pk] for pk in replacement.new]
        self.moves = SpanMap(list(map(sentence_of, self.old)), list(map(sentence_of, self.new)))

    def moved(self, given: Sequence[Any]) -> list[list[Span]]:
        """An answer, given as rows for each old item, as spans for each new one. Empty if it does not fit."""
        return self.moves.answer([None if rows is None else spans_from_rows(rows) for rows in given]) or []

    def carried(self, given: Sequence[Any], what: str) -> list[tuple[Item, list[Span]]]:
        """Each new item with its part of the answer. One that does not fit gets a notice."""
        if not (answers := self.moved(given)):
            is_partial = "covers only one of the joined sentences, so it is left out"
            self.notices.add(f"{what} {is_partial if None in given else DOES_NOT_FIT}")
        return list(zip(self.new, answers, strict=False))

    def note_conflict(self, cause: str, present: Any, carried: list[Span]) -> None:
        if set(spans_from_rows(present)) != set(carried):
            # An import replaces a text only if its files are to win.
            self.notices.add(f"{cause}, which is {'replaced' if self.replacement.source_id else 'kept'}")


def item_ids(replacements: Collection[Replacement]) -> set[int]:
    return {pk for each in replacements for pk in (*each.old, *each.new)}


def handovers(replacements: Collection[Replacement], notices: Notices) -> Iterator[Handover]:
    """One for each replacement, unless one of its items has been deleted since."""
    gold_saves = Prefetch("decisions", Decision.objects.exclude(role="").order_by("pk"), to_attr="gold_saves")
    loaded = Item.objects.select_related("sentence__document", "decision").prefetch_related(gold_saves)
    items = loaded.in_bulk(item_ids(replacements))
    return (Handover(each, items, notices) for each in replacements if items.keys() >= item_ids([each]))


class JudgementCopier:
    """Copies these judgements, with their part in their players' trust. `save` stores the copies."""

    def __init__(self, judgements: QuerySet[Judgement]) -> None:
        self._judgements = _by_item(judgements.select_related("checkanswer"), "player_id")
        self._copies: list[Judgement] = []
        self._check_answers: list[CheckAnswer] = []

    def copy(self, handover: Handover, has_room: Callable[[Item, Judgement], bool] | None = None) -> None:
        for player in dict.fromkeys(player for item in handover.old for player in self._judgements[item.pk]):
            given = [self._judgements[item.pk].get(player) for item in handover.old]
            originals = [each for each in given if each]
            carried = handover.carried([each and each.spans for each in given], A_JUDGEMENT)
            shown = handover.moves.suggestion([suggestion_from(each and each.suggestion) for each in given])
            times = [each.seconds for each in originals if each.seconds is not None]
            for index, (item, spans) in enumerate(carried):
                copy = _copy_of(originals, item, spans)
                copy.suggestion, copy.seconds = shown[index], sum(times) / len(carried) if times else None
                if present := self._judgements[item.pk].get(player):
                    handover.note_conflict(merging.OTHER_ANSWER, present.spans, spans)
                elif has_room is None or has_room(item, copy):
                    self._judgements[item.pk][player] = copy
                    self._copies.append(copy)
                    self._copy_check_answer(originals, copy, is_first=index == 0)

    def save(self) -> None:
        Judgement.objects.bulk_create(self._copies)
        CheckAnswer.objects.bulk_create(self._check_answers)

    def _copy_check_answer(self, originals: list[Judgement], copy: Judgement, *, is_first: bool) -> None:
        """Of a split check, only the first half is charged with the marks that were taken back."""
        answers = [each.checkanswer for each in originals if hasattr(each, "checkanswer")]
        if len(answers) == len(originals):
            withdrawn = sum(answer.withdrawn for answer in answers) if is_first else 0
            copy.checkanswer = CheckAnswer(trust_id=answers[0].trust_id, withdrawn=withdrawn)
            self._check_answers.append(copy.checkanswer)


def _copy_of(originals: list[Judgement], item: Item, spans: list[Span]) -> Judgement:
    """Two joined judgements count as the earlier one, so a retraining between them leaves both out."""
    first = min(originals, key=lambda each: each.original_id or each.pk)
    return Judgement(
        item=item,
        player_id=first.player_id,
        spans=spans,
        left_out=any(each.left_out for each in originals),
        source_id=first.source_id,
        original_id=first.original_id or first.pk,
        created_at=first.created_at,
        hasty=first.hasty,
        discounted=first.discounted,
        suspect=first.suspect,
    )


class DetectionCopier:
    """Copies these detections, but not those that the task's own detectors will make again."""

    def __init__(self, task: Task, detections: QuerySet[Detection]) -> None:
        self._detections = _by_item(detections, "detector")
        self._runs_again = set(task.detectors.running().values_list("name", flat=True))
        self._copies: list[Detection] = []

    def copy(self, handover: Handover) -> None:
        for name in dict.fromkeys(name for item in handover.old for name in self._detections[item.pk]):
            given = [self._detections[item.pk].get(name) for item in handover.old]
            originals = [each for each in given if each]
            # A detector that learned from the sentence would not recognise it now, and so would vote on it.
            votes = all(each.votes for each in originals)
            if votes and (name in self._runs_again or None in given):
                continue
            scores = handover.moves.scores([scored_from_rows(each.spans if each else ()) for each in given])
            for item, found in zip(handover.new, scores, strict=True):
                if name not in self._detections[item.pk]:
                    copy = Detection(item=item, detector=name, spans=scored_to_rows(found), votes=votes)
                    copy.source_id, self._detections[item.pk][name] = originals[0].source_id, copy
                    self._copies.append(copy)

    def save(self) -> None:
        Detection.objects.bulk_create(self._copies)


def copy_decision_and_gold(handover: Handover) -> None:
    """Gold that a decision had corrected is wrong without it, so it is copied only with the decision.

    The two are copied in the order in which they were saved, as they are undone latest first.
    """
    decision = next((item.decision for item in handover.old if item.decision), None)
    given = [item.decision and item.decision.spans for item in handover.old]
    decided = handover.carried(given, "an expert's decision") if decision else []
    first = next((item for item in handover.old if item.gold is not None), None)
    if first and decision and not decided and first.role != "evaluation":
        handover.notices.add("a sentence's gold is left out with the decision that corrected it")
        return
    is_gold_later = first and decision and any(save.pk > decision.pk for save in _gold_saves(first))
    if first and not is_gold_later:
        _copy_gold(handover, first)
    if decision:
        _copy_decision(handover, decision, decided)
    if first and is_gold_later:
        _copy_gold(handover, first)


def _copy_decision(handover: Handover, first: Decision, carried: list[tuple[Item, list[Span]]]) -> None:
    """The copy has no earlier version, so undoing it leaves no decision."""
    for item, spans in carried:
        if item.decision is None:
            item.decision = item.decisions.create(
                spans=spans, expert_id=first.expert_id, created_at=first.created_at
            )
            item.save(update_fields=["decision"])
        handover.note_conflict("a sentence already has another decision", item.decision.spans, spans)


def _copy_gold(handover: Handover, first: Item) -> None:
    given = [item.gold if item.role == first.role else None for item in handover.old]
    carried = handover.carried(given, "a sentence's gold")
    saves = _copies_of_gold_save(handover, first) if carried else {}
    for item, spans in carried:
        if item.gold is None:
            item.gold, item.role, item.hint = spans, first.role, first.hint
            item.gold_source_id = first.gold_source_id
            item.save(update_fields=["gold", "role", "hint", "gold_source"])
            if item.pk in saves:
                saves[item.pk].save()
        handover.note_conflict(merging.OTHER_GOLD, item.gold, spans)


def _copies_of_gold_save(handover: Handover, first: Item) -> dict[int, Decision]:
    """If gold was saved in the editor, an unsaved copy of its latest save for each new item, by their ids.

    Undoing the copy passes over any earlier saves. It restores the imported gold if that fits, or else none.
    """
    if not (saves := _gold_saves(first)):
        return {}
    latest, earlier = saves[-1], [_before_gold_saves(item) for item in handover.old]
    given = [latest.spans if item is first else item.gold for item in handover.old]
    restored = handover.moved([values["gold"] for values in earlier])
    return {
        item.pk: Decision(
            item=item,
            spans=spans,
            role=latest.role,
            before=earlier[0] | {"gold": restored[index]} if restored else NO_GOLD,
            expert_id=latest.expert_id,
            created_at=latest.created_at,
        )
        for index, (item, spans) in enumerate(zip(handover.new, handover.moved(given), strict=False))
    }


def _before_gold_saves(item: Item) -> dict[str, Any]:
    """The imported gold that the item's saves replaced, with its role and hint."""
    states = (save.before or NO_GOLD for save in reversed(_gold_saves(item)))
    imported = next((state for state in states if state["gold_source_id"]), NO_GOLD)
    return {name: imported[name] for name in NO_GOLD}


def _gold_saves(item: Item) -> list[Decision]:
    return cast(list[Decision], vars(item)["gold_saves"])  # Loaded by `handovers`.


def copy_superseded(handovers: Sequence[Handover]) -> None:
    """So that undoing the import that replaced a layer still restores it, unless sentences were joined."""
    by_item = {each.old[0].pk: each for each in handovers if len(each.old) == 1}
    for row in Superseded.objects.filter(item__in=by_item).order_by("pk"):
        handover, carried = by_item[row.item_id], list[Any]()
        if row.layer == Layer.DETECTION:
            carried += map(scored_to_rows, handover.moves.scores([scored_from_rows(row.spans)]))
        else:
            carried += handover.moved([row.spans])
        shown = handover.moves.suggestion([suggestion_from(row.suggestion)])
        for item, spans, suggestion in zip(handover.new, carried, shown, strict=False):
            row.pk, row.item, row.spans, row.suggestion = None, item, spans, suggestion
            row.save(force_insert=True)


def copy_appeals(handovers: Sequence[Handover]) -> None:
    """An appeal whose mark does not fit the new tokens stays behind, which closes it."""
    by_item = {item.pk: each for each in handovers for item in each.old}
    copies = []
    for appeal in Appeal.objects.filter(item__in=by_item).order_by("pk"):
        handover, first_id = by_item[appeal.item_id], appeal.original_id or appeal.pk
        moved = handover.moved([[appeal.span] if item.pk == appeal.item_id else [] for item in handover.old])
        kept = {name: getattr(appeal, name) for name in ("player_id", "told", "created_at")}
        copies += [
            Appeal(item=item, original_id=first_id, **span._asdict(), **kept)
            for item, spans in zip(handover.new, moved, strict=False)
            for span in spans
        ]
    Appeal.objects.bulk_create(copies, ignore_conflicts=True)


def _by_item(rows: QuerySet[Any], key: str) -> dict[int, dict[Any, Any]]:
    grouped: dict[int, dict[Any, Any]] = defaultdict(dict)
    for row in rows.order_by("pk"):
        grouped[row.item_id][getattr(row, key)] = row
    return grouped
