"""Choose the next item to deal. Each query here follows an index, however large the task."""

import json
import random
from collections.abc import Callable, Collection, Iterator
from typing import Any

from django.db.models import Exists, Model, OuterRef

from corpora import kinds
from corpora.crowd import allotting, trust
from corpora.db import sql
from corpora.items.lookups import UNUSED_IN_PLAY
from corpora.models import Assignment, Detection, Item, Judgement, Player, Task, Trust
from corpora.models.items import Items

_ITEM = sql.Columns(Item, "i", without=UNUSED_IN_PLAY)
_IN_PLAY, _CHECK = (f"status = '{status}'" for status in (Item.Status.IN_PLAY, Item.Status.CHECK))
# The "||" keeps the query planner off the indexes on status, so that it reads the one on position.
_IN_PLAY_IN_ORDER = f"status || '' = '{Item.Status.IN_PLAY}'"
_HAS_ROOM = "NOT confident AND claims <= %s"
_TOKENS = "(SELECT tokens FROM corpora_sentence WHERE id = i.sentence_id)"
_LAST_IN_PLAY = f"""
SELECT position FROM corpora_item
WHERE task_id = %s AND id + 0 <= %s AND position >= %s AND position < %s AND {_IN_PLAY_IN_ORDER}
ORDER BY position DESC LIMIT 1
"""
_PAST_THE_END = 2**63 - 1
_MOST_AVOIDED = 50  # In one search.


class Unseen:
    """The live items that none of these players has seen, less any whose tokens `avoid` returns true for."""

    def __init__(
        self, task: Task, players: Collection[Player], avoid: Callable[[list[str]], bool] | None = None
    ) -> None:
        self._task, self._avoid = task, avoid
        # A lease without a round is on the sentence that the player has open in the workbench.
        seen_in: list[type[Model]] = [Judgement, *kinds.of(task).seen_in, Assignment]
        tables = [model._meta.db_table for model in seen_in]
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
            rule, values = f"{rule} AND {_HAS_ROOM}", [self._task.judgements_wanted - votes]
            if self._task.is_adaptive:
                return self._first(f"{rule} AND priority > 0 ORDER BY priority DESC, id", *values)
        for nearest in sorted(range(Item.POOLS), key=lambda other: (abs(other - pool), -other)):
            if item := self._first(f"{rule} AND pool = %s ORDER BY claims DESC, id", *values, nearest):
                return item
        return None

    def next_in_story(self, votes: int, start: int) -> Item | None:
        """Like `needing_votes`, but the first in corpus order from the position `start` on."""
        rule, values = f"{_IN_PLAY_IN_ORDER} AND position >= %s", [start]
        if votes:
            rule, values = f"{rule} AND {_HAS_ROOM}", [start, self._task.judgements_wanted - votes]
        return self._first(f"{rule} ORDER BY position, id", *values)

    def check_leading_to(self, item: Item | None, start: int) -> Item | None:
        """The first of the checks that stand directly before the item, from the position `start` on.

        Without an item, those are the checks that end the corpus, if `start` has reached them.
        Of a long row of checks only the last few count, or a file of checks would hold up every player.
        """
        task, end = self._task, item.position if item else _PAST_THE_END
        in_play = sql.first(_LAST_IN_PLAY, task.pk, task.last_live_item, start, end)
        if item is None and in_play not in (None, start):
            return None
        rule = f"{_CHECK} AND position >= %s AND position < %s ORDER BY position DESC"
        row = self._some(rule, trust.FEWEST_CHECKS, start if in_play is None else in_play, end)
        return row[-1] if row else None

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
        return self._some(f"{_CHECK} ORDER BY judged, id", most)

    def _first(self, rule: str, *values: Any) -> Item | None:
        found = self._some(rule, 1, *values)
        if self._avoid and not found:
            found = self._some(rule, _MOST_AVOIDED, *values)
        return found[0] if found else None

    def _some(self, rule: str, most: int, *values: Any) -> list[Item]:
        """Those of the first so many items that are not to be avoided."""
        tokens = _TOKENS if self._avoid else "NULL"
        statement = f"SELECT {tokens}, {_ITEM} {self._from} AND {rule} LIMIT {most}"
        rows = sql.rows(statement, *self._values, *values)
        return [
            _ITEM.take(iter(row[1:])) for row in rows if not (self._avoid and self._avoid(json.loads(row[0])))
        ]


def wanting_detection(task: Task, detector: str, ahead: int) -> Iterator[Items]:
    """What a detector that is too costly for the whole corpus should see and has not, most urgent first.

    That is the next `ahead` items of each pool that nobody has judged, those next in the workbench, the
    checks, and the judged items.
    """
    items = Item.objects.filter(task=task, pk__lte=task.last_live_item)
    unseen = ~Exists(Detection.objects.filter(item=OuterRef("pk"), detector=detector))
    in_play = items.filter(status=Item.Status.IN_PLAY)
    if task.is_adaptive:
        queues = [in_play.filter(priority=Item.UNJUDGED).order_by("pk")[: ahead * Item.POOLS]]
    elif task.is_story:
        queues = [in_play.filter(claims=0).after(None)[: ahead * Item.POOLS]]
    else:
        queues = [in_play.filter(pool=pool, claims=0).order_by("pk")[:ahead] for pool in range(Item.POOLS)]
    yield Item.objects.filter(
        unseen, pk__in=[pk for each in queues for pk in each.values_list("pk", flat=True)]
    )
    yield Item.objects.filter(unseen, pk__in=allotting.next_to_suggest(task, ahead * 2))
    yield items.filter(unseen, status=Item.Status.CHECK)
    yield in_play.filter(unseen, judged__gt=0)


def check_is_due(task: Task, record: Trust, rng: random.Random) -> bool:
    """Checks come at random, so they cannot be predicted, and twice as often until trust is known."""
    return rng.random() < task.check_share * (1 if trust.is_known(record) else 2)
