"""Correct a sentence: split it, join it to the next, split or join tokens, or fix a typo.

Each action only builds the corrected sentences. `replacing` then puts them in the old ones' place.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from django.db.models import F, Q

import spans
from corpora import jobs
from corpora.db.bulk import insert
from corpora.items import editing
from corpora.items.finding import sentence_row
from corpora.items.loading import sentence_of
from corpora.models import Item, Replacement, Sentence, Task
from corpora.models.items import Items
from corpora.revising import replacing
from corpora.voters.detection import PendingItems
from spans import InputError, Notices
from spans.carrying import squeezed
from spans.sentence import MAX_TOKENS, locate

ACTIONS = ("split", "join", "split-token", "join-tokens", "fix")


def correct(
    task: Task, item_id: int, action: str, token: int, text: str, user: Any, notices: Notices
) -> list[int]:
    """Returns the ids of the new items. `token` counts from 0.

    "split" starts a new sentence at the token, and "join-tokens" joins it to the next one. "split-token"
    takes the token as `text` with a space at each cut. "fix" replaces its text, or with no text deletes it.
    """
    if action not in ACTIONS:
        raise InputError(f'"{action}" is not a correction; choose from {", ".join(ACTIONS)}')
    with editing.exclusive_edit(task):
        live = Item.objects.live().filter(task=task).select_related("sentence__document")
        if (item := live.filter(pk=item_id).first()) is None:
            raise InputError("this sentence has already been corrected or removed")
        later = live.filter(
            sentence__document=item.sentence.document_id, sentence__number__gt=item.sentence.number
        )
        old = [item, *(later.order_by("sentence__number")[:1] if action == "join" else ())]
        corrected = _corrected(list(map(sentence_of, old)), action, token, text)
        moved = _in_the_way(later, item.sentence.number + 1) if len(corrected) > 1 else later.none()
        replacing.lock(
            Item.objects.filter(Q(pk__in=[each.pk for each in old]) | Q(pk__in=moved.values("pk")))
        )
        Item.objects.filter(pk__in=moved.values("pk")).update(position=F("position") + 1)
        Sentence.objects.filter(pk__in=moved.values("sentence")).update(number=F("number") + 1)
        new = _store(task, item, corrected)
        replacement = Replacement.objects.create(task=task, old=[each.pk for each in old], new=new, user=user)
        replacing.carry_out(task, [replacement], notices)
        return new


def _corrected(old: list[spans.Sentence], action: str, token: int, text: str) -> list[spans.Sentence]:
    sentence = replace(old[0], parse=None)
    tokens, offsets = sentence.tokens, sentence.offsets
    if action == "join":
        return [_joined(old)]
    last = token + (action == "join-tokens")
    if not (action == "split") <= token <= last < len(tokens):
        raise InputError(
            f"that cannot be done at token {token} of a sentence with the tokens 0 to {len(tokens) - 1}"
        )
    (start, _), (_, end) = offsets[token], offsets[last]
    cuts_contraction = offsets[token - 1 : token] == [offsets[token]] and token > 0
    if cuts_contraction or (action != "split" and offsets[last + 1 : last + 2] == [offsets[last]]):
        raise InputError(f'"{sentence.text[start:end]}" is stored as several words; join them first')
    if action == "split":
        rest = [(a - start, b - start) for a, b in offsets[token:]]
        first = replace(sentence, tokens=tokens[:token], text=sentence.text[:start], offsets=offsets[:token])
        return [
            first,
            replace(
                sentence,
                tokens=tokens[token:],
                text=sentence.text[start:],
                offsets=rest,
                number=sentence.number + 1,
                extra={},
            ),
        ]
    words = sentence.text[start:end]
    if action == "join-tokens":
        return [_retyped(sentence, token, last, words, [words])]
    if any(unicodedata.category(char) in ("Cc", "Cs") for char in squeezed(text)):
        raise InputError("the text holds a control character")
    if action == "split-token" and (squeezed(text) != squeezed(words) or len(text.split()) < 2):
        raise InputError(f'type "{words}" with a space wherever it should be cut')
    if action == "fix" and text.strip() == words:
        raise InputError(f'"{words}" is what the sentence already says')
    return [
        _retyped(sentence, token, token, words if action == "split-token" else text.strip(), text.split())
    ]


def _joined(old: list[spans.Sentence]) -> spans.Sentence:
    if len(old) == 1:
        raise InputError("this is the last sentence of its document, so there is none to join it to")
    first, second = old
    text = first.text + second.text
    offsets = first.offsets + [
        (start + len(first.text), end + len(first.text)) for start, end in second.offsets
    ]
    return replace(
        first,
        tokens=first.tokens + second.tokens,
        text=text,
        offsets=offsets,
        parse=None,
        extra=second.extra | first.extra,
    )


def _retyped(
    sentence: spans.Sentence, first: int, last: int, words: str, tokens: list[str]
) -> spans.Sentence:
    """The sentence with the tokens from `first` to `last` replaced by these, whose text is `words`."""
    (start, _), (_, end), text = sentence.offsets[first], sentence.offsets[last], sentence.text
    if not tokens and (start == 0 or text[start - 1].isspace()):
        end = (
            sentence.offsets[last + 1][0] if last + 1 < len(sentence.offsets) else len(text)
        )  # And its space.
    inside, shift = locate(tokens, words), len(words) - (end - start)
    if inside is None:
        raise InputError(f'"{words}" cannot be cut there')
    offsets = [(start + a, start + b) for a, b in inside] + [
        (a + shift, b + shift) for a, b in sentence.offsets[last + 1 :]
    ]
    tokens = sentence.tokens[:first] + tokens + sentence.tokens[last + 1 :]
    if not tokens:
        raise InputError("that is the sentence's only word; take the sentence out of play instead")
    return replace(
        sentence,
        tokens=tokens,
        text=text[:start] + words + text[end:],
        offsets=sentence.offsets[:first] + offsets,
    )


def _in_the_way(later: Items, number: int) -> Items:
    """The items that must move up by one to free the number: those up to the first gap in the numbering."""
    taken = set(later.values_list("sentence__number", flat=True))
    return later.filter(sentence__number__lt=next(each for each in count(number) if each not in taken))


def _store(task: Task, old: Item, sentences: Sequence[spans.Sentence]) -> list[int]:
    if max(len(sentence.tokens) for sentence in sentences) > MAX_TOKENS:
        raise InputError(f"a sentence may have at most {MAX_TOKENS:,} tokens")
    rows = [
        sentence_row(each, task.corpus_id, old.sentence.document_id, old.sentence.source_id)
        for each in sentences
    ]
    items = Item.objects.bulk_create(
        Item(task=task, sentence_id=pk, pool=old.pool, position=old.position + index)
        for index, pk in enumerate(insert(Sentence, rows))
    )
    editing.show_new_items(task)
    pending = PendingItems()
    for item in items:
        pending.add(item.pk)
    pending.store_jobs(task, group := f"correction-{items[0].pk}")
    jobs.start_group(group)
    return [item.pk for item in items]
