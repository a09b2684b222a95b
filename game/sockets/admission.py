"""Who is at the other end of a websocket, and whether they may stay."""

from datetime import datetime
from io import BytesIO
from typing import Any

from django.contrib import auth
from django.core.handlers.asgi import ASGIRequest

from corpora.crowd.access import Entry, Visitor
from corpora.crowd.players import find_player
from corpora.models import Task
from game import KIND
from game.sockets.visit import Visit


def admit(scope: dict[str, Any], now: datetime) -> Visit | None:
    request = ASGIRequest(scope | {"method": "GET"}, BytesIO())
    request.session = scope["session"]
    request.user = auth.get_user(request)
    task = Task.objects.filter(slug=scope["url_route"]["kwargs"]["slug"], kind=KIND).first()
    visitor = task and Visitor.of(request, task)
    if not task or not visitor or visitor.entry_to(task) in (Entry.HIDDEN, Entry.ABROAD):
        return None
    player = visitor.batch.player if visitor.batch else find_player(request.session, request.user)
    if player is None:
        return None
    visit = Visit(task, player, visitor=visitor)
    visit.open(now)
    return visit
