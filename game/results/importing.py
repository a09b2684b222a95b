"""Make an item of each imported sentence, with its gold, judgements and detections."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from django.utils import timezone

from corpora.crowd.players import ImportedAnnotators
from corpora.db.bulk import insert
from corpora.items import editing
from corpora.kinds import ItemWriter, NewSentence
from corpora.models import Detection, Detector, Import, Item, Judgement, Task, Trust
from corpora.models.items import status_of
from corpora.voters.detection import PendingItems, suitable_shipped
from spans.span import scored_to_rows


def add_shipped_detectors(task: Task, imported_detectors: Collection[str]) -> None:
    shipped = suitable_shipped(task)
    Detector.objects.bulk_create(Detector(task=task, name=name, kind=name) for name in shipped)
    task.best_detector = next(iter([*shipped, *imported_detectors]), "")
    task.save(update_fields=["best_detector"])


class SentenceItems(ItemWriter):
    def __init__(self, task: Task, source: Import, role: str | None, lengths: Counter[int]) -> None:
        super().__init__(task, source, role, lengths)
        self._detectors = set(task.detectors.running().values_list("name", flat=True))
        self._annotators = ImportedAnnotators(task)
        self._undetected = PendingItems()

    def write(self, new: Sequence[NewSentence]) -> None:
        sentences = [each.sentence for each in new]
        player_ids = self._annotators.ids({name for sentence in sentences for name in sentence.annotations})
        # Read for each chunk, as an owner may exclude someone during a long import.
        stopped = set(
            self.task.trusts.exclude(state=Trust.State.TRUSTED).values_list("player__pseudonym", flat=True)
        )
        item_ids = insert(Item, [self._item_row(each, stopped) for each in new])
        items, now = list(zip(item_ids, sentences, strict=True)), timezone.now()
        judgements = [
            {"item": item, "player": player_ids[name], "spans": marks}
            | {"left_out": name in stopped, "created_at": now, "source": self.source.pk, "original_id": None}
            | {"hasty": None, "discounted": None, "suspect": None, "seconds": None}
            | {"suggestion": sentence.assisted.get(name)}
            for item, sentence in items
            for name, marks in sentence.annotations.items()
        ]
        detections = [
            {
                "item": item,
                "detector": name,
                "spans": scored_to_rows(found),
                "votes": True,
                "source": self.source.pk,
            }
            for item, sentence in items
            for name, found in sentence.detectors.items()
        ]
        insert(Judgement, judgements)
        insert(Detection, detections)
        for item, sentence in items:
            if sentence.parse is None or not self._detectors <= sentence.detectors.keys():
                self._undetected.add(item)

    def finish(self, group: str) -> None:
        editing.show_new_items(self.task)
        self._undetected.store_jobs(self.task, group)

    @cached_property
    def _difficulties(self) -> dict[int, int]:
        """The difficulty, 0 to 4, of each sentence length: its quintile within the import."""
        difficulties, shorter, total = {}, 0, self.lengths.total()
        for length, count in sorted(self.lengths.items()):
            difficulties[length] = Item.POOLS * shorter // total if total >= Item.POOLS else 0
            shorter += count
        return difficulties

    def _item_row(self, new: NewSentence, stopped: set[str]) -> dict[str, Any]:
        sentence = new.sentence
        counted = len(sentence.annotations.keys() - stopped)
        needs_more = counted < self.task.judgements_wanted
        return {
            "task": self.task.pk,
            "sentence": new.id,
            "pool": self._difficulties.get(len(sentence.tokens), 0),
            "gold": sentence.gold,
            "position": new.position,
            "gold_source": None if sentence.gold is None else self.source.pk,
            "hint": "",
            "replacement": None,
            "role": sentence.role,
            "decision": None,
            "retired": False,
            "status": status_of(sentence.role, sentence.gold).value,
            "judged": len(sentence.annotations),
            "counted": counted,
            "claims": counted,
            "priority": (Item.UNRANKED if counted else Item.UNJUDGED) if needs_more else 0,
            "confident": False,
        }
