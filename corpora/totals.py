"""A task's running totals, over the items in play."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Case, Count, F, IntegerField, Sum, When
from django.db.models.functions import Least

from corpora import sql
from corpora.models import Item, Task
from corpora.models.tasks import Items

_ADD = """
UPDATE corpora_task
SET sentences_in_play = sentences_in_play + %s, judgements_stored = judgements_stored + %s,
    judgements_collected = judgements_collected + %s, revision = revision + %s
WHERE id = %s
"""


def add(task: Task, *, sentences: int = 0, stored: int = 0, collected: int = 0, votes: bool = False) -> None:
    """`votes` asks for a new run. Call this last in a transaction, as it locks the task's row."""
    sql.change(_ADD, sentences, stored, collected, int(votes), task.pk)


@contextmanager
def changing(task: Task, items: Items, *, votes: bool = False) -> Iterator[None]:
    """A transaction in which these items may change in any way."""
    with transaction.atomic():
        lock(items)
        before = _count(items)
        yield
        after = _count(items)
        if votes or after != before:
            add(task, sentences=after[0] - before[0], collected=after[1] - before[1], votes=votes)


def lock(items: Items) -> None:
    """In order, and before their task's row, so that no two transactions wait for each other."""
    list(items.select_for_update(no_key=True, of=["self"]).order_by("pk").values_list("pk"))


def recount(task: Task) -> None:
    """After the number of judgements wanted has changed."""
    with transaction.atomic():
        Task.objects.select_for_update(no_key=True).get(pk=task.pk)
        sentences, collected = _count(Item.objects.filter(task=task))
        Task.objects.filter(pk=task.pk).update(sentences_in_play=sentences, judgements_collected=collected)


def _count(items: Items) -> tuple[int, int]:
    """An item that is confident enough counts as having all its judgements."""
    wanted = F("task__judgements_wanted")
    has = Case(
        When(confident=True, then=wanted), default=Least("counted", wanted), output_field=IntegerField()
    )
    found = items.in_play().aggregate(sentences=Count("pk"), collected=Sum(has, default=0))
    return found["sentences"], found["collected"]
