"""Who is playing: a guest known by their session, or an account."""

import secrets

from django.contrib.auth.models import AnonymousUser, User
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest

from corpora.crowd.throttle import admit_newcomer
from corpora.models import Player

_SESSION_KEY = "guest_id"
_COLOURS = ("Amber", "Azure", "Coral", "Copper", "Indigo", "Jade", "Lilac", "Olive", "Scarlet", "Teal")
_ANIMALS = ("Badger", "Finch", "Fox", "Gecko", "Hare", "Heron", "Lynx", "Newt", "Otter", "Puffin", "Wren")


def find_player(session: SessionBase, user: User | AnonymousUser) -> Player | None:
    if isinstance(user, User):
        return Player.objects.filter(user=user).first()
    return _guest(session)


def ensure_player(request: HttpRequest) -> Player:
    """The visitor's player, made on their first game."""
    if player := find_player(request.session, request.user):
        return player
    pseudonym = new_pseudonym()
    if isinstance(request.user, User):
        defaults = {"nickname": request.user.username, "pseudonym": pseudonym}
        return Player.objects.get_or_create(user=request.user, defaults=defaults)[0]
    admit_newcomer(request)
    nickname = f"{secrets.choice(_COLOURS)} {secrets.choice(_ANIMALS)} {10 + secrets.randbelow(90)}"
    player = Player.objects.create(nickname=nickname, pseudonym=pseudonym)
    request.session[_SESSION_KEY] = player.pk
    return player


def new_pseudonym() -> str:
    return f"p-{secrets.token_hex(6)}"


def adopt_guest(session: SessionBase, user: User) -> None:
    """Give a new account the history of the guest who made it."""
    if guest := _guest(session):
        Player.objects.filter(pk=guest.pk).update(user=user, nickname=user.username)


def _guest(session: SessionBase) -> Player | None:
    return Player.objects.filter(pk=session.get(_SESSION_KEY, 0), user=None, erased=False).first()
