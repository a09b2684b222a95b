"""Attach a file's gold, judgements and detections to sentences that the task already has.

Each layer is compared with what is stored, and staged as an `Attachment`. `apply` then adds them all at once.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Exists, OuterRef, Subquery
from django.utils import timezone

from corpora.crowd.players import ImportedAnnotators
from corpora.db.bulk import id_list, insert
from corpora.events import AnswerChanged, VotesChanged, announce
from corpora.models import Attachment, Detection, Import, Item, Judgement, Superseded, Task, Trust
from corpora.models.items import KNOWN_ANSWER, Items
from corpora.models.revisions import Layer
from spans import Sentence, merging
from spans.carrying import carry_layers
from spans.formats import Source
from spans.matching import Match, has_spans
from spans.span import scored_to_rows

_GOLD, _JUDGEMENT, _DETECTION = Layer.values
_KNOWN = "known"  # In place of a layer, for an item's known answer.
_CONFLICTS: dict[str, str] = {
    Layer.GOLD: merging.OTHER_GOLD,
    Layer.JUDGEMENT: merging.OTHER_ANSWER,
    Layer.DETECTION: merging.OTHER_DETECTION,
}
_ADD_JUDGEMENTS = f"""
INSERT INTO corpora_judgement (item_id, player_id, spans, suggestion, source_id, created_at, left_out)
SELECT item_id, player_id, spans, suggestion, source_id, %s, EXISTS (
    SELECT 1 FROM corpora_trust t
    WHERE task_id = %s AND t.player_id = a.player_id AND state <> '{Trust.State.TRUSTED}'
)
FROM corpora_attachment a WHERE source_id = %s AND layer = '{Layer.JUDGEMENT}'
ORDER BY id ON CONFLICT DO NOTHING
"""
_ADD_DETECTIONS = f"""
INSERT INTO corpora_detection (item_id, detector, spans, source_id, votes)
SELECT item_id, name, spans, source_id, true
FROM corpora_attachment WHERE source_id = %s AND layer = '{Layer.DETECTION}'
ORDER BY id ON CONFLICT DO NOTHING
"""

# One layer of one item: the item's id, the layer, and a judgement's player or a detection's detector.
Slot = tuple[int, str, int | str | None]


class Version(NamedTuple):
    """What fills a slot. `name` is as in `Attachment`."""

    rows: list[Any]
    name: str
    source_id: int | None  # `None` if it was made in the site.
    hint: str = ""
    suggestion: Sequence[Any] | None = None


class Attacher:
    """`counts` has the "sentences" that gain something, the "conflicts", and the amount of each layer."""

    def __init__(self, task: Task, staged: Import, *, replace: bool) -> None:
        self._task, self._staged, self._replace = task, staged, replace
        self._annotators = ImportedAnnotators(task)
        self.counts = Counter[str]()

    def add(self, matches: Iterable[Match], source: Source) -> None:
        offered, rows = list(self._offered(matches, source)), []
        stored, has_gained = self._stored([slot for slot, _, _ in offered])
        for slot, version, where in offered:
            (item_id, layer, owner), present = slot, stored.get(slot)
            if self._adds_nothing(layer, version, present, stored.get((item_id, _KNOWN, None))):
                continue
            if present and not self._settle_conflict(slot, present, source, where):
                continue
            stored[slot] = version
            self.counts[layer] += len(version.rows) if layer == Layer.GOLD else 1
            row = {"source": self._staged.pk, "item": item_id, "layer": layer, "replaces": bool(present)}
            row |= {"player_id": owner if layer == Layer.JUDGEMENT else None, "name": version.name}
            rows.append(row | {"spans": version.rows, "hint": version.hint, "suggestion": version.suggestion})
        self.counts["sentences"] += len({row["item"] for row in rows} - has_gained)
        insert(Attachment, rows)

    def _offered(self, matches: Iterable[Match], source: Source) -> Iterator[tuple[Slot, Version, str]]:
        """Each of the file's layers on the stored tokens, with its location in the file."""
        given: list[tuple[int, Sentence, str]] = []
        for sentences, known in matches:
            if any(map(has_spans, sentences)):
                where, targets = merging.location(source, sentences[0]), [each.sentence for each in known]
                carried = carry_layers(sentences, targets, source.notices, where)
                given += ((each.id, layers, where) for each, layers in zip(known, carried, strict=True))
        items = dict(
            Item.objects.filter(sentence__in=id_list(pk for pk, _, _ in given)).values_list("sentence", "pk")
        )
        players = self._annotators.ids({name for _, layers, _ in given for name in layers.annotations})
        own = self._staged.pk
        for pk, layers, where in given:
            if layers.gold is not None:
                hint = str(layers.extra.get("hint") or "")
                yield (items[pk], _GOLD, None), Version(layers.gold, layers.role, own, hint), where
            for name, spans in layers.annotations.items():
                version = Version(spans, "", own, suggestion=layers.assisted.get(name))
                yield (items[pk], _JUDGEMENT, players[name]), version, where
            for name, scored in layers.detectors.items():
                yield (items[pk], _DETECTION, name), Version(scored_to_rows(scored), name, own), where

    def _stored(self, slots: Sequence[Slot]) -> tuple[dict[Slot, Version], set[int]]:
        """What the slots' items have, with this import's attachments. Also the items that have such."""
        found: dict[Slot, Version] = {}
        ids = {layer: id_list({pk for pk, other, _ in slots if other == layer}) for layer in Layer.values}
        columns = ("pk", KNOWN_ANSWER, "gold", "role", "gold_source", "hint")
        for pk, known, *gold in Item.objects.filter(pk__in=ids[_GOLD]).values_list(*columns):
            if gold[0] is not None:
                found[pk, _GOLD, None] = Version(*gold)
            if known is not None:
                found[pk, _KNOWN, None] = Version(known, "", None)
        judgements = Judgement.objects.filter(item__in=ids[_JUDGEMENT])
        given = judgements.values_list("item", "player", "spans", "source", "suggestion")
        for pk, player, rows, source_id, shown in given:
            found[pk, _JUDGEMENT, player] = Version(rows, "", source_id, suggestion=shown)
        detections = Detection.objects.filter(item__in=ids[_DETECTION])
        for pk, name, rows, source_id in detections.values_list("item", "detector", "spans", "source"):
            found[pk, _DETECTION, name] = Version(rows, name, source_id)
        staged = Attachment.objects.filter(source=self._staged, item__in=id_list({pk for pk, _, _ in slots}))
        staged_rows = staged.values_list("item", "layer", "player_id", "name", "spans")
        for pk, layer, who, name, rows in staged_rows:
            found[pk, layer, name if layer == _DETECTION else who] = Version(rows, name, self._staged.pk)
        return found, {row[0] for row in staged_rows}

    def _adds_nothing(
        self, layer: str, given: Version, present: Version | None, known: Version | None
    ) -> bool:
        def agrees(other: Version | None) -> bool:
            return other is not None and self._comparable(other.rows) == self._comparable(given.rows)

        if layer != Layer.GOLD:
            return agrees(present)
        # An export gives a decision as adjudicated gold. The default role says nothing about the role.
        is_same_role = present is not None and given.name in ("evaluation", present.name)
        return (given.name == "adjudicated" and agrees(known)) or (is_same_role and agrees(present))

    def _comparable(self, rows: list[Any]) -> set[tuple[Any, ...]]:
        renamed = self._task.former_labels
        return {(start, end, renamed.get(label, label), *score) for start, end, label, *score in rows}

    def _settle_conflict(self, slot: Slot, present: Version, source: Source, where: str) -> bool:
        """Give the notice, and return whether the file's version replaces the present one."""
        (item_id, layer, owner), cause = slot, _CONFLICTS[slot[1]]
        self.counts["conflicts"] += 1
        if present.source_id == self._staged.pk:
            source.notices.add(f"{cause} in these files, so the first is kept", where)
        elif layer == Layer.JUDGEMENT and present.source_id is None:
            source.notices.add(f"{cause}, which is kept as they gave it in this site", where)
        elif not self._replace:
            source.notices.add(f"{cause}, which is kept; see --replace", where)
        else:
            source.notices.add(f"{cause}, which is replaced", where)
            Superseded.objects.create(
                replaced_by=self._staged,
                item_id=item_id,
                layer=layer,
                player_id=owner if isinstance(owner, int) else None,
                name=present.name,
                spans=present.rows,
                hint=present.hint,
                suggestion=present.suggestion,
                source_id=present.source_id,
            )
            return True
        return False


