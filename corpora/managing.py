"""What owners change: a task's settings, state and team, and who may make new tasks."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from corpora.db import sql
from corpora.events import SettingsChanged, announce
from corpora.models import Corpus, Item, Membership, Task
from spans import InputError

STATES = (Task.State.OPEN, Task.State.PAUSED, Task.State.ARCHIVED)  # Those that an owner may choose.
_QUOTA_SETTINGS = frozenset({"judgements_wanted", "policy"})


@transaction.atomic
def change_settings(task: Task, **values: Any) -> None:
    """Store new values for some of the task's fields. An archived task raises `InputError`."""
    task.refresh_from_db()
    changed = {name: value for name, value in values.items() if getattr(task, name) != value}
    if "learns" in changed:
        sql.lock(Corpus, task.corpus_id)  # A reaction switches the learner on or off.
    if changed.keys() & _QUOTA_SETTINGS:
        Item.objects.filter(task=task).lock()  # The reactions update items, which come before the task's row.
    if task.state == Task.State.ARCHIVED:
        raise InputError(f'the task "{task.slug}" is archived; resume it first')
    if changed:
        Task.objects.filter(pk=task.pk).update(**changed)
        task.refresh_from_db()
        announce(SettingsChanged(task, frozenset(changed)))


def set_state(task: Task, state: str) -> None:
    Task.objects.filter(pk=task.pk).update(state=state)


@transaction.atomic
def set_role(task: Task, user: Any, role: str | None) -> None:
    """Add a user to the team, change their role, or with no role remove them."""
    Task.objects.select_for_update(no_key=True).get(pk=task.pk)
    owners = set(task.members.filter(role=Membership.Role.OWNER).values_list("user", flat=True))
    if owners == {user.pk} and role != Membership.Role.OWNER:
        raise InputError("A task keeps at least one owner. Add another first.")
    if role:
        task.members.update_or_create(user=user, defaults={"role": role})
    else:
        task.members.filter(user=user).delete()


def allow_new_tasks(user: User, allowed: bool) -> None:
    User.objects.filter(pk=user.pk, is_superuser=False).update(is_staff=allowed)
