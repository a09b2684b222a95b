"""Correct a sentence as an owner would, and read the corpus back in bracket notation."""

from corpora.models import Item, Task
from corpora.revising import correcting
from spans import Notices, to_brackets
from spans.span import spans_from_rows


def current():
    return list(Item.objects.live().after(None))


def correct(index, action, token=0, text=""):
    """Correct the sentence at this place in the corpus. Returns the notices."""
    correcting.correct(
        Task.objects.get(), current()[index].pk, action, token, text, None, notices := Notices()
    )
    return list(notices)


def shown(item, rows):
    return None if rows is None else to_brackets(item.sentence.tokens, spans_from_rows(rows))


def judgements():
    """Each current sentence's judgements."""
    return [[shown(item, each.spans) for each in item.judgements.order_by("player")] for item in current()]
