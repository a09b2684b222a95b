"""Who may see a task, and who may play it. The site's superusers are owners of every task."""

import secrets
from enum import Enum, auto
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet
from django.http import HttpRequest

from corpora.models import Batch, Membership, Task


class Entry(Enum):
    HIDDEN = auto()  # As if there were no such task.
    ABROAD = auto()  # The task is not for their country.
    CLOSED = auto()  # They know of it, and may finish a round, but get no new one.
    PREVIEW = auto()  # A team member plays rounds that cast no vote.
    PLAY = auto()


class Visitor(NamedTuple):
    """`user` may be anonymous. `key` is the secret of the link that they came by. A worker has a `batch`."""

    user: Any
    key: str = ""
    wants_preview: bool = False
    country: str = ""
    batch: Batch | None = None

    @classmethod
    def of(cls, request: HttpRequest, task: Task) -> "Visitor | None":
        """A worker's `pass` parameter overrides the cookies. Returns `None` for a pass of another task."""
        if "pass" in request.GET:
            batch = batch_with(request.GET["pass"])
            return cls(AnonymousUser(), batch=batch) if batch and batch.task_id == task.pk else None
        key = request.session.get(key_in_session(task), "")
        return cls(request.user, key, "preview" in request.GET, country_of(request))

    def entry_to(self, task: Task) -> Entry:
        if self.batch:
            return Entry.PLAY if task.state == Task.State.OPEN else Entry.CLOSED
        is_invited = task.audience == Task.Audience.ANYONE or (
            task.audience == Task.Audience.LINK and opens(task, self.key)
        )
        entry = Entry.PLAY
        if not is_invited or task.state == Task.State.IMPORTING:
            entry = Entry.HIDDEN
        elif not admits(task, self.country):
            entry = Entry.ABROAD
        elif task.state != Task.State.OPEN:
            entry = Entry.CLOSED
        tries_it_out = self.wants_preview or entry != Entry.PLAY
        return Entry.PREVIEW if tries_it_out and role_in(task, self.user) else entry


def batch_with(token: str) -> Batch | None:
    found = Batch.objects.filter(token=token).select_related("player")
    return found.first() if token.isprintable() else None


def country_of(request: HttpRequest) -> str:
    return request.headers.get(settings.COUNTRY_HEADER, "").strip().upper() if settings.COUNTRY_HEADER else ""


def admits(task: Task, country: str) -> bool:
    """Whether the task is open to this country. An unknown country is admitted."""
    return not (task.countries and country) or country in task.countries


def key_in_session(task: Task) -> str:
    return f"key-{task.pk}"


def opens(task: Task, key: str) -> bool:
    return secrets.compare_digest(key.encode(), task.key.encode())


def tasks_of(user: Any, *, even_deleted: bool = False) -> QuerySet[Task]:
    ready = Task.objects.exclude(state=Task.State.IMPORTING)
    ready = ready if even_deleted else ready.filter(deleted_at=None)
    return ready if user.is_superuser else ready.filter(members__user=user.pk or 0)


def role_in(task: Task, user: Any) -> str | None:
    if not user.is_authenticated or task.state == Task.State.IMPORTING:
        return None
    if user.is_superuser:
        return Membership.Role.OWNER
    return task.members.filter(user=user).values_list("role", flat=True).first()
