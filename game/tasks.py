"""The game's Celery task, which beat sets off every few seconds."""

from celery import shared_task

from game import settling


@shared_task  # type: ignore[untyped-decorator]
def settle() -> None:
    settling.settle_due()
