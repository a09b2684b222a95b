"""Shards: the jobs that apply a run's model to the items outside its sample, on any number of workers."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from corpora import jobs
from corpora.models import Item, Job, Run, Silver
from corpora.results import silver
from corpora.results.scanning import JudgementIds
from spans import InputError
from spans.batches import batched

ITEMS_A_SHARD = 10_000


def queue(run: Run, item_ids: Sequence[int]) -> None:
    """`item_ids` are ascending. The jobs have no task, as the run's own job shows their progress."""
    Job.objects.bulk_create(
        Job(
            kind=SHARD.name,
            group=_group(run.pk),
            total=len(some),
            arguments={"run": run.pk, "items": [some[0], some[-1]]},
        )
        for some in batched(item_ids, ITEMS_A_SHARD)
    )
    jobs.start_group(_group(run.pk))


def of(run_id: int) -> QuerySet[Job]:
    return Job.objects.filter(group=_group(run_id))


def complete(run: Run, progress: jobs.Progress) -> None:
    """Do the run's shards along with any workers. If one fails, raise `InputError` and drop them all."""
    jobs.complete(of(run.pk), lambda done, total: progress(run.size - total + done, run.size))
    if failed := of(run.pk).filter(state=Job.State.FAILED).first():
        of(run.pk).delete()
        raise InputError(f"a part of the aggregation failed: {failed.error}")


def _apply(job: Job, progress: jobs.Progress) -> None:
    """Compute the rows that the run still lacks, so that a second attempt resumes the first."""
    run = Run.objects.defer("model", "annotators").select_related("task").get(pk=job.arguments["run"])
    Run.objects.filter(pk=run.pk).update(pinned_until=timezone.now() + Run.PIN)
    if not (model := silver.model_of(run.task, run.pk)):
        raise InputError("the run's model was saved by another release")
    is_done = Exists(Silver.objects.filter(run=run.pk, item=OuterRef("pk")))
    lacking = Item.objects.filter(~is_done, task=run.task, pk__range=job.arguments["items"], judged__gt=0)
    item_ids, read = (
        list(lacking.order_by("pk").values_list("pk", flat=True)),
        JudgementIds(run.judgement_ids),
    )
    done = job.total - len(item_ids)
    for some in batched(item_ids):
        items = silver.load_judged(run.task, some, only=read)
        silver.store(run.task, run.pk, silver.predict(model, items))
        progress(max(done := done + len(some), 0), job.total)


def _group(run_id: int) -> str:
    return f"run-{run_id}"


SHARD = jobs.JobType("shard", "Applying the model", _apply, read_only=True, one_per_process=True)