def attached_items(staged: Import, **conditions: Any) -> Items:
    return Item.objects.filter(pk__in=Attachment.objects.filter(source=staged, **conditions).values("item"))


def apply(task: Task, staged: Import) -> None:
    """Move the import's attachments to their own tables. The caller has locked their items."""
    ours = Attachment.objects.filter(source=staged, item=OuterRef("item"), replaces=True)
    replacing = attached_items(staged, replaces=True)
    Judgement.objects.filter(Exists(ours.filter(player_id=OuterRef("player"))), item__in=replacing).delete()
    Detection.objects.filter(
        Exists(ours.filter(layer=Layer.DETECTION, name=OuterRef("detector"))), item__in=replacing
    ).delete()
    with connection.cursor() as cursor:
        cursor.execute(
            _ADD_JUDGEMENTS, [connection.ops.adapt_datetimefield_value(timezone.now()), task.pk, staged.pk]
        )
        cursor.execute(_ADD_DETECTIONS, [staged.pk])

    gold = Attachment.objects.filter(source=staged, item=OuterRef("pk"), layer=Layer.GOLD)
    with_gold = attached_items(staged, layer=Layer.GOLD)
    had_checks = with_gold.filter(role="check").exists()
    values = {
        field: Subquery(gold.values(column))
        for field, column in [("gold", "spans"), ("role", "name"), ("hint", "hint")]
    }
    if with_gold.update(gold_source=staged, **values):
        announce(AnswerChanged(task, with_gold, had_checks or with_gold.filter(role="check").exists()))
    if (with_votes := attached_items(staged, layer__in=[Layer.JUDGEMENT, Layer.DETECTION])).exists():
        announce(VotesChanged(task, with_votes))
    Attachment.objects.filter(source=staged).delete()
