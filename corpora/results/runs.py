"""Runs: fit a task's model, compute all its silver, and publish that by changing one pointer."""

from contextlib import nullcontext
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from corpora import jobs, kinds
from corpora.db.bulk import delete_at_once, delete_in_steps, short_transaction
from corpora.db.locks import exclusive
from corpora.events import RunPublished, announce
from corpora.models import Job, Run, Silver, Task
from corpora.results import changes, shards, silver, updates
from corpora.results.scanning import JudgementIds, scan
from spans.batches import batched

RETRY_AFTER = timedelta(minutes=5)
# After a run, a task waits this many times as long as the run took. So a large one is refitted less often.
REST_FACTOR = 4
# Tasks with more judgements than this take turns, or their runs could fill a worker's threads and memory.
LARGE = 50_000
_STEPS_A_PRUNING, _ROWS_A_STEP = 25, 2000


def aggregate(task: Task, progress: jobs.Progress = jobs.no_progress, job: Job | None = None) -> Run | None:
    """Make a run from scratch and publish it. A task that has never had a judgement gets none.

    Workers help with the shards, but none is needed. If `job` got as far as the shards before, it resumes.
    """
    started = timezone.now()
    task.refresh_from_db()
    if not task.judgements_stored and task.published_run_id is None:
        return None
    run = (job and _resumed(job)) or _fit(task, progress, job)
    shards.complete(run, progress)
    kinds.of(task).before_publishing(task, run)
    _publish(task, run, started)
    shards.of(run.pk).delete()
    return run


def pin_published(task: Task, now: datetime) -> int | None:
    """The published run's id. The run stays readable for a while, even if a newer one replaces it."""
    while run_id := Task.objects.values_list("published_run", flat=True).get(pk=task.pk):
        if Run.objects.filter(pk=run_id, published_by=task).update(pinned_until=now + Run.PIN):
            return run_id
    return None


def judgements_read(run_id: int) -> JudgementIds:
    """The judgements that the run was made from. Its updates have read later ones."""
    return JudgementIds(Run.objects.values_list("judgement_ids", flat=True).get(pk=run_id))


def frozen(task: Task, run: Run) -> Run:
    """The run as it was before any update, in rows that never change. One with a model must be copied."""
    if run.model is None:
        return run
    copy = Run.objects.get(pk=run.pk)
    copy.pk, copy.model, copy.pinned_until = None, None, timezone.now() + Run.PIN
    copy.save(force_insert=True)
    for chunk in batched(silver.load_consistent(task, run.pk, judgements_read(run.pk))):
        kept = ((each, spans) for each in chunk if (spans := each.sentence.spans) is not None)
        silver.write_rows(copy.pk, ((each, kinds.Prediction(spans, each.doubt)) for each, spans in kept))
    return copy


def queue_due(now: datetime) -> None:
    under_way = Job.objects.filter(task=OuterRef("pk"), kind=AGGREGATE.name, state__in=Job.ACTIVE)
    for task in changes.due(now).filter(~Exists(under_way)):
        with short_transaction():
            # Set the next attempt first, so that a run that fails is not retried at every tick.
            claim = Task.objects.filter(pk=task.pk, aggregate_after=task.aggregate_after)
            if claim.update(aggregate_after=now + RETRY_AFTER):
                # A job that a user started is kept, as they may be polling it.
                AGGREGATE.of(task).filter(user=None).exclude(state__in=Job.ACTIVE).delete()
                AGGREGATE.enqueue(task)


def prune(now: datetime) -> None:
    """Delete the runs that are not published, pinned or in a snapshot. A large one takes several calls."""
    for run in Run.objects.filter(published_by=None, snapshots=None, pinned_until__lt=now).only("pk"):
        if shards.of(run.pk).filter(state__in=Job.ACTIVE).exists():
            continue
        for _ in range(_STEPS_A_PRUNING):
            with short_transaction():
                if delete_at_once(Silver.objects.filter(run=run)[:_ROWS_A_STEP]) < _ROWS_A_STEP:
                    shards.of(run.pk).delete()
                    run.delete()
                    break


def _fit(task: Task, progress: jobs.Progress, job: Job | None) -> Run:
    """Fit on a sample, store the sample's silver, and queue shards for the other items."""
    kind, found = kinds.of(task), scan(task)
    fitted = kind.aggregate(task, found.sample, parameters := kind.run_parameters(task))
    run = Run.objects.create(
        task=task,
        method=fitted.method,
        parameters=parameters,
        revision=task.revision,
        size=len(found.sample) + len(found.others),
        judgement_ids=found.judgement_ids,
        annotators=fitted.annotators,
        model=fitted.model,
        untested_detectors=list(fitted.untested_detectors),
        pinned_until=timezone.now() + Run.PIN,
    )
    done = 0
    for chunk in batched(zip(found.sample, fitted.predictions, strict=True)):
        silver.store(task, run.pk, chunk)
        progress(done := done + len(chunk), run.size)
    with transaction.atomic():
        shards.queue(run, found.others)
        if job:
            Job.objects.filter(pk=job.pk).update(arguments={"run": run.pk})
    return run


def _resumed(job: Job) -> Run | None:
    """The run that an earlier attempt fitted, if its shards are still there."""
    run_id = job.arguments.get("run", 0)
    earlier = Run.objects.filter(Exists(shards.of(run_id)), pk=run_id, published_by=None)
    now = timezone.now()
    return earlier.get() if earlier.filter(pinned_until__gt=now).update(pinned_until=now + Run.PIN) else None


def _publish(task: Task, run: Run, started: datetime) -> None:
    with updates.caught_up(task, run):
        now = timezone.now()
        with short_transaction():
            task = Task.objects.select_for_update(no_key=True).get(pk=task.pk)
            # A slow run must not replace one that read more.
            newer = Run.objects.filter(published_by=task, revision__gt=run.revision)
            if not (task.deleted_at or newer.exists()):
                task.published_run = run
            task.aggregate_after = now + REST_FACTOR * (now - started)
            task.save(update_fields=["published_run", "aggregate_after"])
            Run.objects.filter(pk=run.pk).update(pinned_until=now)
            announce(RunPublished(task))
    delete_in_steps(task.changes.filter(revision__lte=run.revision))


def _aggregate_in_job(job: Job, progress: jobs.Progress) -> None:
    is_large = job.its_task.judgements_stored > LARGE
    with exclusive("large-run", wait=False) if is_large else nullcontext(True) as has_turn:
        if not has_turn:
            raise jobs.Postponed("Waiting for the aggregation of another large task")
        aggregate(job.its_task, progress, job)


AGGREGATE = jobs.JobType("aggregate", "Aggregation", _aggregate_in_job, read_only=True)
