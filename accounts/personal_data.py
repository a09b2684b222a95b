"""Everything that is kept about one person: handing it over, and erasing it."""

from typing import Any

from axes.utils import reset as forget_attempts
from django.contrib.auth.models import User
from django.db import transaction

from corpora.models import Player
from corpora.players import new_pseudonym
from game.models import Presence, Seat, Standing

_SEAT_FIELDS = ("finished_at", "outcome", "points", "settled_points", "accuracy", "votes")


def collect(player: Player | None, user: User | None) -> dict[str, Any]:
    data: dict[str, Any] = {}
    if user:
        data["account"] = {
            name: getattr(user, name) for name in ("username", "email", "date_joined", "last_login")
        }
        data["teams"] = dict(user.memberships.values_list("task__slug", "role"))
        data["decisions"] = _rows(user.decisions, "spans")
    if player:
        seats = player.seats.select_related("round", "item__task", "item__sentence").prefetch_related("moves")
        data |= {
            "player": {
                "nickname": player.nickname,
                "pseudonym": player.pseudonym,
                "since": player.created_at,
            },
            "rounds": [_round(seat) for seat in seats.order_by("pk")],
            "judgements": _rows(player.judgements, "spans"),
            "flags": _rows(player.flags, "reason"),
            "trust": list(player.trusts.values("task__slug", "state", "checks", "right", "possible")),
            "tutorials": dict(player.enrolments.values_list("task__slug", "finished_tutorial")),
        }
    return data


def erase(player: Player | None, user: User | None) -> None:
    """Their marks stay in the corpus, under a new pseudonym that leads to nobody."""
    with transaction.atomic():
        if player:
            anonymous = {"user": None, "nickname": "", "pseudonym": new_pseudonym(), "erased": True}
            Player.objects.filter(pk=player.pk).update(**anonymous)
            Standing.objects.filter(player=player).delete()
            Presence.objects.filter(player=player).delete()
            player.enrolments.all().delete()
        if user:
            forget_attempts(username=user.username)
            user.delete()


def _round(seat: Seat) -> dict[str, Any]:
    return {
        "task": seat.item.task.slug,
        "tokens": seat.item.sentence.tokens,
        "opponent": seat.round.opponent,
        "started_at": seat.round.started_at,
        **{name: getattr(seat, name) for name in _SEAT_FIELDS},
        "moves": [
            {"action": move.action, "span": move.end and [move.start, move.end, move.label], "at": move.at}
            for move in sorted(seat.moves.all(), key=lambda move: move.pk)
        ],
    }


def _rows(related: Any, field: str) -> list[dict[str, Any]]:
    rows = related.order_by("pk").values_list(
        "item__task__slug", "item__sentence__tokens", field, "created_at"
    )
    return [dict(zip(("task", "tokens", field, "at"), row, strict=True)) for row in rows]
