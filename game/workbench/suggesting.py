"""The spans that are filled in for an annotator. They are signed, so a judgement records what was shown."""

import random
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.core import signing

from corpora.crowd import allotting, colleagues
from corpora.models import Item, Judgement, Task, Workbench
from corpora.models.people import suggestion_from
from game.rounds import bots
from spans import InputError
from spans.sentence import Suggestion


def offered(task: Task, user_id: int, items: Sequence[Item], now: datetime) -> dict[int, dict[str, Any]]:
    """For some sentences of one document, by id: the `spans`, and the `signed` record to send back.

    Only one person gets a sentence's suggestion, or the detector would have a say through each of them.
    """
    when = colleagues.settings_of(task).suggestions
    if when == Workbench.Suggestions.NEVER or not items:
        return {}
    holders = allotting.held(task, now).filter(document=items[0].sentence.document_id).order_by("pk")
    if holders.values_list("user", flat=True).first() not in (user_id, None):
        return {}
    assisted = Judgement.objects.filter(item__in=items, suggestion__isnull=False, left_out=False)
    spent, found = set(assisted.values_list("item", flat=True)), {}
    for item in items:
        is_drawn = when == Workbench.Suggestions.ALWAYS or random.Random(item.pk).random() < 0.5
        if is_drawn and item.pk not in spent and (suggestion := _best(task, item)):
            found[item.pk] = {"spans": suggestion.spans, "signed": _signer(item).sign_object(suggestion)}
    return found


def shown(item: Item, signed: str) -> Suggestion | None:
    try:
        return suggestion_from(_signer(item).unsign_object(signed)) if signed else None
    except signing.BadSignature:
        raise InputError("the suggestion is not one that this site made for the sentence") from None


def _best(task: Task, item: Item) -> Suggestion | None:
    if (found := bots.detection(task, item, task.best_detector, Task.Setting.HIGH_F1)) is None:
        return None
    return Suggestion(found[0], [span for span in found[1] if span.label in (task.labels or [""])])


def _signer(item: Item) -> signing.Signer:
    return signing.Signer(salt=f"suggestion-{item.pk}")
