"""Who has a task open. Written when a player comes, goes or asks for a round, and never on a move."""

from datetime import datetime, timedelta

from corpora.models import Player, Task
from game.models import Presence

# Someone who has not asked for a round in this long is not worth waiting for.
ACTIVE_FOR = timedelta(minutes=3)


def arrive(task: Task, player: Player, connection: str, room: str, now: datetime) -> None:
    Presence.objects.bulk_create(
        [Presence(task=task, player=player, connection=connection, room=room, seen_at=now)],
        update_conflicts=True,
        unique_fields=["task", "player"],
        update_fields=["connection", "room", "seen_at"],
    )


def leave(task: Task, player: Player, connection: str, now: datetime) -> None:
    """On a reload the old socket may shut after the new one opens, so only the latest counts."""
    mine = Presence.objects.filter(task=task, player=player, connection=connection)
    mine.update(connection="", seen_at=now, waiting_until=None)


def anyone_else_playing(task: Task, player: Player, now: datetime) -> bool:
    recent = Presence.objects.filter(task=task, room="", seen_at__gt=now - ACTIVE_FOR)
    return recent.exclude(player=player).exclude(connection="").exists()


def gone_since(task: Task, player: Player) -> datetime | None:
    gone = Presence.objects.filter(task=task, player=player, connection="")
    return gone.values_list("seen_at", flat=True).first()
