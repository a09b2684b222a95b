"""Correct a stored sentence: split it, join it to the next, split or join tokens, or fix a typo.

`spans.corrections` builds the corrected sentences, and `replacing` puts them in the old ones' place.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

from django.db.models import F, Q

import spans
from corpora import jobs, kinds
from corpora.db.bulk import insert
from corpora.items import documents, editing
from corpora.items.finding import digest_of, sentence_row
from corpora.items.loading import sentence_of
from corpora.models import Document, Flag, Item, Judgement, Replacement, Sentence, Task
from corpora.models.items import Items
from corpora.revising import replacing
from corpora.revising.copying import A_JUDGEMENT
from corpora.voters.detection import PendingItems
from spans import InputError, Notices, corrections
from spans.matching import OPENING, opening_text
from spans.sentence import MAX_TOKENS
from spans.wording import amounts

_LARGEST_NUMBER = 2**31 - 1

# Each action is given the old sentences, a token and a text.
ACTIONS: dict[str, Callable[[list[spans.Sentence], int, str], list[spans.Sentence]]] = {
    "split": lambda old, token, text: corrections.split(old[0], token),
    "join": lambda old, token, text: [corrections.join(*old)],
    "split-token": lambda old, token, text: [corrections.split_token(old[0], token, text)],
    "join-tokens": lambda old, token, text: [corrections.join_tokens(old[0], token)],
    "fix": lambda old, token, text: [corrections.fix(old[0], token, text)],
}


class Corrected(NamedTuple):
    items: list[int]
    follow_up: str  # The group of jobs that parse and detect. Workers have been woken.


class WouldLoseAnswers(InputError):
    def __init__(self, losses: Sequence[str]) -> None:
        super().__init__("; ".join(losses))
        self.losses = losses


def correct(
    task: Task,
    item_id: int,
    action: str,
    token: int,
    text: str,
    user: Any,
    notices: Notices,
    *,
    may_lose_answers: bool = True,
) -> Corrected:
    """Make one of the `ACTIONS`. Unless it `may_lose_answers`, one that would raises `WouldLoseAnswers`."""
    check_kind(task)
    if action not in ACTIONS:
        raise InputError(f'"{action}" is not a correction; choose from {", ".join(ACTIONS)}')
    with editing.exclusive_edit(task):
        old = _to_replace(task, item_id, with_next=action == "join")
        corrected = ACTIONS[action](list(map(sentence_of, old)), token, text)
        if max(len(sentence.tokens) for sentence in corrected) > MAX_TOKENS:
            raise InputError(f"a sentence may have at most {MAX_TOKENS:,} tokens")
        old_ids = [item.pk for item in old]
        moved = _in_the_way(old[0]) if len(corrected) > 1 else Item.objects.none()
        replacing.lock(Item.objects.filter(Q(pk__in=old_ids) | Q(pk__in=moved.values("pk"))))
        Item.objects.filter(pk__in=moved.values("pk")).update(position=F("position") + 1)
        Sentence.objects.filter(pk__in=moved.values("sentence")).update(number=F("number") + 1)

        new_ids = _store(task, old[0], corrected)
        replacement = Replacement.objects.create(task=task, old=old_ids, new=new_ids, user=user)
        replacing.carry_out(task, [replacement], unfit := Notices())
        losses = _count_lost_judgements(replacement)
        losses += (notice for notice in unfit if not notice.startswith(A_JUDGEMENT))
        if losses and not may_lose_answers:
            raise WouldLoseAnswers(losses)
        replacement.notices = losses + _pass_on_flags(task, replacement)
        replacement.save(update_fields=["notices"])
        _update_digest(old[0].sentence.document)
        follow_up = _queue_detection(task, new_ids)
    for notice in replacement.notices:
        notices.add(notice)
    return Corrected(new_ids, follow_up)


def check_kind(task: Task) -> None:
    if not kinds.of(task).items_are_sentences:
        raise InputError(f"the sentences of a {task.kind} task cannot be listed or corrected one by one")


def _to_replace(task: Task, item_id: int, *, with_next: bool) -> list[Item]:
    live = Item.objects.live().filter(task=task).select_related("sentence__document")
    if (item := live.filter(pk=item_id).first()) is None:
        raise InputError("this sentence has already been corrected or removed")
    if not with_next:
        return [item]
    if (following := documents.items_after(item).select_related("sentence__document").first()) is None:
        raise InputError("this is the last sentence of its document, so there is none to join it to")
    return [item, following]


def _in_the_way(item: Item) -> Items:
    """The items that must move up by one to free the next number: those up to the first gap."""
    later = documents.items_after(item).order_by()
    taken = set(later.values_list("sentence__number", flat=True))
    gap = next(number for number in count(item.sentence.number + 1) if number not in taken)
    if gap > _LARGEST_NUMBER:
        raise InputError(f"the document's sentence numbers would pass {_LARGEST_NUMBER:,}")
    return later.filter(sentence__number__lt=gap)


def _store(task: Task, old: Item, sentences: Sequence[spans.Sentence]) -> list[int]:
    origin = task.corpus_id, old.sentence.document_id, old.sentence.source_id
    items = Item.objects.bulk_create(
        Item(task=task, sentence_id=pk, pool=old.pool, position=old.position + index)
        for index, pk in enumerate(insert(Sentence, [sentence_row(each, *origin) for each in sentences]))
    )
    editing.show_new_items(task)
    return [item.pk for item in items]


def _count_lost_judgements(replacement: Replacement) -> list[str]:
    """A joined sentence's two judgements by one player count as one."""
    before, after = (
        Judgement.objects.filter(item__in=ids).values("player").distinct().count()
        for ids in (replacement.old, replacement.new)
    )
    if not (lost := before - after):
        return []
    outcome = "fits, so its place reopens" if lost == 1 else "fit, so their places reopen"
    rule = "; a join keeps only those of players who judged both sentences" * (len(replacement.old) > 1)
    return [f"{lost:,} of {amounts({'judgement': before})} no longer {outcome}{rule}"]


def _pass_on_flags(task: Task, replacement: Replacement) -> list[str]:
    """A correction answers the flags that say a sentence is broken, and no others. Returns any notice.

    So a retired sentence returns to play only if it had such a flag, and no other.
    """
    flags = Flag.objects.filter(item__in=replacement.old)
    unanswered = flags.exclude(reason__in=Flag.BROKEN)
    copies = [
        Flag(item_id=pk, player_id=flag.player_id, reason=flag.reason, created_at=flag.created_at)
        for flag in unanswered
        for pk in replacement.new
    ]
    Flag.objects.bulk_create(copies, ignore_conflicts=True)
    if not (retired := Item.objects.filter(pk__in=replacement.old, retired=True)):
        return []
    if not copies and not retired.filter(flags=None).exists():
        return ["the sentence was out of play after being flagged as broken, and is now back in play"]
    for pk in replacement.new:
        editing.revise(task, pk, retired=True)
    return ["the sentence stays out of play, as it may have been taken out for another reason"]


def _update_digest(document: Document) -> None:
    """A later file finds a document by its opening text, which may have changed."""
    opening = documents.items_of(document.pk).select_related("sentence__document")[:OPENING]
    Document.objects.filter(pk=document.pk).update(digest=digest_of(opening_text(map(sentence_of, opening))))


def _queue_detection(task: Task, item_ids: Sequence[int]) -> str:
    pending, group = PendingItems(), f"correction-{item_ids[0]}"
    for pk in item_ids:
        pending.add(pk)
    pending.store_jobs(task, group)
    jobs.start_group(group)
    return group
