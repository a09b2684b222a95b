"""Choose the next item to deal. Each query here is a look-up on an index, however large the task."""

import random
from collections.abc import Collection, Iterator
from typing import Any

from django.db.models import Exists, OuterRef

from corpora import kinds
from corpora.crowd import trust
from corpora.db import sql
from corpora.items.lookups import UNUSED_IN_PLAY
from corpora.models import Detection, Item, Judgement, Player, Task, Trust
from corpora.models.items import Items

_ITEM = sql.Columns(Item, "i", without=UNUSED_IN_PLAY)
_IN_PLAY, _CHECK = (f"status = '{status}'" for status in (Item.Status.IN_PLAY, Item.Status.CHECK))


class Unseen:
    """The live items that none of these players has seen."""

    def __init__(self, task: Task, players: Collection[Player]) -> None:
        self._task = task
        tables = [Judgement._meta.db_table, *(model._meta.db_table for model in kinds.of(task).seen_in)]
        # "id + 0" and the scalar subqueries force the query planner to use the intended index. It expects
        # "< 1" to match often, so it reads that index in order and stops at the first match.
        unseen = "".join(
            f" AND (SELECT count(*) FROM {table} WHERE item_id = i.id AND player_id = %s) < 1"
            for table in tables
        )
        self._from = f"FROM corpora_item i WHERE task_id = %s AND id + 0 <= %s{unseen * len(players)}"
        self._values = [task.pk, task.last_live_item, *(player.pk for player in players for _ in tables)]

    def needing_votes(self, votes: int = 1, pool: int = 0) -> Item | None:
        """An item in play with room for so many votes. With 0 votes, any item in play will do.

        Under the fixed policy it comes from the nearest pool that has one. Within a pool, the items nearest
        to complete come first, so that even a few players finish some. A query per pool uses the index.
        """
        rule, values = _IN_PLAY, []
        if votes:
            rule, values = (
                f"{rule} AND NOT confident AND claims <= %s",
                [self._task.judgements_wanted - votes],
            )
            if self._task.is_adaptive:
                return self._first(f"{rule} AND priority > 0 ORDER BY priority DESC, id", *values)
        for nearest in sorted(range(Item.POOLS), key=lambda other: (abs(other - pool), -other)):
            if item := self._first(f"{rule} AND pool = %s ORDER BY claims DESC, id", *values, nearest):
                return item
        return None

    def check_like(self, replaced: Item | None) -> Item | None:
        """The check most like the item that it replaces: judged before or not, then by pool and position."""
        if (
            replaced is None
        ):  # From the middle pool, as the shortest sentences are headings that test nothing.
            return self._first(f"{_CHECK} ORDER BY abs(pool - %s), judged, id", Item.POOLS // 2)
        order = "(judged > 0) <> %s, abs(pool - %s), abs(id - %s)"
        return self._first(f"{_CHECK} ORDER BY {order}", replaced.judged > 0, replaced.pool, replaced.pk)

    def checks(self, most: int) -> list[Item]:
        """Some checks, the least used first."""
        statement = f"SELECT {_ITEM} {self._from} AND {_CHECK} ORDER BY judged, id LIMIT %s"
        return [_ITEM.take(iter(row)) for row in sql.rows(statement, *self._values, most)]

    def _first(self, rule: str, *values: Any) -> Item | None:
        return _ITEM.first(f"{self._from} AND {rule}", *self._values, *values)


def wanting_detection(task: Task, detector: str, ahead: int) -> Iterator[Items]:
    """What a detector that is too costly for the whole corpus should see and has not, most urgent first.

    That is the next `ahead` items of each pool that nobody has judged, the checks, and the judged items.
    """
    items = Item.objects.filter(task=task, pk__lte=task.last_live_item)
    unseen = ~Exists(Detection.objects.filter(item=OuterRef("pk"), detector=detector))
    in_play = items.filter(status=Item.Status.IN_PLAY)
    if task.is_adaptive:
        queues = [in_play.filter(priority=Item.UNJUDGED).order_by("pk")[: ahead * Item.POOLS]]
    else:
        queues = [in_play.filter(pool=pool, claims=0).order_by("pk")[:ahead] for pool in range(Item.POOLS)]
    yield Item.objects.filter(
        unseen, pk__in=[pk for each in queues for pk in each.values_list("pk", flat=True)]
    )
    yield items.filter(unseen, status=Item.Status.CHECK)
    yield in_play.filter(unseen, judged__gt=0)


def check_is_due(task: Task, record: Trust, rng: random.Random) -> bool:
    """Checks come at random, so they cannot be predicted, and twice as often until trust is known."""
    return rng.random() < task.check_share * (1 if trust.is_known(record) else 2)
