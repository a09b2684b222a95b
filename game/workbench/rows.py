"""What an annotator may see of a document: its text, their own work, and the answers to their questions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper

from corpora.crowd import allotting
from corpora.crowd.annotating import TAKES_ANSWERS
from corpora.items.loading import as_played, relabelled, sentence_of
from corpora.models import Flag, Item, Judgement, Task
from game.workbench import suggesting
from spans.span import spans_from_rows


def rows_of(task: Task, user_id: int, item_ids: Sequence[int], now: datetime) -> list[dict[str, Any]]:
    """One for each sentence. `workbench-rows.js` describes the fields."""
    has_room = ExpressionWrapper(allotting.has_room_for(user_id), BooleanField())
    loaded = Item.objects.select_related("sentence__document", "decision").annotate(has_room=has_room)
    by_id = loaded.in_bulk(item_ids)
    items = [by_id[pk] for pk in item_ids if pk in by_id]
    own = {"item__in": item_ids, "player__user": user_id}
    judged = dict(Judgement.objects.filter(**own).values_list("item", "spans"))
    asked = set(Flag.objects.filter(**own, reason=Flag.Reason.UNSURE).values_list("item", flat=True))
    unjudged = [item for item in items if item.pk not in judged and vars(item)["has_room"]]
    suggestions = suggesting.offered(task, user_id, unjudged, now)

    def row(item: Item) -> dict[str, Any]:
        sentence, marks = sentence_of(item), relabelled(task, spans_from_rows(judged.get(item.pk, ())))
        if item.pk in asked and item.decision and item.status == Item.Status.ADJUDICATED:
            state, marks = "answered", as_played(task, item.decision.spans)
        elif item.status not in TAKES_ANSWERS:
            state = "closed"
        elif item.pk in asked:
            state = "asked"
        elif item.pk in judged:
            state = "saved"
        else:
            state = "open" if vars(item)["has_room"] else "closed"
        text = {"id": item.pk, "tokens": sentence.tokens, "spaces": sentence.spaces}
        own_part = {"state": state, "isDone": item.pk in judged or item.pk in asked, "marks": marks}
        return text | own_part | {"suggestion": suggestions.get(item.pk)}

    return list(map(row, items))
