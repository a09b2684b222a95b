"""Aggregate a task's votes into a run, and publish it by swapping one pointer."""

import zlib
from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from struct import Struct

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from corpora import jobs, kinds, priorities
from corpora.adjudication import sharpest_doubt
from corpora.bulk import delete_gently, short_transaction
from corpora.loading import LoadedItem, load_items
from corpora.models import Item, Job, Run, Silver, Task
from spans.batches import batched
from spans.span import scored_to_rows

# Long enough to write a run, or to export one.
PIN = timedelta(hours=1)
RETRY_AFTER = timedelta(minutes=5)
# A task rests this many times as long as its last run took, so a large one is aggregated less often.
REST_FACTOR = 4
SEED = 0
# Ids are stored as the steps between them, which compress well.
_STEP = Struct("<q")


def aggregate(task: Task, progress: jobs.Progress = jobs.no_progress) -> Run | None:
    """Make and publish a run. Without judgements there is none."""
    started = timezone.now()
    task.refresh_from_db()
    judged = Item.objects.live().filter(task=task, judged__gt=0)
    if not judged.exists():
        return None
    loaded = [each for each in load_items(task, among=judged) if each.judgement_ids]
    kind = kinds.named(task.kind)
    silver = kind.aggregate(task, loaded) if kind else _aggregate_spans(loaded)
    run = Run.objects.create(
        task=task,
        method=silver.method,
        parameters=silver.parameters,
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
    for batch in batched(rows):
        with short_transaction():
            Silver.objects.bulk_create(batch)
        progress(done := done + len(batch), len(loaded))
    if kind:
        kind.after_run(task, run)
    elif task.is_adaptive:
        priorities.set_from_run(task, zip(loaded, silver.spans, silver.doubt, strict=True))
    _publish(run, started)
    return run


def refresh(task: Task, progress: jobs.Progress = jobs.no_progress) -> None:
    """Aggregate, unless the published run has read every vote."""
    if not Run.objects.filter(published_by=task, revision=F("task__revision")).exists():
        aggregate(task, progress)


def pin_published(task: Task, now: datetime) -> int | None:
    """The published run's id. The run stays readable for a while, even if a newer one replaces it."""
    while run_id := Task.objects.values_list("published_run", flat=True).get(pk=task.pk):
        if Run.objects.filter(pk=run_id, published_by=task).update(pinned_until=now + PIN):
            return run_id
    return None


def judgements_read(run: Run) -> list[int]:
    """A highest id would not do, because commits land out of order."""
    return list(accumulate(step for (step,) in _STEP.iter_unpack(zlib.decompress(run.judgement_ids))))


def queue_due(now: datetime) -> None:
    """Queue a run for each task whose votes have changed since its published one."""
    for task in _due(now):
        with short_transaction():
            # Put off first: a run that fails is tried again later, not at every tick.
            claim = Task.objects.filter(pk=task.pk, aggregate_after=task.aggregate_after)
            if claim.update(aggregate_after=now + RETRY_AFTER):
                own = task.jobs.filter(kind=Job.Kind.AGGREGATE, user=None)  # Someone may be polling another.
                own.exclude(state__in=jobs.ACTIVE).delete()
                jobs.enqueue(Job.Kind.AGGREGATE, task)


def prune(now: datetime) -> None:
    for run in Run.objects.filter(published_by=None, snapshots=None, pinned_until__lt=now).only("pk"):
        delete_gently(Silver.objects.filter(run=run))
        run.delete()


def _aggregate_spans(loaded: list[LoadedItem]) -> kinds.Aggregated:
    import aggregation  # With NumPy and SciPy, it would add half a second to every command.

    silver = aggregation.aggregate([each.sentence for each in loaded], aggregation.DEFAULT, seed=SEED)
    rates = {name: asdict(rates) for name, rates in silver.annotators.items()}
    return kinds.Aggregated(aggregation.DEFAULT, {"seed": SEED}, rates, silver.spans, silver.doubt)


def _due(now: datetime) -> QuerySet[Task]:
    under_way = Job.objects.filter(task=OuterRef("pk"), kind=Job.Kind.AGGREGATE, state__in=jobs.ACTIVE)
    return Task.objects.filter(
        Q(published_run=None) | Q(revision__gt=F("published_run__revision")),
        ~Exists(under_way),
        revision__gt=0,
        aggregate_after__lte=now,
    ).filter(Exists(Item.objects.live().filter(task=OuterRef("pk"), judged__gt=0)))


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


def _pack(ids: Iterable[int]) -> bytes:
    return zlib.compress(b"".join(_STEP.pack(b - a) for a, b in pairwise([0, *sorted(ids)])))
