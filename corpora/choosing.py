"""Which item comes next. Each question here is a look-up on an index, however large the task."""

import random
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Model

from corpora import sql, trust
from corpora.models import Item, Judgement, Player, Task, Trust

_ITEM = sql.Columns(Item, "i")
# These say what `Items.in_play` and `Items.checks` do.
_CHECK = "role = 'check' AND gold IS NOT NULL"
_IN_PLAY = f"role <> 'tutorial' AND NOT ({_CHECK})"


class Unseen:
    """The items that are new to all of these players. A row in any of `seen_in` makes an item old."""

    def __init__(self, task: Task, players: Collection[Player], seen_in: Sequence[type[Model]] = ()) -> None:
        self._task, tables = task, [Judgement._meta.db_table, *(model._meta.db_table for model in seen_in)]
        # The sum and the scalar subqueries leave a query planner no way but the index that is meant.
        new = "".join(
            f" AND (SELECT 1 FROM {table} WHERE item_id = i.id AND player_id = %s) IS NULL"
            for table in tables
        )
        self._from = (
            f"FROM corpora_item i WHERE task_id = %s AND id + 0 <= %s AND NOT retired{new * len(players)}"
        )
        self._values = [task.pk, task.last_live_item, *(player.pk for player in players for _ in tables)]

    def wanting(self, votes: int = 1, level: int = 0) -> Item | None:
        """An item with room for so many votes. For none, any item in play will do.

        Under the fixed policy its level is the nearest to the one asked for, and those nearest to complete
        come first, so that a few players finish some. A query a level keeps each one on the index.
        """
        rule, values = _IN_PLAY, []
        if votes:
            rule, values = (
                f"{rule} AND NOT confident AND claims <= %s",
                [self._task.judgements_wanted - votes],
            )
            if self._task.is_adaptive:
                return self._first(f"{rule} AND priority > 0 ORDER BY priority DESC, id", *values)
        for nearest in sorted(range(Item.LEVELS), key=lambda other: (abs(other - level), -other)):
            if item := self._first(f"{rule} AND level = %s ORDER BY claims DESC, id", *values, nearest):
                return item
        return None

    def check_like(self, decoy: Item | None) -> Item | None:
        """The check most like the item that it replaces: played before or not, as long, and as near."""
        if decoy is None:  # Of middling length, as the shortest are headings that test nothing.
            return self._first(f"{_CHECK} ORDER BY abs(level - %s), judged, id", Item.LEVELS // 2)
        order = "(judged > 0) <> %s, abs(level - %s), abs(id - %s)"
        return self._first(f"{_CHECK} ORDER BY {order}", decoy.judged > 0, decoy.level, decoy.pk)

    def checks(self, most: int) -> list[Item]:
        """The least used first."""
        statement = f"SELECT {_ITEM} {self._from} AND {_CHECK} ORDER BY judged, id LIMIT %s"
        return [_ITEM.take(iter(row)) for row in sql.rows(statement, *self._values, most)]

    def _first(self, rule: str, *values: Any) -> Item | None:
        return _ITEM.first(f"{self._from} AND {rule}", *self._values, *values)


def check_is_due(task: Task, record: Trust, chance: random.Random) -> bool:
    """By chance, so that counting tells nothing. Twice as often until the player's score means something."""
    return chance.random() < task.check_share * (1 if trust.is_known(record) else 2)
