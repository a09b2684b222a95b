"""Players at a task, without sockets, on a clock that the test moves."""

import random
import uuid
from datetime import timedelta

from django.utils import timezone

from corpora.models import Player
from game.rounds.moves import MoveRequest
from game.rules import Action
from game.sockets import protocol
from game.sockets.visit import Visit
from tests.support.corpus import marks


class Clock:
    def __init__(self):
        self.now = timezone.now()

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


class Guest:
    def __init__(self, task, clock, name=None, player=None):
        name = name or uuid.uuid4().hex[:8]
        self.player = player or Player.objects.create(nickname=name, pseudonym=f"p-{uuid.uuid4().hex}")
        self.clock, self.visit = clock, Visit(task, self.player, random.Random(0))
        self.visit.open(clock.now)

    def ask(self, request):
        self.view = self.visit.answer(request, self.clock.now).message
        return self.view

    def play(self, room=""):
        return self.ask(protocol.Play(room))

    def look(self):
        self.view = self.visit.refresh(self.clock.now).message or self.view
        return self.view

    def move(self, action, span=None):
        return self.ask(MoveRequest(self.view["id"], uuid.uuid4().hex, Action(action), span))

    def mark(self, notation):
        for span in marks(notation):
            self.move("mark", span)
        return self.view

    def round(self, notation=""):
        self.play()
        return self.finish(notation)

    def finish(self, notation=""):
        self.mark(notation)
        return self.move("done")

    def leave(self):
        self.visit.close(self.clock.now)


def play_alone(task, clock, notation="", name=None):
    """One whole round by a new guest. Returns its last view."""
    guest = Guest(task, clock, name)
    guest.play()
    view = guest.finish(notation)
    guest.leave()
    return view


def pair(task, clock, room=""):
    first, second = Guest(task, clock, "Ann"), Guest(task, clock, "Bo")
    assert first.play(room)["type"] == "searching"
    assert second.play(room)["id"] == first.look()["id"]
    return first, second
