"""Make an item of each imported sentence, with its gold, judgements and detections."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.utils import timezone

from corpora.db.bulk import insert
from corpora.items import editing
from corpora.kinds import ItemWriter
from corpora.models import Detection, Detector, Import, Item, Judgement, Player, Task, Trust
from corpora.models.items import status_of
from corpora.voters.detection import PendingItems, suitable_shipped
from spans import Sentence
from spans.batches import batched
from spans.span import scored_to_rows


def add_shipped_detectors(task: Task, imported_detectors: Collection[str]) -> None:
    shipped = suitable_shipped(task)
    Detector.objects.bulk_create(Detector(task=task, name=name, kind=name, active=True) for name in shipped)
    task.best_detector = next(iter([*shipped, *imported_detectors]), "")
    task.save(update_fields=["best_detector"])


class SentenceItems(ItemWriter):
    def __init__(self, task: Task, source: Import, role: str | None, lengths: Counter[int]) -> None:
        super().__init__(task, source, role, lengths)
        self._detectors = set(task.detectors.filter(active=True).values_list("name", flat=True))
        self._player_ids: dict[str, int] = {}
        self._undetected = PendingItems()

    def write(self, sentences: Sequence[Sentence], sentence_ids: Sequence[int]) -> None:
        self._add_players({name for sentence in sentences for name in sentence.annotations})
        # Read for each chunk, as an owner may exclude someone during a long import.
        stopped = set(
            self.task.trusts.filter(state=Trust.State.STOPPED).values_list("player__pseudonym", flat=True)
        )
        rows = [self._item_row(*pair, stopped) for pair in zip(sentences, sentence_ids, strict=True)]
        items, now = list(zip(insert(Item, rows), sentences, strict=True)), timezone.now()
        judgements = [
            {"item": item, "player": self._player_ids[name], "spans": marks}
            | {"left_out": name in stopped, "created_at": now, "source": None, "original_id": None}
            for item, sentence in items
            for name, marks in sentence.annotations.items()
        ]
        detections = [
            {"item": item, "detector": name, "spans": scored_to_rows(found), "votes": True, "source": None}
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

    def _item_row(self, sentence: Sentence, sentence_id: int, stopped: set[str]) -> dict[str, Any]:
        role = (
            self.role
            if self.role and sentence.role == "evaluation" and sentence.gold is not None
            else sentence.role
        )
        counted = len(sentence.annotations.keys() - stopped)
        needs_more = counted < self.task.judgements_wanted
        return {
            "task": self.task.pk,
            "sentence": sentence_id,
            "pool": self._difficulties.get(len(sentence.tokens), 0),
            "gold": sentence.gold,
            "position": 0,
            "gold_source": None,
            "hint": "",
            "replacement": None,
            "role": role,
            "decision": None,
            "retired": False,
            "status": status_of(role, sentence.gold).value,
            "judged": len(sentence.annotations),
            "counted": counted,
            "claims": counted,
            "priority": (Item.UNRANKED if counted else Item.UNJUDGED) if needs_more else 0,
            "confident": False,
        }

    def _add_players(self, names: set[str]) -> None:
        # A pseudonym from one of this site's own exports is the same person again.
        ours = Player.objects.filter(Q(imported_into=self.task) | Q(imported_into=None))
        for chunk in batched(sorted(names - self._player_ids.keys())):
            self._player_ids |= dict(ours.filter(pseudonym__in=chunk).values_list("pseudonym", "pk"))
            players = Player.objects.bulk_create(
                Player(pseudonym=name, imported_into=self.task)
                for name in chunk
                if name not in self._player_ids
            )
            self._player_ids |= {player.pseudonym: player.pk for player in players}
