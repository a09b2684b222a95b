"""Who may use a task's workbench: its team, and those who joined by its invitation link."""

import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from corpora.crowd import access
from corpora.models import Task, Workbench
from spans import InputError


def settings_of(task: Task) -> Workbench:
    """The defaults, unsaved, until an owner has opened the workbench's page."""
    return Workbench.objects.filter(task=task).first() or Workbench(task=task)


def change_settings(task: Task, **values: Any) -> Workbench:
    """With no values, this only makes sure that the invitation link is stored."""
    if values.get("percent_twice") and task.judgements_wanted < 2:
        raise InputError(
            "this task wants one judgement for each sentence, so no document can be done twice; "
            "raise that number in its settings first"
        )
    return Workbench.objects.update_or_create(values, task=task)[0]


def may_annotate(task: Task, user: Any) -> bool:
    return bool(access.role_in(task, user)) or task.invitees.filter(user=user.pk, is_removed=False).exists()


def invited_to(user: Any) -> QuerySet[Task]:
    """The open tasks that the user has joined, or has documents in."""
    invitations = Q(invitees__user=user.pk or 0, invitees__is_removed=False)
    documents = Q(document_assignments__user=user.pk or 0, pk__in=access.tasks_of(user))
    return Task.objects.filter(invitations | documents, state=Task.State.OPEN).distinct().order_by("-pk")


def people(task: Task) -> QuerySet[User]:
    """The team, everyone who was ever invited, and anyone else who has a document, such as a site's owner."""
    lists = (task.members, task.invitees, task.document_assignments)
    ids = {pk for rows in lists for pk in rows.values_list("user", flat=True).distinct()}
    return User.objects.filter(pk__in=ids).order_by("username")


def is_invitation(task: Task, key: str) -> bool:
    return secrets.compare_digest(key.encode(), settings_of(task).key.encode())


def join(task: Task, user: User) -> None:
    """Someone whom an owner has removed stays removed."""
    task.invitees.get_or_create(user=user)


@transaction.atomic
def set_removed(task: Task, user: User, is_removed: bool) -> None:
    task.invitees.filter(user=user).update(is_removed=is_removed)
