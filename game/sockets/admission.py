"""Who is at the other end of a websocket, and whether they may stay."""

from datetime import datetime
from io import BytesIO
from typing import Any, NamedTuple

from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.handlers.asgi import ASGIRequest

from corpora.crowd.access import Entry, Visitor
from corpora.crowd.players import find_player
from corpora.db import sql
from corpora.models import Task
from game import KIND
from game.sockets.visit import Visit

# The password hash of a live session's account, or an empty text for a guest. Every move reads it.
_PASSWORD = f"""
SELECT coalesce((SELECT password FROM {User._meta.db_table} WHERE id = %s AND is_active), '')
FROM {Session._meta.db_table} WHERE session_key = %s AND expire_date > %s
"""


class SessionEnded(Exception):
    """Since the socket opened, its player has logged out or in, changed their password, or been deleted."""


class Admission(NamedTuple):
    """A visit, and the session that it depends on. A paid worker has a pass instead of a session."""

    visit: Visit
    session_key: str | None

    def confirm(self, now: datetime) -> None:
        """Raise `SessionEnded` unless the cookie that opened the socket still identifies its player."""
        user = self.visit.visitor.user
        password = user.password if user.is_authenticated else ""
        if self.session_key and sql.first(_PASSWORD, user.pk or 0, self.session_key, now) != password:
            raise SessionEnded


def admit(scope: dict[str, Any], now: datetime) -> Admission | None:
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
    return Admission(visit, None if visitor.batch else request.session.session_key)
