"""Choose the sentence for a round: by difficulty, by the adaptive policy's priority, or in story order."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from corpora.crowd.choosing import Unseen
from corpora.db import sql
from corpora.items import lookups
from corpora.models import Batch, Item, Player, Task
from game.rounds import headings, sets

_BEFORE_THE_START = -1
_LAST_IN_STORY = """
SELECT item_id FROM game_seat s
WHERE player_id = %s AND finished_at IS NOT NULL AND task_id = %s
    AND (SELECT story AND room = %s FROM game_round WHERE id = s.round_id)
ORDER BY finished_at DESC, id DESC LIMIT 1
"""

Players: TypeAlias = Mapping[Player, sets.SetProgress]


class Pick(NamedTuple):
    """An item with room for so many votes. `replaced` is the item that a check replaces."""

    item: Item
    votes: int
    replaced: Item | None = None


def pick(task: Task, players: Players, room: str = "", *, check: bool) -> Pick | None:
    """An item new to them all, with room for as many of their votes as possible, or else just for fun.

    A newcomer gets a trivial sentence only if no other has room for as many votes.
    A check takes all their votes, so it replaces only an item that would too.
    """
    unseen = Unseen(task, players)
    has_newcomer = any(each.is_newcomer for each in players.values())
    choices = [Unseen(task, players, avoid=headings.is_trivial), unseen] if has_newcomer else [unseen]
    pool = min(len(each.outcomes) for each in players.values())
    place = max(_place_in_story(task, player, room) for player in players) if task.is_story else 0
    for votes in range(len(players), -1, -1):
        for among in choices:
            if task.is_story:
                found = _in_story(among, votes, place, checks=votes == len(players) and task.check_share > 0)
            else:
                found = _in_pool(among, votes, pool, check=check and votes == len(players))
            if found:
                return found
    last_resort = None if task.is_story else unseen.check_like(None)
    return Pick(last_resort, len(players)) if last_resort else None


def pick_paid(task: Task, batch: Batch, *, check: bool) -> Pick | None:
    """Never in story order, as a batch must begin with checks wherever they are."""
    unseen = Unseen(task, [batch.player])
    if (item := unseen.needing_votes(pool=batch.done % Item.POOLS)) is None:
        return None
    alike = unseen.check_like(None if batch.is_qualifying else item) if check else None
    return Pick(alike, 1, item) if alike else Pick(item, 1)


def _in_pool(unseen: Unseen, votes: int, pool: int, *, check: bool) -> Pick | None:
    if (item := unseen.needing_votes(votes, pool)) is None:
        return None
    alike = unseen.check_like(item) if check else None
    return Pick(alike, votes, item) if alike else Pick(item, votes)


def _in_story(unseen: Unseen, votes: int, place: int, *, checks: bool) -> Pick | None:
    """The next sentence from this place on. After the last one, any that were passed over get their turn."""
    for start in dict.fromkeys([place, _BEFORE_THE_START]):
        item = unseen.next_in_story(votes, start)
        if checks and (check := unseen.check_leading_to(item, start)):
            return Pick(check, votes, item)
        if item:
            return Pick(item, votes)
    return None


def _place_in_story(task: Task, player: Player, room: str) -> int:
    """The position of the player's last sentence. Playing with a friend does not move their own place."""
    item_id = sql.first(_LAST_IN_STORY, player.pk, task.pk, room)
    position = item_id and lookups.position(item_id)
    return _BEFORE_THE_START if position is None else position
