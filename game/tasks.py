"""The game's Celery tasks, which beat starts every few seconds."""

from celery import shared_task
from django.utils import timezone

from game.learner import scheduling
from game.scores import settling


@shared_task  # type: ignore[untyped-decorator]
def settle() -> None:
    settling.settle_due(wait=False)


@shared_task  # type: ignore[untyped-decorator]
def queue_learning() -> None:
    scheduling.queue_due(timezone.now())
