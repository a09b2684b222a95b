"""Give a player their next round: with a person if one is waiting, and otherwise with a bot."""

import random
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from django.db import transaction

from corpora.crowd import assignments, batches, choosing, trust
from corpora.crowd.batches import Detour
from corpora.crowd.choosing import Unseen
from corpora.db import sql
from corpora.items import lookups
from corpora.models import Batch, Corpus, Player, Task
from game.models import Round, Seat
from game.rounds import bots, picking, presence, sets
from game.rounds.picking import Pick, Players
from spans.span import scored_to_rows

# How long to wait for a partner. With the deal itself, that is under five seconds.
PATIENCE = timedelta(seconds=4.5)
# A player who waits for a friend renews the wait twice in this time, for as long as they stay.
FRIEND_PATIENCE = timedelta(seconds=30)
_PARTNERS_TRIED = 5
_TRIES = 3

_UNFINISHED = """
SELECT s.round_id FROM game_seat s
WHERE player_id = %s AND finished_at IS NULL AND task_id = %s
    AND (SELECT preview = %s AND room = %s FROM game_round WHERE id = s.round_id)
ORDER BY s.id
"""
_LATEST_FRIEND = """
SELECT (SELECT player_id FROM game_seat WHERE round_id = s.round_id AND id <> s.id) FROM game_seat s
WHERE player_id = %s AND task_id = %s AND (SELECT room FROM game_round WHERE id = s.round_id) = %s
ORDER BY finished_at DESC LIMIT 1
"""


class Deal(NamedTuple):
    """A round, a time to ask again, or a detour. All are `None` if the player has seen every item."""

    round_id: int | None = None
    wait_until: datetime | None = None
    detour: Detour | None = None


def deal(task: Task, player: Player, now: datetime, rng: random.Random, room: str = "") -> Deal:
    """Deal a round. On a repeated call, an unfinished round is resumed and a wait keeps its deadline.

    In a room, which is an invitation's code, the player meets only those who are in it too.
    """
    met = [player]
    for attempt in range(_TRIES):
        with transaction.atomic():
            if attempt:
                # Take turns, or two players who saw each other would again find each other's row locked.
                sql.lock(Corpus, task.corpus_id)
            found = _deal_once(task, player, now, rng, room, met)
        # Two who begin to wait at the same moment miss each other. Once both have committed, one will see it.
        if not (found.wait_until and presence.anyone_waiting(task, room, now, but=met)):
            break
    return found


def deal_paid(task: Task, batch: Batch, now: datetime, rng: random.Random) -> Deal:
    """Deal to a paid worker: always against a bot, and for a vote. With no work left, the batch ends."""
    alone = {batch.player: sets.SetProgress([], 0)}
    with transaction.atomic():
        presence.hold(task, batch.player)
        batches.note_activity(batch, now)
        batch.refresh_from_db()
        record = trust.record_of(task, batch.player)
        if detour := batches.detour(record, batch, now):
            return Deal(detour=detour)
        if round_id := unfinished_round(task, batch.player):
            return Deal(round_id)
        has_run_out = batch.is_qualifying and not Unseen(task, alone).checks(1)
        if has_run_out and not batches.cut_qualification_short(task, batch, now):
            return Deal(detour=Detour.STUDY)
        is_due = batch.is_qualifying or choosing.check_is_due(task, record, rng)
        if pick := _leased(task, alone, now, lambda: picking.pick_paid(task, batch, check=is_due)):
            # In a qualification a glint would say which marks to keep.
            bot, glints = _bot(task, pick, rng), not batch.is_qualifying
            return _start(task, pick, alone, bot, now, paid=True, glints=glints)
        batches.end(batch, now)
        return Deal(detour=Detour.STUDY)


def deal_preview(task: Task, player: Player, now: datetime, rng: random.Random) -> Deal:
    """A round against a bot that casts no vote."""
    with transaction.atomic():
        presence.hold(task, player)
        if round_id := unfinished_round(task, player, preview=True):
            return Deal(round_id)
        alone = {player: sets.progress_of(task, player)}
        if (pick := picking.pick(task, alone, check=False)) is None:
            return Deal()
        return _start(task, pick._replace(votes=0), alone, _bot(task, pick, rng), now, preview=True)


