"""Who is playing: a guest known by their session, or an account."""

import secrets

from django.contrib.auth.models import AnonymousUser, User
from django.contrib.sessions.backends.base import SessionBase
from django.db.models import Q
from django.http import HttpRequest

from corpora.crowd.throttle import admit_newcomer
from corpora.models import Player, Task
from spans.batches import batched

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


class ImportedAnnotators:
    """Finds or creates the players for the annotator names in an import."""

    def __init__(self, task: Task) -> None:
        self._task, self._ids = task, dict[str, int]()

    def ids(self, names: set[str]) -> dict[str, int]:
        # A pseudonym from one of this site's own exports is the same person again.
        ours = Player.objects.filter(Q(imported_into=self._task) | Q(imported_into=None))
        for chunk in batched(sorted(names - self._ids.keys())):
            self._ids |= dict(ours.filter(pseudonym__in=chunk).values_list("pseudonym", "pk"))
            new = [
                Player(pseudonym=name, imported_into=self._task) for name in chunk if name not in self._ids
            ]
            self._ids |= {player.pseudonym: player.pk for player in Player.objects.bulk_create(new)}
        return self._ids


def _guest(session: SessionBase) -> Player | None:
    return Player.objects.filter(pk=session.get(_SESSION_KEY, 0), user=None, erased=False).first()
