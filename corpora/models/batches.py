"""A paid worker's batch, and the table of its states.

The worker's pages, the study's page, the budget and the payment lists all read `STATES`.
"""

from enum import Enum, auto
from typing import NamedTuple

from django.db import models
from django.utils import timezone
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from corpora.models.people import Player
from corpora.models.tasks import Task, new_key


class State(models.TextChoices):
    """The labels are what the researcher reads."""

    OFFERED = "offered", "Offered"
    WORKING = "working", "Working"
    ABANDONED = "abandoned", "Lost its place"
    FINISHED = "finished", "Finished"
    CUT_SHORT = "cut-short", "Ran out of work"
    SCREENED_OUT = "screened-out", "Screened out"
    STOPPED = "stopped", "Stopped by the checks"
    EXCLUDED = "excluded", "Excluded"
    PAID_UNFINISHED = "paid-unfinished", "Paid unfinished"


class Money(Enum):
    NONE = auto()  # The batch's judgements are left out, as nobody pays for them.
    RESERVED = auto()
    OWED = auto()  # The batch has ended, and never changes again.


class Rule(NamedTuple):
    comes_from: tuple[State, ...]
    money: Money
    worker_reads: str | Promise = ""


_WORKING = (State.WORKING,)
STATES = {
    State.OFFERED: Rule((), Money.NONE),
    State.WORKING: Rule((State.OFFERED, State.ABANDONED), Money.RESERVED),
    State.ABANDONED: Rule(
        _WORKING,
        Money.NONE,
        _(
            "You were away for over 30 minutes, or began this task again, so your place was given up. "
            "Your answers are kept, but they are not used unless you are paid."
        ),
    ),
    State.FINISHED: Rule(_WORKING, Money.OWED, _("Your work is stored.")),
    State.CUT_SHORT: Rule(
        _WORKING,
        Money.OWED,
        _(
            "We have nothing more for you, so you have finished early. "
            "Your work is stored, and your pay is the same."
        ),
    ),
    State.SCREENED_OUT: Rule(
        _WORKING,
        Money.OWED,
        _(
            "Your answers differ from what this task needs, so it ends here. "
            "Please hand it in all the same: your time counts."
        ),
    ),
    State.STOPPED: Rule(
        _WORKING,
        Money.OWED,
        _(
            "Some questions had a known answer, and too many of yours differed, so the task ends here and "
            "your answers will not be used. Please hand it in all the same: your pay does not change."
        ),
    ),
    State.EXCLUDED: Rule(
        _WORKING,
        Money.OWED,
        _(
            "The researcher has ended your part in this task, and your answers will not be used. "
            "Please hand it in all the same: your pay does not change."
        ),
    ),
    State.PAID_UNFINISHED: Rule(
        (State.WORKING, State.ABANDONED),
        Money.OWED,
        _("The researcher has accepted your work as it is. It is stored, and your pay is the same."),
    ),
}


def states_with(*money: Money) -> tuple[State, ...]:
    return tuple(state for state, rule in STATES.items() if rule.money in money)


class Batch(models.Model):
    """A fixed amount of paid work. Its token replaces the cookie, which a cross-site frame does not get."""

    State = State
    ENDED = states_with(Money.OWED)
    FUNDED = states_with(Money.RESERVED, Money.OWED)

    task = models.ForeignKey(Task, models.CASCADE, related_name="batches")
    player = models.ForeignKey(Player, models.PROTECT, related_name="batches")
    token = models.CharField(max_length=32, unique=True, default=new_key)
    state = models.CharField(max_length=16, choices=State, default=State.OFFERED)
    qualifying = models.PositiveSmallIntegerField(default=0, help_text="How many checks come first.")
    qualified = models.PositiveSmallIntegerField(default=0, help_text="How many of them are answered.")
    size = models.PositiveSmallIntegerField(default=0)
    done = models.PositiveSmallIntegerField(default=0)
    judgement_ids = models.JSONField(default=list, help_text="As first given; see `FIRST_VERSION`.")
    skips_left = models.PositiveSmallIntegerField(default=2)
    started_at = models.DateTimeField(null=True)
    active_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    @property
    def is_qualifying(self) -> bool:
        return self.qualified < self.qualifying

    @property
    def rule(self) -> Rule:
        return STATES[State(self.state)]
