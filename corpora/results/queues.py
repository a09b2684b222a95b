"""Which sentences an expert should do next. Each role of gold has a queue, and so have decisions (role "").

A task's sentences have one seeded random order. Evaluation gold is taken from its front. The other queues of
gold leave the front until last, or they would take the short or the doubtful sentences out of the sample.
"""

import random
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Exists, F, Min, OuterRef, QuerySet, Subquery

from corpora.crowd.trust import FEWEST_CHECKS
from corpora.models import Appeal, Decision, Flag, Item, Silver, Successor, Task
from corpora.models.items import Items

# Only the next so many sentences of the sample take evaluation gold. That lets several experts work at once,
# but nobody can keep skipping the hard sentences.
SAMPLE_HEAD = 10
MOST_COUNTED = 1000

_PRIME = 2**31 - 1  # A place in the random order is a number below this.
_FRONT = _PRIME // 4
_IDS_CACHED = 250
# The fewest and the most sentences that a task is asked for. In between, it is a fifth of its sentences.
_GOALS = {"tutorial": (1, 3), "check": (FEWEST_CHECKS, 20), "evaluation": (1, 50)}


class GoldCount(NamedTuple):
    made: int  # Up to `MOST_COUNTED`.
    goal: int  # Training gold is optional, so its goal is 0.


def upcoming(task: Task, role: str, count: int) -> list[int]:
    """The ids of the first items in the queue for this role."""
    if role == "evaluation":
        parts = [_sampled_before_correction(task), *_in_order(task, _without_gold(task), "place")]
        count = min(count, SAMPLE_HEAD)
    else:
        parts = _for_gold(task, role) if role else _for_decisions(task)
    found: dict[int, None] = {}
    for ids in parts:
        if len(found) < count:
            found |= dict.fromkeys(ids[:count])
    return list(found)[:count]


def count_gold(task: Task, role: str) -> GoldCount:
    """How many sentences serve in this role, and how many the task should have to begin with."""
    live = _live(task)
    serving = live.filter(role=role, gold__isnull=False)
    if role in (Item.Status.CHECK, Item.Status.TUTORIAL):
        serving = serving.filter(status=role)
    fewest, most = _GOALS.get(role, (0, 0))
    return GoldCount(serving[:MOST_COUNTED].count(), max(fewest, live[: 5 * most].count() // 5))


def _sampled_before_correction(task: Task) -> QuerySet[Any, int]:
    """Corrected sentences that have lost their evaluation gold. They stay in the sample despite new ids."""
    was_marked = Exists(Decision.objects.filter(item=OuterRef("pk"), role="evaluation"))
    replaced = task.items.filter(was_marked, status=Item.Status.REPLACED)
    is_free = Exists(_live(task).filter(pk=OuterRef("item"), gold__isnull=True))
    successors = Successor.objects.filter(is_free, replacement__in=replaced.values("replacement"))
    return successors.order_by("item").values_list("item", flat=True)


def _for_decisions(task: Task) -> list[QuerySet[Any, int]]:
    """Flagged items, appeals, and then the most doubtful that no expert has answered with votes in view."""
    # With a join on the task, SQLite would read all its items and not the few flags.
    flagged = Flag.objects.open().filter(Exists(task.items.filter(pk=OuterRef("item")))).order_by("item")
    answers = Decision.objects.filter(item=OuterRef("item")).exclude(role="evaluation")
    doubtful = _most_doubtful(task).filter(
        ~Exists(answers), item__status__in=[Item.Status.IN_PLAY, Item.Status.CHECK]
    )
    appealed = Appeal.objects.of_task(task).open().values("item").annotate(first=Min("created_at"))
    longest_waiting = appealed.order_by("first", "item").values_list("item", flat=True)
    return [flagged.values_list("item", flat=True).distinct(), longest_waiting, doubtful]


def _for_gold(task: Task, role: str) -> list[QuerySet[Any, int]]:
    """The sentences that suit the role, and then the others. Flagged ones are left out."""
    is_flagged = Exists(Flag.objects.open().filter(item=OuterRef("pk")))
    free = _without_gold(task).filter(~is_flagged, status=Item.Status.IN_PLAY).values_list("pk", flat=True)
    behind_front, from_the_back = free.filter(place__gte=_FRONT), _in_order(task, free, "-place")
    if role == "tutorial":
        # From 5 to 12 tokens. Shorter ones are mostly headings.
        short = behind_front.filter(sentence__tokens__4__isnull=False, sentence__tokens__12__isnull=True)
        return [short.order_by("pk"), behind_front.order_by("pool", "pk"), *from_the_back]
    if role == "check":
        middling = behind_front.filter(pool__range=(1, Item.POOLS - 2))
        return [*_in_order(task, middling, "-place"), *from_the_back]
    return [_most_doubtful(task).filter(Exists(behind_front.filter(pk=OuterRef("item")))), *from_the_back]


def _most_doubtful(task: Task) -> QuerySet[Any, int]:
    silver = Silver.objects.filter(run=task.published_run_id or 0, sharpest_doubt__gt=0)
    return silver.order_by("-sharpest_doubt", "item").values_list("item", flat=True)


def _in_order(task: Task, items: QuerySet[Any], order: str) -> list[QuerySet[Any, int]]:
    """The items from one end of the random order. The first part usually suffices, and sorts only a few."""
    few = _with_places(task.pk, Item.objects.filter(pk__in=_first_ids(task.pk, task.last_live_item, order)))
    # A scalar subquery makes both databases look up these ids, and not scan the task's items.
    parts = few.filter(pk=Subquery(items.filter(pk=OuterRef("pk")).values("pk"))), items
    return [part.order_by(order, "pk").values_list("pk", flat=True) for part in parts]


@lru_cache(maxsize=64)
def _first_ids(task_id: int, last_live_item: int, order: str) -> list[int]:
    """Sorting reads every item of the task, but the result changes only when it gains items."""
    items = _with_places(task_id, Item.objects.filter(task=task_id, pk__lte=last_live_item))
    return list(items.order_by(order, "pk").values_list("pk", flat=True)[:_IDS_CACHED])


def _without_gold(task: Task) -> QuerySet[Any]:
    return _with_places(task.pk, _live(task).filter(gold__isnull=True))


def _with_places(seed: int, items: Items) -> QuerySet[Any]:
    """Give each item its `place` in the random order: a quadratic hash of its id, which never changes."""
    a, b, c = random.Random(seed).sample(range(1, _PRIME), 3)
    x = F("pk") % _PRIME
    return items.alias(place=((x * a + b) % _PRIME * x + c) % _PRIME)


def _live(task: Task) -> Items:
    return Item.objects.live().filter(task=task)
