"""Events: the code that changes a task says what changed, and everything derived from it reacts.

Announce an event inside the transaction that makes the change. The reactions run at once, in that
transaction: each either updates its own data or records work for a worker, so a crash loses nothing.
`corpora.apps` lists the reactions. They lock the event's items and then the task's row, so announce last.
"""

from collections.abc import Callable
from dataclasses import dataclass

from django.db import connection

from corpora.models import Judgement, Task
from corpora.models.items import Items


@dataclass(frozen=True)
class Event:
    task: Task


@dataclass(frozen=True)
class ItemsAdded(Event):
    """These items became live, with any judgements and detections that came with them."""

    items: Items


@dataclass(frozen=True)
class JudgementStored(Event):
    """A player finished an answer. It is `VotesChanged` for one new vote, but cheap enough for a move."""

    judgement: Judgement
    was_claimed: bool  # Whether the item's `claims` already include it.


@dataclass(frozen=True)
class JudgementCameLate(Event):
    """A judgement was stored on an item that had been replaced during its round."""

    judgement: Judgement


@dataclass(frozen=True)
class VotesChanged(Event):
    """On these items, votes came, went or stopped counting, or their players' trust changed."""

    items: Items
    lost: bool = False  # Whether they now have fewer votes.


@dataclass(frozen=True)
class SuspicionChanged(Event):
    """On these items, judgements became suspect or stopped being so. Silver reads them either way."""

    items: Items


@dataclass(frozen=True)
class AnswerChanged(Event):
    """These items' gold, role or decision changed, or they were retired, replaced or removed, or put back."""

    items: Items
    involves_checks: bool
    changes_corpus: bool = False  # Whether they left the corpus or came back, with their votes.


@dataclass(frozen=True)
class SettingsChanged(Event):
    names: frozenset[str]  # The task's fields that have new values, or "language", "experts" or "detectors".


@dataclass(frozen=True)
class RunPublished(Event):
    """The task has a new model, and new silver."""


@dataclass(frozen=True)
class SilverUpdated(Event):
    """Some items have new silver, from the model of the published run."""


_reactions: list[Callable[[Event], None]] = []


def subscribe(*reactions: Callable[[Event], None]) -> None:
    """Each reaction is called with every event, in the order of subscription."""
    _reactions.extend(reactions)


def announce(event: Event) -> None:
    assert connection.in_atomic_block, "announce an event inside the transaction that makes the change"
    for react in _reactions:
        react(event)
