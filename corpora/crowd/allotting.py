"""Which documents each of the workbench's annotators does, and how far they have got.

An owner can assign any document. Otherwise they are handed out in corpus order, and a share of them twice.
"""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from corpora.crowd import colleagues
from corpora.crowd.assignments import LEASE
from corpora.db import sql
from corpora.models import (
    Assignment,
    Corpus,
    Document,
    DocumentAssignment,
    Flag,
    Item,
    Judgement,
    Task,
    Trust,
    Workbench,
)
from corpora.models.items import Items
from spans import InputError


class Progress(NamedTuple):
    """One person's, in one document. Sentences that need nothing from them are in neither count."""

    document_id: int
    name: str
    done: int
    left: int

    @property
    def total(self) -> int:
        return self.done + self.left


class Totals(NamedTuple):
    handed_out: int  # The documents that anyone has.
    twice: int  # Those that two people have, or more.


def is_done_by(user_id: int) -> Q:
    """A condition on items: the user has judged it, or has asked the adjudicator about it."""
    own = {"item": OuterRef("pk"), "player__user": user_id}
    asked = Flag.objects.filter(**own, reason=Flag.Reason.UNSURE)
    return Q(Exists(Judgement.objects.filter(**own))) | Q(Exists(asked))


def has_room_for(user_id: int) -> Q:
    """A condition on items: its quota has a free slot, or one that the user holds. A check has no quota."""
    is_leased = Exists(Assignment.objects.filter(item=OuterRef("pk"), player__user=user_id))
    is_free = Q(claims__lt=F("task__judgements_wanted"), confident=False)
    return Q(status=Item.Status.CHECK) | Q(is_free | is_leased, status=Item.Status.IN_PLAY)


def waiting_for(task: Task, user_id: int) -> Items:
    """The sentences that still need this user, in the documents that they have."""
    own = task.document_assignments.filter(user=user_id).values("document")
    return _open_to(task, user_id).filter(sentence__document__in=own)


def next_to_suggest(task: Task, count: int) -> list[int]:
    """If suggestions are filled in, the ids of the items that each annotator will come to next."""
    if colleagues.settings_of(task).suggestions == Workbench.Suggestions.NEVER:
        return []
    users = task.document_assignments.values_list("user", flat=True).distinct()
    queues = (waiting_for(task, pk).after(None).values_list("pk", flat=True)[:count] for pk in users)
    return [pk for queue in queues for pk in queue]


def progress_of(task: Task, user_id: int) -> list[Progress]:
    """In the order in which they got the documents."""
    items = (
        Item.objects.live().latest_versions().filter(task=task, sentence__document__assignments__user=user_id)
    )
    is_done = is_done_by(user_id)
    rows = items.values_list("sentence__document", "sentence__document__name").annotate(
        done=Count("pk", filter=is_done), left=Count("pk", filter=~is_done & has_room_for(user_id))
    )
    own = task.document_assignments.filter(user=user_id).order_by("pk").values_list("document", flat=True)
    found = {row[0]: Progress._make(row) for row in rows}
    return [found[pk] for pk in own if pk in found]


def held(task: Task, now: datetime) -> QuerySet[DocumentAssignment]:
    """Those that count. An excluded annotator's documents must be done again."""
    stopped = task.trusts.filter(state=Trust.State.STOPPED, player__user__isnull=False).values("player__user")
    standing = task.document_assignments.filter(Q(expires_at=None) | Q(expires_at__gt=now))
    return standing.filter(document__is_removed=False).exclude(user__in=stopped)


def totals(task: Task, now: datetime) -> Totals:
    people = held(task, now).values("document").annotate(people=Count("pk"))
    return Totals(people.count(), people.filter(people__gt=1).count())


def has_work(task: Task, user: User, now: datetime) -> bool:
    """Whether `next_document` would find one."""
    return waiting_for(task, user.pk).exists() or _to_hand_out(task, user, now) is not None


@transaction.atomic
def next_document(task: Task, user: User, now: datetime) -> int | None:
    """The id of the user's first unfinished document. If they have none, this hands one out."""
    sql.lock(Corpus, task.corpus_id)
    task.document_assignments.filter(expires_at__lte=now).delete()
    is_unfinished = Exists(_open_to(task, user.pk).filter(sentence__document=OuterRef("document")))
    if own := task.document_assignments.filter(is_unfinished, user=user).order_by("pk").first():
        return own.document_id
    if document_id := _to_hand_out(task, user, now):
        task.document_assignments.create(document_id=document_id, user=user, expires_at=now + LEASE)
    return document_id


@transaction.atomic
def assign(task: Task, documents: Collection[Document], user: User, now: datetime) -> None:
    """All of them or none. One that the user has already stays theirs."""
    sql.lock(Corpus, task.corpus_id)
    if not colleagues.may_annotate(task, user):
        raise InputError("that person is not on the team, and has no invitation that stands")
    task.document_assignments.filter(expires_at__lte=now).delete()
    for document in documents:
        if held(task, now).filter(document=document).exclude(user=user).count() >= task.judgements_wanted:
            raise InputError(
                f'"{document.name}" has as many annotators as the task wants judgements for each sentence, '
                f"which is {task.judgements_wanted}; take it back from someone, or raise that number"
            )
        task.document_assignments.update_or_create(
            defaults={"expires_at": None}, document=document, user=user
        )


def take_back(task: Task, assignment_id: int) -> None:
    """Any judgements stay."""
    task.document_assignments.filter(pk=assignment_id).delete()


def take_back_unfinished(task: Task, user: User) -> None:
    unfinished = [each.document_id for each in progress_of(task, user.pk) if each.left]
    task.document_assignments.filter(user=user, document__in=unfinished).delete()


def _to_hand_out(task: Task, user: User, now: datetime) -> int | None:
    """Second passes are a random sample. They keep up with the first, so that agreement is known early."""
    if not (chosen := colleagues.settings_of(task)).hands_out:
        return None
    wanting = _open_to(task, user.pk).filter(status=Item.Status.IN_PLAY)
    so_far = totals(task, now)
    if task.judgements_wanted > 1 and 100 * so_far.twice < chosen.percent_twice * so_far.handed_out:
        people = held(task, now).values("document").annotate(people=Count("pk"))
        with_one = people.filter(people=1).values("document")
        is_wanting = Exists(wanting.filter(sentence__document=OuterRef("pk")))
        if second := Document.objects.filter(is_wanting, pk__in=with_one).order_by("?").first():
            return second.pk
    fresh = wanting.exclude(sentence__document__in=held(task, now).values("document"))
    return fresh.after(None).values_list("sentence__document", flat=True).first()


def _open_to(task: Task, user_id: int) -> Items:
    return Item.objects.live().filter(~is_done_by(user_id), has_room_for(user_id), task=task)
