"""Everything that is kept about one person: handing it over, and erasing it."""

from typing import Any

from axes.utils import reset as forget_attempts
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from corpora import kinds
from corpora.crowd import appeals, experts
from corpora.crowd.players import new_pseudonym
from corpora.models import Item, Player
from corpora.models.people import FIRST_VERSION


def collect(player: Player | None, user: User | None) -> dict[str, Any]:
    data: dict[str, Any] = {}
    if user:
        data["account"] = {
            name: getattr(user, name) for name in ("username", "email", "date_joined", "last_login")
        }
        data["teams"] = dict(user.memberships.values_list("task__slug", "role"))
        data["invitations"] = list(user.invitations.values_list("task__slug", flat=True))
        data["documents"] = list(
            user.document_assignments.values("task__slug", "document__name", "created_at")
        )
        data["decisions"] = _rows(user.decisions, "spans")
    if player:
        suspect = player.judgements.filter(suspect__isnull=False).exclude(item__status__in=Item.GONE)
        data |= {
            "player": {
                "nickname": player.nickname,
                "pseudonym": player.pseudonym,
                "since": player.created_at,
            },
            "judgements": _rows(player.judgements, "spans", FIRST_VERSION),
            "superseded_judgements": _rows(player.earlier_judgements, "spans", "pk"),
            "workbench": list(
                player.judgements.filter(seconds__isnull=False)
                .exclude(item__status__in=Item.GONE)
                .values("item__task__slug", "item__sentence__tokens", "spans", "suggestion", "seconds")
            ),
            "suspect_judgements": dict(suspect.values_list("item__task__slug").annotate(Count("pk"))),
            "flags": _rows(player.flags, "reason"),
            "appeals": [_appeal(case) for case in appeals.cases_of(player)],
            "trust": list(
                player.trusts.values("task__slug", "state", "checks", "right", "possible", "is_expert")
            ),
            "tutorials": dict(player.enrolments.values_list("task__slug", "finished_tutorial")),
        }
        for kind in kinds.registered.values():
            data |= kind.personal_data(player)
    return data


def has_played(player: Player) -> bool:
    """Whether the player has any answer or round to lose. A round that is just for fun makes no judgement."""
    shown = (kind.profile_context(player, timezone.now().date()) for kind in kinds.registered.values())
    return player.judgements.exists() or any(each["profile"].rounds for each in shown if "profile" in each)


def erase(player: Player | None, user: User | None) -> None:
    """Delete the account and the name. The judgements stay in the corpus, under a new random pseudonym."""
    with transaction.atomic():
        if player:
            anonymous = {"user": None, "nickname": "", "pseudonym": new_pseudonym(), "erased": True}
            Player.objects.filter(pk=player.pk).update(**anonymous)
            for kind in kinds.registered.values():
                kind.erase_player(player)
            player.enrolments.all().delete()
            player.appeals.all().delete()
            experts.announce_new_name(player)
        if user:
            forget_attempts(username=user.username)
            user.delete()


def _appeal(case: appeals.Case) -> dict[str, Any]:
    item = case.appeal.item
    where = {"task": item.task.slug, "tokens": item.sentence.tokens, "span": case.appeal.span}
    return where | {"outcome": case.outcome, "at": case.appeal.created_at}


def _rows(related: Any, field: str, shared_by_copies: Any = "created_at") -> list[dict[str, Any]]:
    """Each once, as it was given, although correcting a sentence copies it to the new version."""
    kept = related.exclude(item__status=Item.Status.REMOVED).order_by("pk")
    columns = ("item__task__slug", "item__sentence__tokens", field, "created_at")
    found: dict[Any, dict[str, Any]] = {}
    for key, *row in kept.values_list(shared_by_copies, *columns):
        found.setdefault(key, dict(zip(("task", "tokens", field, "at"), row, strict=True)))
    return list(found.values())
