"""Who has begun a task's tutorial, and who has finished or skipped it."""

from corpora.crowd import trust
from corpora.models import Enrolment, Player, Task


def begin(task: Task, player: Player) -> None:
    """Record that the player opened the tutorial, so that the dashboard can say how many finish it."""
    Enrolment.objects.get_or_create(task=task, player=player, defaults={"finished_tutorial": None})


def end(task: Task, player: Player, *, finished: bool) -> None:
    """The caller holds a transaction. A later skip does not undo finishing."""
    own = Enrolment.objects.filter(task=task, player=player)
    own.exclude(finished_tutorial=True).update(finished_tutorial=finished)
    if finished:
        trust.retrained(task, player)


def is_over(task: Task, player: Player) -> bool:
    return Enrolment.objects.filter(task=task, player=player, finished_tutorial__isnull=False).exists()
