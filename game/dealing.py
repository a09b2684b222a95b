"""Give a player their next round: with a person if one is waiting, and otherwise with a bot."""

import random
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple, TypeAlias

from django.db import transaction
from django.db.models import Exists, OuterRef

from corpora import assignments
from corpora.models import Item, Player, Task
from game import bots, presence, sets
from game.models import Lobby, Presence, Round, Seat
from spans.span import scored_to_rows

# With the deal itself, under five seconds.
PATIENCE = timedelta(seconds=4.5)
# Someone who waits for a friend says so again twice within this time, for as long as they stay.
FRIEND_PATIENCE = timedelta(seconds=30)
_PARTNERS_TRIED = 5

Players: TypeAlias = Mapping[Player, sets.Form]


class Deal(NamedTuple):
    """A round, or a time to ask again, or neither when the player has seen every item."""

    round_id: int | None = None
    wait_until: datetime | None = None


def deal(task: Task, player: Player, now: datetime, chance: random.Random, room: str = "") -> Deal:
    """Safe to call again: an unfinished round is resumed, and a wait keeps its deadline.

    In a room, which is an invitation's code, the player meets only those who are in it too.
    """
    with transaction.atomic():
        # Under this lock, of two players who arrive together the second sees the first.
        Lobby.objects.select_for_update().get_or_create(task=task)
        if round_id := unfinished_round(task, player):
            return Deal(round_id)

        alone = {player: sets.form_of(task, player)}
        waiting = Presence.objects.filter(task=task, room=room, waiting_until__gt=now).exclude(player=player)
        others = list(waiting.select_related("player").order_by("waiting_until")[:_PARTNERS_TRIED])
        for other in others:
            pair = {other.player: sets.form_of(task, other.player)} | alone
            if item := _next_item(task, pair):
                return _start(task, item, pair, bots.Bot(Round.Opponent.HUMAN, {}), now, friendly=bool(room))

        item = _next_item(task, alone)
        if item is None:
            return Deal()
        mine, _ = Presence.objects.get_or_create(task=task, player=player, defaults={"seen_at": now})
        if room:
            Presence.objects.filter(pk=mine.pk).update(room=room, waiting_until=now + FRIEND_PATIENCE)
            # A friend who is here and was not paired has no new sentence in common with this player.
            return Deal() if others else Deal(wait_until=now + FRIEND_PATIENCE / 2)
        if mine.waiting_until is None and presence.anyone_else_playing(task, player, now):
            mine.waiting_until, mine.seen_at = now + PATIENCE, now
            mine.save(update_fields=["waiting_until", "seen_at"])
        # A later deadline is left over from a room.
        if mine.waiting_until and now < mine.waiting_until <= now + 2 * PATIENCE:
            return Deal(wait_until=mine.waiting_until)
        return _start(task, item, alone, bots.choose(task, item, chance), now)


def deal_preview(task: Task, player: Player, now: datetime, chance: random.Random) -> Deal:
    """A round against a bot that casts no vote."""
    with transaction.atomic():
        Lobby.objects.select_for_update().get_or_create(task=task)
        if round_id := unfinished_round(task, player, preview=True):
            return Deal(round_id)
        alone = {player: sets.form_of(task, player)}
        item = _next_item(task, alone)
        return (
            _start(task, item, alone, bots.choose(task, item, chance), now, preview=True) if item else Deal()
        )


def unfinished_round(task: Task, player: Player, *, preview: bool = False) -> int | None:
    unfinished = Seat.objects.filter(player=player, finished_at=None, item__task=task, round__preview=preview)
    return unfinished.values_list("round", flat=True).first()


def _next_item(task: Task, players: Players) -> Item | None:
    """An item new to them all: with room for every vote if possible, and failing all room, one for fun.

    Its level is the nearest to their place in the set. A query a level keeps each one on the index.
    """
    items = assignments.unjudged_by(task, players).select_related("sentence")
    for player in players:
        items = items.filter(~Exists(Seat.objects.filter(item=OuterRef("pk"), player=player)))
    place = min(len(form.outcomes) for form in players.values())
    levels = sorted(range(Item.LEVELS), key=lambda level: (abs(level - place), -level))
    for votes in range(len(players), -1, -1):
        with_room = items.filter(claims__lte=task.judgements_wanted - votes) if votes else items
        for level in levels:
            if item := with_room.filter(level=level).first():
                return item
    return None


def _start(
    task: Task,
    item: Item,
    players: Players,
    bot: bots.Bot,
    now: datetime,
    *,
    friendly: bool = False,
    preview: bool = False,
) -> Deal:
    round = Round.objects.create(
        item=item,
        opponent=bot.opponent,
        script=scored_to_rows(bot.script),
        script_source=bot.source,
        replayed_player_id=bot.replayed_player_id,
        friendly=friendly,
        preview=preview,
        glints=task.glints,
        started_at=now,
    )
    for player, form in players.items():
        votes = not preview and assignments.lease(task, item, player, now)
        Seat.objects.create(
            round=round, player=player, item=item, votes=votes, set_outcomes=form.outcomes, streak=form.streak
        )
    Presence.objects.filter(task=task, player__in=players).update(waiting_until=None, seen_at=now)
    return Deal(round.pk)
