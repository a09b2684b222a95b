"""Silver: aggregate a task's votes into a run, and publish the run by changing one pointer."""

import zlib
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from struct import Struct

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from corpora import jobs, kinds
from corpora.crowd import priorities
from corpora.db import sql
from corpora.db.bulk import delete_in_steps, short_transaction
from corpora.events import (
    AnswerChanged,
    Event,
    ItemsAdded,
    JudgementStored,
    RunPublished,
    SettingsChanged,
    VotesChanged,
    announce,
)
from corpora.items.loading import load_items
from corpora.models import Item, Job, Run, Silver, Task
from corpora.results.adjudication import sharpest_doubt
from spans.batches import batched
from spans.span import scored_to_rows

# How long an unpublished run is kept: long enough to write it, or to export it.
PIN = timedelta(hours=1)
RETRY_AFTER = timedelta(minutes=5)
# After a run, a task waits this many times as long as the run took. So a large one is aggregated less often.
REST_FACTOR = 4
# A run reads these settings, for its silver or for what it then decides to deal.
_SETTINGS_READ = frozenset(
    {"overlap", "trust_bar", "judgements_wanted", "policy", "confidence", "former_labels", "language"}
    | {"experts", "detectors"}
)
# Judgement ids are stored as the differences between them, which compress well.
_STEP = Struct("<q")


def react(event: Event) -> None:
    """Raise the task's revision if a new run could differ from the published one. `queue_due` sees that."""
    match event:
        case JudgementStored(judgement=judgement):
            is_outdated = not judgement.left_out
        case VotesChanged(lost=True) | AnswerChanged(changes_corpus=True):
            is_outdated = True
        case (
            ItemsAdded(items=items)
            | VotesChanged(items=items)
            | AnswerChanged(items=items, involves_checks=True)
        ):
            is_outdated = items.filter(judged__gt=0).exists()
        case SettingsChanged(names=names):
            is_outdated = bool(names & _SETTINGS_READ)
        case _:
            is_outdated = False
    if is_outdated:
        sql.change("UPDATE corpora_task SET revision = revision + 1 WHERE id = %s", event.task.pk)


def outdated() -> QuerySet[Task]:
    """The tasks that have changed since their published run began, or that have judgements but no run."""
    has_no_run = Q(published_run=None, judgements_stored__gt=0)
    return Task.objects.filter(has_no_run | Q(revision__gt=F("published_run__revision")))


def aggregate(task: Task, progress: jobs.Progress = jobs.no_progress) -> Run | None:
    """Make a run and publish it. A task that has never had a judgement gets none."""
    started, kind = timezone.now(), kinds.of(task)
    task.refresh_from_db()
    if not task.judgements_stored and task.published_run_id is None:
        return None
    judged = Item.objects.live().filter(task=task, judged__gt=0)
    loaded = [each for each in load_items(task, among=judged) if each.judgement_ids]
    silver = kind.aggregate(task, loaded, parameters := kind.run_parameters(task))
    run = Run.objects.create(
        task=task,
        method=silver.method,
        parameters=parameters,
        revision=task.revision,
        judgement_ids=_pack(pk for each in loaded for pk in each.judgement_ids.values()),
        annotators=silver.annotators,
        pinned_until=timezone.now() + PIN,
    )
    rows = (
        Silver(
            run=run,
            item_id=each.item_id,
            spans=scored_to_rows(spans),
            judged=len(each.judgement_ids),
            doubt=doubt,
            sharpest_doubt=sharpest_doubt(each.sentence, spans),
        )
        for each, spans, doubt in zip(loaded, silver.spans, silver.doubt, strict=True)
    )
    done = 0
    for chunk in batched(rows):
        with short_transaction():
            Silver.objects.bulk_create(chunk)
        progress(done := done + len(chunk), len(loaded))
    if task.is_adaptive:
        priorities.set_from_run(task, zip(loaded, silver.spans, silver.doubt, strict=True))
    kind.before_publishing(task, run)
    _publish(run, started)
    return run


def pin_published(task: Task, now: datetime) -> int | None:
    """The published run's id. The run stays readable for a while, even if a newer one replaces it."""
    while run_id := Task.objects.values_list("published_run", flat=True).get(pk=task.pk):
        if Run.objects.filter(pk=run_id, published_by=task).update(pinned_until=now + PIN):
            return run_id
    return None


def judgements_read(run: Run) -> list[int]:
    """The ids of the judgements that the run read. Commits land out of order, so a highest id won't do."""
    return list(accumulate(step for (step,) in _STEP.iter_unpack(zlib.decompress(run.judgement_ids))))


def queue_due(now: datetime) -> None:
    """Queue a run for each outdated task that has rested long enough."""
    under_way = Job.objects.filter(task=OuterRef("pk"), kind=AGGREGATE.name, state__in=Job.ACTIVE)
    for task in outdated().filter(~Exists(under_way), aggregate_after__lte=now):
        with short_transaction():
            # Set the next attempt first, so that a run that fails is not retried at every tick.
            claim = Task.objects.filter(pk=task.pk, aggregate_after=task.aggregate_after)
            if claim.update(aggregate_after=now + RETRY_AFTER):
                # A job that a user started is kept, as they may be polling it.
                AGGREGATE.of(task).filter(user=None).exclude(state__in=Job.ACTIVE).delete()
                AGGREGATE.enqueue(task)


def prune(now: datetime) -> None:
    """Delete the runs that are not published, pinned or in a snapshot."""
    for run in Run.objects.filter(published_by=None, snapshots=None, pinned_until__lt=now).only("pk"):
        delete_in_steps(Silver.objects.filter(run=run))
        run.delete()


def _aggregate_in_job(job: Job, progress: jobs.Progress) -> None:
    aggregate(job.its_task, progress)


def _publish(run: Run, started: datetime) -> None:
    now = timezone.now()
    with short_transaction():
        task = Task.objects.select_for_update(no_key=True).get(pk=run.task_id)
        # A slow run must not replace one that read more.
        if task.published_run is None or task.published_run.revision <= run.revision:
            task.published_run = run
        task.aggregate_after = now + REST_FACTOR * (now - started)
        task.save(update_fields=["published_run", "aggregate_after"])
        Run.objects.filter(pk=run.pk).update(pinned_until=now)
        announce(RunPublished(task))


def _pack(ids: Iterable[int]) -> bytes:
    return zlib.compress(b"".join(_STEP.pack(b - a) for a, b in pairwise([0, *sorted(ids)])))


AGGREGATE = jobs.JobType("aggregate", "Aggregation", _aggregate_in_job, read_only=True)
