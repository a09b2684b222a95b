"""Record what has changed since a task's published run, and decide when the task needs a new one.

A change to a few items is stored as `Change` rows, which `updates` applies with the run's model. A change
that affects the model as a whole also sets `Task.refit_revision`, which asks for a new run.
"""

from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Least
from django.utils import timezone

from corpora.db import sql
from corpora.events import AnswerChanged, Event, ItemsAdded, JudgementStored, SettingsChanged, VotesChanged
from corpora.models import Change, Task
from corpora.models.items import Items

# A task with up to this many judged items is refitted after any change. One change to more items than this
# is not recorded item by item, but left to a refit.
FEW_ITEMS = 1000
# A larger task is refitted when its changes reach one for every so many judged items, or the most.
ITEMS_A_CHANGE, MOST_CHANGES = 20, 2000
# With fewer changes, it is refitted once there has been none for this long.
QUIET = timedelta(minutes=5)

# A run reads these settings, for its silver or for what it then decides to deal.
_SETTINGS_READ = frozenset(
    {"overlap", "trust_bar", "judgements_wanted", "policy", "confidence", "former_labels", "language"}
    | {"experts", "detectors"}
)
# The task's row stays locked until the commit, so revisions become visible in order.
_RAISE_REVISION = "UPDATE corpora_task SET revision = revision + %s WHERE id = %s RETURNING revision"
_HAS_NO_RUN = Q(published_run=None, judgements_stored__gt=0)
_HAS_CHANGED = Q(revision__gt=F("published_run__revision"))


def react(event: Event) -> None:
    match event:
        case JudgementStored(task, judgement) if not judgement.left_out:
            revision = sql.first(_RAISE_REVISION, 1, task.pk)
            sql.create(Change(task_id=task.pk, item_id=judgement.item_id, revision=revision))
        case VotesChanged(task, items, lost=True):
            _record(task, items, needs_refit=True)
        case ItemsAdded(task, items) | VotesChanged(task, items):
            _record(task, items.filter(judged__gt=0), needs_refit=False)
        case AnswerChanged(task, items, involves_checks, changes_corpus) if involves_checks or changes_corpus:
            _record(task, items.filter(judged__gt=0), needs_refit=involves_checks)
        case SettingsChanged(task, names) if names & _SETTINGS_READ:
            ask_for_refit(task)


def ask_for_refit(task: Task) -> None:
    Task.objects.filter(pk=task.pk).update(revision=F("revision") + 1, refit_revision=F("revision") + 1)


def outdated() -> QuerySet[Task]:
    """The tasks whose silver may differ from what a run from scratch would give."""
    return Task.objects.filter(_HAS_NO_RUN | _HAS_CHANGED)


def stale() -> QuerySet[Task]:
    """The tasks with a change that their silver does not show yet, even through an update."""
    return Task.objects.filter(_cannot_be_updated() | (_HAS_CHANGED & has_unapplied_changes()))


def due(now: datetime) -> QuerySet[Task]:
    """The tasks that should get a new run now."""
    size, fitted_at = F("published_run__size"), F("published_run__revision")
    latest = Change.objects.filter(task=OuterRef("pk")).order_by("-revision").values("created_at")[:1]
    is_worth_it = (
        Q(published_run__size__lte=FEW_ITEMS)
        | Q(revision__gte=fitted_at + Least(size / ITEMS_A_CHANGE, MOST_CHANGES))
        | Q(changed_at__lte=now - QUIET)
    )
    rested = Task.objects.filter(aggregate_after__lte=now).alias(changed_at=Subquery(latest))
    return rested.filter(_cannot_be_updated() | (_HAS_CHANGED & is_worth_it))


def has_unapplied_changes() -> Exists:
    """A condition on tasks."""
    return Exists(Change.objects.filter(task=OuterRef("pk"), applied_at=None))


def _cannot_be_updated() -> Q:
    lacks_model = _HAS_CHANGED & Q(published_run__model__isnull=True)
    return _HAS_NO_RUN | lacks_model | Q(refit_revision__gt=F("published_run__revision"))


def _record(task: Task, items: Items, *, needs_refit: bool) -> None:
    ids = list(items.values_list("pk", flat=True)[: FEW_ITEMS + 1])
    if 0 < len(ids) <= FEW_ITEMS:
        revision, now = sql.first(_RAISE_REVISION, len(ids), task.pk), timezone.now()
        Change.objects.bulk_create(
            Change(task_id=task.pk, item_id=pk, revision=revision, created_at=now) for pk in ids
        )
    if len(ids) > FEW_ITEMS or (ids and needs_refit):
        ask_for_refit(task)
