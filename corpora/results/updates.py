"""Updates: between runs, recompute the silver of the items that have changed, with the published run's model.

Only the holder of the lock "silver" changes a published run's rows, or publishes another run.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q
from django.utils import timezone

from corpora import kinds
from corpora.db.bulk import SIZE, id_list
from corpora.db.locks import exclusive
from corpora.events import SilverUpdated, announce
from corpora.models import Change, Run, Task
from corpora.results import changes, silver
from spans.batches import batched

_LOCK = "silver"

logger = logging.getLogger(__name__)


def apply_due(*, wait: bool = True) -> None:
    """Apply all the recorded changes. The tasks take turns, so that one's backlog delays no other."""
    updatable = Task.objects.filter(changes.has_unapplied_changes(), published_run__model__isnull=False)
    has_backlog = True
    while has_backlog:
        with exclusive(_LOCK, wait=wait) as is_only_updater:
            tasks = list(updatable.defer("guidelines", "label_guide")) if is_only_updater else []
            has_backlog = SIZE in [_apply_newest(task) for task in tasks]


@contextmanager
def caught_up(task: Task, run: Run) -> Iterator[None]:
    """Repeat in a new run the updates that were made while it ran, and pause updates so it can be published.

    Otherwise those items' silver would go back in time. Most of the work is done before the pause.
    """
    # An update of an earlier change may have overwritten the priorities that the new run set.
    is_missed = Q(revision__gt=run.revision, applied_at__isnull=False) | Q(applied_at__gte=run.created_at)
    repeated: set[int] = set()

    def repeat() -> None:
        missed = dict(task.changes.filter(is_missed).values_list("pk", "item"))
        item_ids = sorted({missed[pk] for pk in missed.keys() - repeated})
        if item_ids and (model := silver.model_of(task, run.pk)):
            task.refresh_from_db()
            for some in batched(item_ids):
                _recompute(task, run.pk, model, some)
        repeated.update(missed)

    repeat()
    with exclusive(_LOCK):
        repeat()
        yield


def _apply_newest(task: Task) -> int:
    """Apply one page of changes, and return how many. The newest come first, as a player may be waiting."""
    page = dict(task.changes.filter(applied_at=None).order_by("-id").values_list("pk", "item")[:SIZE])
    is_applied = False
    try:
        if task.published_run_id and (model := silver.model_of(task, task.published_run_id)):
            _recompute(task, task.published_run_id, model, sorted(set(page.values())))
            is_applied = True
    except (InterfaceError, OperationalError):
        raise  # The next attempt may reach the database.
    except Exception:
        logger.exception("The silver of the task %s could not be updated, so it will be refitted", task.slug)
    with transaction.atomic():
        Change.objects.filter(pk__in=id_list(page)).update(applied_at=timezone.now())
        if is_applied:
            announce(SilverUpdated(task))
        else:
            changes.ask_for_refit(task)
    return len(page)


def _recompute(task: Task, run_id: int, model: kinds.Predictor, item_ids: Sequence[int]) -> None:
    """An item that has left the corpus, or has lost its last vote, loses its silver."""
    results = silver.predict(model, silver.load_judged(task, item_ids))
    silver.store(task, run_id, results, replacing=item_ids)
