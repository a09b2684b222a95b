"""Give a player their next round: with a person if one is waiting, and otherwise with a bot."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef

from corpora import assignments
from corpora.models import Item, Player, Task
from game import bots, presence
from game.models import Lobby, Presence, Round, Seat
from spans.span import scored_to_rows

# With the deal itself, under five seconds.
PATIENCE = timedelta(seconds=4.5)
_PARTNERS_TRIED = 5


class Deal(NamedTuple):
    """A round, or a time to ask again, or neither when the player has seen every item."""

    round_id: int | None = None
    wait_until: datetime | None = None


def deal(task: Task, player: Player, now: datetime, chance: random.Random) -> Deal:
    """Safe to call again: an unfinished round is resumed, and a wait keeps its deadline."""
    with transaction.atomic():
        # Under this lock, of two players who arrive together the second sees the first.
        Lobby.objects.select_for_update().get_or_create(task=task)
        unfinished = Seat.objects.filter(player=player, finished_at=None, item__task=task)
        if round_id := unfinished.values_list("round", flat=True).first():
            return Deal(round_id)

        waiting = Presence.objects.filter(task=task, waiting_until__gt=now).exclude(player=player)
        for other in waiting.select_related("player").order_by("waiting_until")[:_PARTNERS_TRIED]:
            pair = [other.player, player]
            if item := _next_item(task, pair):
                return _start(task, item, pair, bots.Bot(Round.Opponent.HUMAN, {}), now)

        item = _next_item(task, [player])
        if item is None:
            return Deal()
        mine, _ = Presence.objects.get_or_create(task=task, player=player, defaults={"seen_at": now})
        if mine.waiting_until is None and presence.anyone_else_playing(task, player, now):
            mine.waiting_until, mine.seen_at = now + PATIENCE, now
            mine.save(update_fields=["waiting_until", "seen_at"])
        if mine.waiting_until and mine.waiting_until > now:
            return Deal(wait_until=mine.waiting_until)
        return _start(task, item, [player], bots.choose(task, item, chance), now)


def _next_item(task: Task, players: Sequence[Player]) -> Item | None:
    """An item new to them all: with room for every vote if possible, and failing all room, one for fun."""
    items = assignments.unjudged_by(task, players)
    for player in players:
        items = items.filter(~Exists(Seat.objects.filter(item=OuterRef("pk"), player=player)))
    for votes in range(len(players), 0, -1):
        if item := items.filter(claims__lte=task.judgements_wanted - votes).first():
            return item
    return items.first()


def _start(task: Task, item: Item, players: Sequence[Player], bot: bots.Bot, now: datetime) -> Deal:
    round = Round.objects.create(
        item=item,
        opponent=bot.opponent,
        script=scored_to_rows(bot.script),
        script_source=bot.source,
        started_at=now,
    )
    for player in players:
        votes = assignments.lease(task, item, player, now)
        Seat.objects.create(round=round, player=player, item=item, votes=votes)
    Presence.objects.filter(task=task, player__in=players).update(waiting_until=None, seen_at=now)
    return Deal(round.pk)
