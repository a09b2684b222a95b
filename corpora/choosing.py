"""Which item comes next. Each question here is a look-up on an index, however large the task."""

import random
from collections.abc import Iterable

from django.db.models import Exists, F, OuterRef, Q
from django.db.models.functions import Abs

from corpora import trust
from corpora.models import Item, Judgement, Player, Task, Trust
from corpora.models.tasks import Items


def unjudged_by(task: Task, players: Iterable[Player]) -> Items:
    items = Item.objects.filter(task=task)
    for player in players:
        items = items.filter(~Exists(Judgement.objects.filter(item=OuterRef("pk"), player=player)))
    return items


def wanting(task: Task, items: Items, votes: int = 1, level: int = 0) -> Item | None:
    """An item with room for so many votes. For none, any item in play will do.

    Under the fixed policy its level is the nearest to the one asked for, and those nearest to complete
    come first, so that a few players finish some. A query a level keeps each one on the index.
    """
    items = items.in_play()
    if votes:
        items = items.filter(claims__lte=task.judgements_wanted - votes, confident=False)
        if task.is_adaptive:
            return items.filter(priority__gt=0).order_by("-priority", "id").first()
    for nearest in sorted(range(Item.LEVELS), key=lambda other: (abs(other - level), -other)):
        if item := items.filter(level=nearest).order_by("-claims", "id").first():
            return item
    return None


def check_is_due(task: Task, record: Trust, chance: random.Random) -> bool:
    """By chance, so that counting tells nothing. Twice as often until the player's score means something."""
    return chance.random() < task.check_share * (1 if trust.is_known(record) else 2)


def check_like(items: Items, decoy: Item | None) -> Item | None:
    """The check that is most like the item that it replaces: played before or not, as long, and as near."""
    if decoy is None:
        return items.checks().order_by("level", "judged", "id").first()
    differs = Q(judged=0) if decoy.judged else Q(judged__gt=0)
    alike = items.checks().alias(differs=differs)
    return alike.order_by("differs", Abs(F("level") - decoy.level), Abs(F("id") - decoy.pk)).first()
