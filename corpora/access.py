"""Who may see a task, and who may play it. The site's superusers are owners of every task."""

import secrets
from enum import Enum, auto
from typing import Any, NamedTuple

from django.db.models import QuerySet

from corpora.models import Membership, Task


class Entry(Enum):
    HIDDEN = auto()  # As if there were no such task.
    CLOSED = auto()  # They know of it, and may finish a round, but get no new one.
    PREVIEW = auto()  # Rounds that count for nothing.
    PLAY = auto()


class Visitor(NamedTuple):
    """`user` may be anonymous. `key` is the secret of the link that they came by."""

    user: Any
    key: str = ""
    wants_preview: bool = False

    @classmethod
    def of(cls, user: Any, session: Any, task: Task, *, wants_preview: bool = False) -> "Visitor":
        return cls(user, session.get(key_in_session(task), ""), wants_preview)

    def entry_to(self, task: Task) -> Entry:
        is_invited = task.audience == Task.Audience.ANYONE or (
            task.audience == Task.Audience.LINK and opens(task, self.key)
        )
        if is_invited and task.state == Task.State.OPEN and not self.wants_preview:
            return Entry.PLAY
        if role_in(task, self.user):
            return Entry.PREVIEW
        if not is_invited or task.state == Task.State.IMPORTING:
            return Entry.HIDDEN
        return Entry.PLAY if task.state == Task.State.OPEN else Entry.CLOSED


def key_in_session(task: Task) -> str:
    return f"key-{task.pk}"


def opens(task: Task, key: str) -> bool:
    return secrets.compare_digest(key.encode(), task.key.encode())


def tasks_of(user: Any) -> QuerySet[Task]:
    ready = Task.objects.exclude(state=Task.State.IMPORTING)
    return ready if user.is_superuser else ready.filter(members__user=user.pk or 0)


def role_in(task: Task, user: Any) -> str | None:
    if not user.is_authenticated or task.state == Task.State.IMPORTING:
        return None
    if user.is_superuser:
        return Membership.Role.OWNER
    return task.members.filter(user=user).values_list("role", flat=True).first()
