"""What the game's tables hold about one player."""

from typing import Any

from corpora.models import Player
from game.models import Presence, Seat, Standing

_SEAT_FIELDS = ("finished_at", "outcome", "points", "settled_points", "accuracy", "votes", "forgiven")


def collect(player: Player) -> dict[str, Any]:
    seats = player.seats.select_related("round", "task", "item__sentence").prefetch_related("moves")
    standings = Standing.objects.filter(player=player).order_by("pk")
    return {
        "rounds": [_round(seat) for seat in seats.order_by("pk")],
        "leaderboards": list(standings.values("task__slug", "period", "points", "won", "lost", "draw")),
        "last_seen": dict(Presence.objects.filter(player=player).values_list("task__slug", "seen_at")),
    }


def erase(player: Player) -> None:
    Standing.objects.filter(player=player).delete()
    Presence.objects.filter(player=player).delete()


def _round(seat: Seat) -> dict[str, Any]:
    return {
        "task": seat.task.slug,
        "tokens": seat.item.sentence.tokens,
        "opponent": seat.round.opponent,
        "started_at": seat.round.started_at,
        **{name: getattr(seat, name) for name in _SEAT_FIELDS},
        "moves": [
            {"action": move.action, "span": move.end and [move.start, move.end, move.label], "at": move.at}
            for move in sorted(seat.moves.all(), key=lambda move: move.pk)
        ],
    }
