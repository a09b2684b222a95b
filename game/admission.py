"""Who is at the other end of a websocket, and whether they may stay."""

from datetime import datetime
from typing import Any

from django.contrib import auth
from django.http import HttpRequest

from corpora.access import Entry, Visitor
from corpora.models import Task
from corpora.players import find_player
from game.visit import Visit


def admit(scope: dict[str, Any], now: datetime) -> Visit | None:
    request = HttpRequest()
    request.session = scope["session"]
    user = auth.get_user(request)
    player = find_player(request.session, user)
    task = Task.objects.filter(slug=scope["url_route"]["kwargs"]["slug"]).first()
    if player is None or task is None:
        return None
    visitor = Visitor.of(user, request.session, task, wants_preview=scope["query_string"] == b"preview")
    if visitor.entry_to(task) == Entry.HIDDEN:
        return None
    visit = Visit(task, player, visitor=visitor)
    visit.open(now)
    return visit