def unfinished_round(task: Task, player: Player, room: str = "", *, preview: bool = False) -> int | None:
    """A round is resumed only where it began: in its room, in a preview, or in ordinary play."""
    round_id: int | None = sql.first(_UNFINISHED, player.pk, task.pk, preview, room)
    return round_id


def latest_friend(task: Task, player: Player, room: str) -> Player | None:
    """The partner in the player's last round in this room."""
    found = sql.first(_LATEST_FRIEND, player.pk, task.pk, room)
    return lookups.players(found, found)[found] if found else None


def _deal_once(
    task: Task, player: Player, now: datetime, rng: random.Random, room: str, met: list[Player]
) -> Deal:
    until = presence.hold(task, player)
    if round_id := unfinished_round(task, player, room):
        return Deal(round_id)
    record = trust.record_of(task, player)
    if detour := batches.detour(record, None, now):
        return Deal(detour=detour)

    alone, check = {player: sets.progress_of(task, player)}, choosing.check_is_due(task, record, rng)
    if paired := _pair(task, alone, met, room, now, check=check):
        return paired
    if picking.pick(task, alone, room, check=False) is None:
        return Deal()
    if room:
        presence.set_wait(task, [player], now + FRIEND_PATIENCE, now)
        # A friend who is here and was not paired has no new sentence in common with this player.
        return Deal() if len(met) > 1 else Deal(wait_until=now + FRIEND_PATIENCE / 2)
    # In a story everyone is at a place of their own, so there is no partner to wait for.
    if until is None and not task.is_story and presence.anyone_else_playing(task, player, now):
        presence.set_wait(task, [player], until := now + PATIENCE, now)
    # A later deadline is left over from a room.
    if until and now < until <= now + 2 * PATIENCE:
        return Deal(wait_until=until)
    pick = _leased(task, alone, now, lambda: picking.pick(task, alone, check=check))
    return _start(task, pick, alone, _bot(task, pick, rng), now) if pick else Deal()


def _pair(
    task: Task, alone: Players, met: list[Player], room: str, now: datetime, *, check: bool
) -> Deal | None:
    """Seat the player with someone who is waiting. Each one who is tried is added to `met`."""
    while len(met) <= _PARTNERS_TRIED and (other := presence.hold_partner(task, room, now, but=met)):
        met.append(other)
        pair = {other: sets.progress_of(task, other), **alone}
        if pick := _leased(task, pair, now, partial(picking.pick, task, pair, room, check=check)):
            return _start(task, pick, pair, bots.Bot(Round.Opponent.HUMAN, {}), now, room=room)
    return None


def _leased(task: Task, players: Players, now: datetime, choose: Callable[[], Pick | None]) -> Pick | None:
    """Deals run side by side, so another may take an item's last slots first. Then the next is chosen."""
    while (pick := choose()) and not assignments.lease(task, pick.item, list(players)[: pick.votes], now):
        pass
    return pick


def _bot(task: Task, pick: Pick, rng: random.Random) -> bots.Bot:
    if pick.item.is_check:
        return bots.choose_for_check(task, pick.item, pick.replaced, rng)
    return bots.choose(task, pick.item, rng)


def _start(
    task: Task,
    pick: Pick,
    players: Players,
    bot: bots.Bot,
    now: datetime,
    *,
    room: str = "",
    preview: bool = False,
    paid: bool = False,
    glints: bool = True,
) -> Deal:
    round = Round(
        item_id=pick.item.pk,
        opponent=bot.opponent,
        script=scored_to_rows(bot.script),
        script_source=bot.source,
        replayed_player_id=bot.replayed_player_id,
        friendly=bool(room),
        room=room,
        preview=preview,
        paid=paid,
        glints=task.glints and glints,
        story=task.is_story and not paid,
        started_at=now,
    )
    sql.create(round)
    for index, (player, progress) in enumerate(players.items()):
        seat = Seat(round_id=round.pk, player_id=player.pk, item_id=pick.item.pk, task_id=task.pk)
        seat.votes, seat.set_outcomes, seat.streak = index < pick.votes, progress.outcomes, progress.streak
        sql.create(seat)
    presence.set_wait(task, players, None, now)
    return Deal(round.pk)
