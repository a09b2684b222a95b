"""Who has a task open. Written when a player comes, goes or asks for a round, and never on a move."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from corpora.db import sql
from corpora.items import lookups
from corpora.models import Player, Task

# Someone who has not asked for a round in this long is not worth waiting for.
ACTIVE_FOR = timedelta(minutes=3)

_MINE = "task_id = %s AND player_id = %s"
_ARRIVE = """
INSERT INTO game_presence (task_id, player_id, connection, room, seen_at) VALUES (%s, %s, %s, %s, %s)
ON CONFLICT (task_id, player_id)
DO UPDATE SET connection = excluded.connection, room = excluded.room, seen_at = excluded.seen_at
"""
_WAITING = """
SELECT player_id FROM game_presence w
WHERE task_id = %s AND room = %s AND waiting_until > %s AND player_id NOT IN ({})
ORDER BY waiting_until LIMIT 1
"""
_PLAYING = """
SELECT 1 FROM game_presence
WHERE task_id = %s AND room = '' AND seen_at > %s AND player_id <> %s AND connection <> '' LIMIT 1
"""


def arrive(task: Task, player: Player, connection: str, room: str, now: datetime) -> None:
    sql.change(_ARRIVE, task.pk, player.pk, connection, room, now)


def leave(task: Task, player: Player, connection: str, now: datetime) -> None:
    """Mark the player as gone, unless a newer socket has opened since, as happens on a reload."""
    gone = "UPDATE game_presence SET connection = '', seen_at = %s, waiting_until = NULL"
    sql.change(f"{gone} WHERE {_MINE} AND connection = %s", now, task.pk, player.pk, connection)


def anyone_else_playing(task: Task, player: Player, now: datetime) -> bool:
    return bool(sql.first(_PLAYING, task.pk, now - ACTIVE_FOR, player.pk))


def hold(task: Task, player: Player) -> datetime | None:
    """Lock the player's row, so that nobody else seats them. Returns when their wait ends."""
    statement = f"SELECT waiting_until FROM game_presence w WHERE {_MINE}{sql.locking('w')}"
    return sql.as_utc(sql.first(statement, task.pk, player.pk))


def hold_partner(task: Task, room: str, now: datetime, but: Sequence[Player]) -> Player | None:
    """Lock and return the player who has waited longest, skipping any whom another deal has locked."""
    found = _longest_waiting(task, room, now, but, sql.locking("w", skip=True))
    return lookups.players(found, found)[found] if found else None


def anyone_waiting(task: Task, room: str, now: datetime, but: Sequence[Player]) -> bool:
    return _longest_waiting(task, room, now, but) is not None


def set_wait(task: Task, players: Iterable[Player], until: datetime | None, now: datetime) -> None:
    """For one or two players."""
    ids = [player.pk for player in players]
    update = "UPDATE game_presence SET waiting_until = %s, seen_at = %s"
    sql.change(f"{update} WHERE task_id = %s AND player_id IN (%s, %s)", until, now, task.pk, ids[0], ids[-1])


def _longest_waiting(
    task: Task, room: str, now: datetime, but: Sequence[Player], locking: str = ""
) -> int | None:
    statement = _WAITING.format(", ".join(["%s"] * len(but))) + locking
    player_id: int | None = sql.first(statement, task.pk, room, now, *(player.pk for player in but))
    return player_id
