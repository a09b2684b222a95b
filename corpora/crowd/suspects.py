"""Suspect work: judgements that are kept and aggregated, but do not use up their item's quota.

A judgement is suspect if `haste` finds its player too fast, or if the model gave it no weight. An expert's
never is, nor that of a player whom an owner has cleared. `Judgement.suspect` names the judgement's group.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from corpora import jobs
from corpora.crowd import haste
from corpora.db.bulk import id_list, short_transaction
from corpora.db.locks import exclusive
from corpora.events import SuspicionChanged, VotesChanged, announce
from corpora.items.loading import LoadedItem
from corpora.models import Item, Job, Judgement, Task, Trust
from spans.batches import batched

# The reasons. All who are too fast are one group. The name of a model's group is its reason, ":" and more.
FAST, BLIND, COPY = "fast", "blind", "copy"
_IS_FAST = Q(suspect=FAST)
_RETRY_AFTER = timedelta(minutes=5)
_REST_FACTOR = 4  # After a review, a task waits this many times as long as the review took.


def of(task: Task) -> QuerySet[Judgement]:
    return Judgement.objects.current(task).filter(suspect__isnull=False)


def by_item(task: Task) -> dict[int, dict[str, str]]:
    """The reason for each suspect judgement, by its item's id and then by pseudonym."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for item_id, name, group in of(task).values_list("item", "player__pseudonym", "suspect"):
        found[item_id][name] = reason_for(str(group))
    return dict(found)


def reason_for(group: str) -> str:
    return group.partition(":")[0]


def stored_name(group: str) -> str:
    """The model's name for a group may hold a pseudonym, which must not outlive a player's erasure."""
    return f"{reason_for(group)}:{hashlib.sha256(group.encode()).hexdigest()[:8]}"


def store_discounts(task: Task, results: Iterable[tuple[LoadedItem, Mapping[str, str]]]) -> None:
    """Record which judgements the model gave no weight. Call it before `priorities.set_from_run`.

    Each result is an item with its `Silver.discounted`. If nothing has changed, a batch costs one query.
    """
    for chunk in batched(results):
        found = {
            pk: stored_name(groups[name]) if name in groups else None
            for each, groups in chunk
            for name, pk in each.judgement_ids.items()
        }
        judgements = Judgement.objects.filter(item__in=id_list(each.item_id for each, _ in chunk))
        stored = dict(judgements.filter(discounted__isnull=False).values_list("pk", "discounted"))
        changed: dict[str | None, list[int]] = defaultdict(list)
        for pk, group in found.items():
            if group != stored.get(pk):
                changed[group].append(pk)
        if changed:
            with short_transaction():
                _lock_items(judgements)
                for group, ids in changed.items():
                    Judgement.objects.filter(pk__in=id_list(ids)).update(discounted=group)
                _set_groups(task, judgements, ranks_again=False)


def review(task: Task, players: Collection[int] = ()) -> None:
    """Find who is too fast now, so that their work becomes suspect and anyone else's counts again.

    An owner has begun or ceased to vouch for the `players`. The caller holds no transaction.
    """
    with exclusive("review"):
        started = timezone.now()
        task.refresh_from_db()
        fast, before = haste.too_fast(task), set(of(task).filter(_IS_FAST).values_list("pk", flat=True))
        theirs = Judgement.objects.filter(player__in=id_list(players), item__task=task)
        for ids in batched(sorted((fast ^ before).union(theirs.values_list("pk", flat=True)))):
            with short_transaction():
                _lock_items(judgements := Judgement.objects.filter(pk__in=id_list(ids)))
                _set_groups(task, judgements, Q(pk__in=id_list(fast.intersection(ids))))
        now = timezone.now()
        rests_until = now + _REST_FACTOR * (now - started)
        Task.objects.filter(pk=task.pk).update(reviewed_revision=task.revision, review_after=rests_until)


@contextmanager
def reviewed_afterwards(task: Task) -> Iterator[list[int]]:
    """A transaction for an owner's decision. Add to the list those for whom they begin or cease to vouch.

    The review comes after the commit, as the decision may lock the task's row, which comes after any item.
    The job is only for a worker to find if this process dies first.
    """
    players: list[int] = []
    with transaction.atomic():
        yield players
        job = Job.objects.create(kind=REVIEW.name, task=task, arguments={"players": players})
    review(task, players)
    Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).delete()


def queue_due(now: datetime) -> None:
    """Queue a review of each task whose votes have changed, if it has a hasty judgement."""
    under_way = Job.objects.filter(task=OuterRef("pk"), kind=REVIEW.name, state__in=Job.ACTIVE)
    changed = Task.objects.filter(revision__gt=F("reviewed_revision"), review_after__lte=now)
    for task in changed.filter(~Exists(under_way)).only("revision"):
        row = Task.objects.filter(pk=task.pk)
        if not haste.hasty_judgements(task).exists():
            row.update(reviewed_revision=task.revision)
            continue
        with short_transaction():
            row.update(review_after=now + _RETRY_AFTER)  # So that a failure is not repeated at every tick.
            ended = REVIEW.of(task).exclude(state__in=Job.ACTIVE)
            ended.exclude(state=Job.State.FAILED, arguments__has_key="players").delete()
            REVIEW.enqueue(task)


def _set_groups(
    task: Task, judgements: QuerySet[Judgement], is_fast: Q = _IS_FAST, *, ranks_again: bool = True
) -> None:
    """The only definition of `Judgement.suspect`. The caller has locked the judgements' items."""
    is_vouched_for = Exists(Trust.objects.filter(Trust.VOUCHED_FOR, task=task, player=OuterRef("player")))
    group = Case(
        When(is_vouched_for, then=None),
        When(is_fast, then=Value(FAST)),
        default=F("discounted"),
        output_field=TextField(),
    )
    none = Value("", TextField())
    compared = judgements.alias(old=Coalesce("suspect", none), new=Coalesce(group, none))
    if changed := dict(compared.exclude(old=F("new")).values_list("pk", "item")):
        Judgement.objects.filter(pk__in=id_list(changed)).update(suspect=group)
        announce(SuspicionChanged(task, items := Item.objects.filter(pk__in=id_list({*changed.values()}))))
        if ranks_again and task.is_adaptive:
            announce(VotesChanged(task, items))  # An item is ranked whenever its silver is computed.


def _lock_items(judgements: QuerySet[Judgement]) -> None:
    Item.objects.filter(pk__in=judgements.values("item")).lock()


def _review_in_job(job: Job, progress: jobs.Progress) -> None:
    review(job.its_task, **job.arguments)


REVIEW = jobs.JobType("review", "Looking for players who are too fast", _review_in_job, read_only=True)
