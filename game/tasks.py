"""The game's Celery task, which beat starts every few seconds."""

from celery import shared_task

from game.scores import settling


@shared_task  # type: ignore[untyped-decorator]
def settle() -> None:
    settling.settle_due(wait=False)
