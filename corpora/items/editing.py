"""The ways in which a task's items change. Each announces its change."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Max

from corpora.events import AnswerChanged, ItemsAdded, announce
from corpora.models import Corpus, Import, Item, Task
from spans import InputError


@contextmanager
def exclusive_edit(task: Task, *, even_archived: bool = False) -> Iterator[None]:
    """A transaction for changing a task's corpus. Raises `InputError` while an import is under way."""
    with transaction.atomic():
        Corpus.objects.select_for_update(no_key=True).get(pk=task.corpus_id)
        task.refresh_from_db()
        if task.deleted_at:
            raise InputError("the task has been deleted")
        if task.state == Task.State.ARCHIVED and not even_archived:
            raise InputError(f'the task "{task.slug}" is archived; resume it first')
        if Import.objects.filter(corpus=task.corpus_id, finished_at=None).exists():
            raise InputError("files are being imported into this task; try again when that has finished")
        yield


@transaction.atomic
def show_new_items(task: Task) -> None:
    """Make live all the items that were stored since the last call, by moving one id on the task."""
    shown = (
        Task.objects.select_for_update(no_key=True).values_list("last_live_item", flat=True).get(pk=task.pk)
    )
    if last := task.items.filter(pk__gt=shown).aggregate(last=Max("pk"))["last"]:
        Task.objects.filter(pk=task.pk).update(last_live_item=last)
        task.last_live_item = last
        announce(ItemsAdded(task, Item.objects.filter(task=task, pk__gt=shown, pk__lte=last)))


@transaction.atomic
def revise(task: Task, item_id: int, **values: Any) -> None:
    """Set an item's gold, role, hint, decision or `retired`. Setting what it already has does nothing."""
    row = Item.objects.filter(pk=item_id)
    before = row.select_for_update(no_key=True).get()
    if any(getattr(before, name) != value for name, value in values.items()):
        row.update(**values)
        announce(AnswerChanged(task, row, involves_checks="check" in (before.role, values.get("role"))))
