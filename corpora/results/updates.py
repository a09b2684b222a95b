"""Updates: between runs, recompute the silver of the items that have changed, with the published run's model.

Only the holder of the lock `LOCK` changes a published run's rows, or publishes another run.
"""

import logging
from collections.abc import Sequence

from django.db import InterfaceError, OperationalError, transaction

from corpora import kinds
from corpora.db.bulk import SIZE, id_list
from corpora.db.locks import exclusive
from corpora.events import SilverUpdated, announce
from corpora.models import Change, Task
from corpora.results import changes, silver
from spans.batches import batched

LOCK = "silver"

logger = logging.getLogger(__name__)


def apply_due(*, wait: bool = True) -> None:
    """Apply all the recorded changes. The tasks take turns, so that one's backlog delays no other."""
    updatable = Task.objects.filter(changes.has_unapplied_changes(), published_run__model__isnull=False)
    has_backlog = True
    while has_backlog:
        with exclusive(LOCK, wait=wait) as is_only_updater:
            tasks = list(updatable.defer("guidelines", "label_guide")) if is_only_updater else []
            has_backlog = SIZE in [_apply_newest(task) for task in tasks]


def catch_up(task: Task, run_id: int, since: int) -> int:
    """Apply the changes after the revision `since` to an unpublished run. Returns the revision reached."""
    task.refresh_from_db()
    changed = set(task.changes.filter(revision__gt=since).values_list("item", flat=True))
    if changed and (model := silver.model_of(task, run_id)):
        for item_ids in batched(sorted(changed)):
            _recompute(task, run_id, model, item_ids)
    return task.revision


def _apply_newest(task: Task) -> int:
    """Apply one page of changes, and return how many. The newest come first, as a player may be waiting."""
    page = dict(task.changes.filter(applied=False).order_by("-id").values_list("pk", "item")[:SIZE])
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
        Change.objects.filter(pk__in=id_list(page)).update(applied=True)
        if is_applied:
            announce(SilverUpdated(task))
        else:
            changes.ask_for_refit(task)
    return len(page)


def _recompute(task: Task, run_id: int, model: kinds.Predictor, item_ids: Sequence[int]) -> None:
    """An item that has left the corpus, or has lost its last vote, loses its silver."""
    results = silver.predict(model, silver.load_judged(task, item_ids))
    silver.store(task, run_id, results, replacing=item_ids)
