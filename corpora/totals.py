"""A task's running totals. Tutorial and retired sentences are not in play, and want no judgements."""

from django.db import transaction
from django.db.models import Count, F, IntegerField, Sum, Value
from django.db.models.functions import Least

from corpora.models import Item, Task


def add(task: Task, *, sentences: int = 0, stored: int = 0, collected: int = 0) -> None:
    Task.objects.filter(pk=task.pk).update(
        sentences_in_play=F("sentences_in_play") + sentences,
        judgements_stored=F("judgements_stored") + stored,
        judgements_collected=F("judgements_collected") + collected,
    )


def recount(task: Task) -> None:
    """After the number of judgements wanted has changed."""
    with transaction.atomic():
        wanted = Task.objects.select_for_update(no_key=True).get(pk=task.pk).judgements_wanted
        counts = (
            Item.objects.in_play()
            .filter(task=task)
            .aggregate(
                sentences_in_play=Count("pk"),
                judgements_collected=Sum(
                    Least("judged", Value(wanted), output_field=IntegerField()), default=0
                ),
            )
        )
        Task.objects.filter(pk=task.pk).update(**counts)
