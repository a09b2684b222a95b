"""What an import says about its task, and whether that is allowed."""

import re
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q

from corpora import kinds
from corpora.crowd.access import role_in
from corpora.models import Membership, Task
from spans import InputError
from spans.language import check_language
from spans.sentence import ROLES

MAX_JUDGEMENTS = 1000


@dataclass(frozen=True)
class TaskOptions:
    """The task to import into. What is left as `None` comes from the task, the files or the defaults."""

    slug: str
    title: str | None = None
    language: str | None = None
    labels: list[str] | None = None
    judgements_wanted: int | None = None
    # The role of any gold whose line names no role of its own.
    role: str | None = None
    overlap: str | None = None
    glints: bool | None = None
    audience: str | None = None
    guidelines: str | None = None
    # The account that asks. It owns a new task, and may add only to a task that it owns.
    owner_id: int | None = None
    must_be_new: bool = False
    kind: str | None = None
    # Whether the files' version wins where it conflicts with what is stored.
    replace: bool = False
    # The name of a detector, to store the files' spans as its output.
    as_detector: str | None = None
    # Whether to learn from the players, and on which encoder. These apply to a task that exists, too.
    learns: bool | None = None
    encoder: str | None = None

    @staticmethod
    def split_labels(text: str | None) -> list[str] | None:
        """The labels in a list such as "PER, LOC"."""
        return list(dict.fromkeys(filter(None, map(str.strip, (text or "").split(","))))) or None

    @property
    def learning(self) -> dict[str, Any]:
        """New values for the task's fields."""
        given = {"learns": self.learns, "encoder": self.encoder}
        return {name: value for name, value in given.items() if value is not None}

    def check(self, task: Task | None) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,50}", self.slug):
            raise InputError(
                f'"{self.slug}" cannot name a task; use up to 50 letters, digits, hyphens and underscores'
            )
        if self.language is not None:
            check_language(self.language)
        if self.title and len(self.title) > 200:
            raise InputError("a task's title is at most 200 characters long")
        if self.judgements_wanted is not None and not 1 <= self.judgements_wanted <= MAX_JUDGEMENTS:
            raise InputError(f"the number of judgements must be from 1 to {MAX_JUDGEMENTS}")
        for given, what, choices in [
            (self.role, "not a role", ROLES),
            (self.overlap, "no overlap", Task.Overlap.values),
            (self.audience, "no audience", Task.Audience.values),
        ]:
            if given is not None and given not in choices:
                raise InputError(f'"{given}" is {what}; choose from {", ".join(choices)}')
        kinds.named(self.kind).check_options(self.language, self.labels)
        if self.as_detector is not None and not (self.as_detector.strip() and self.as_detector.isprintable()):
            raise InputError("a detector's name must be one line of text, and not empty")
        kind = kinds.of(task) if task else kinds.named(self.kind)
        if self.learns and not kind.can_learn:
            raise InputError(f"a task of the kind {kind.name} has no learner")
        if self.encoder and not (self.learns or (self.learns is None and task and task.learns)):
            raise InputError("an encoder is used only for learning; add --learn")
        if task is None:
            return
        self.check_rights(task)
        for name, asked, has in [
            ("language", self.language, task.corpus.language),
            ("labels", self.labels and sorted(self.labels), sorted(task.labels)),
            ("kind", self.kind, task.kind),
            ("title", self.title, task.title),
            ("number of judgements", self.judgements_wanted, task.judgements_wanted),
            ("overlap", self.overlap, task.overlap),
            ("audience", self.audience, task.audience),
            ("glints", self.glints, task.glints),
        ]:
            if asked not in (None, "", []) and asked != has:
                raise InputError(
                    f'the task "{task.slug}" exists, and an import cannot change its {name} '
                    f"({'on' if has is True else has or 'none'}); leave that out, or name a new task"
                )

    def check_rights(self, task: Task) -> None:
        owner = self.owner_id and User.objects.filter(pk=self.owner_id).first()
        if self.must_be_new or (
            self.owner_id and (not owner or role_in(task, owner) != Membership.Role.OWNER)
        ):
            raise InputError(f'the name "{task.slug}" is taken; choose another')
        if task.state == Task.State.ARCHIVED:
            raise InputError(f'the task "{task.slug}" is archived')


def has_existed(slug: str) -> bool:
    """Whether there is or was such a task. A deleted one's corpus still has its slug as its name."""
    return (
        Task.objects.filter(Q(slug=slug) | Q(corpus__name=slug)).exclude(state=Task.State.IMPORTING).exists()
    )


def existing_task(options: TaskOptions) -> Task | None:
    return Task.objects.filter(slug=options.slug).exclude(state=Task.State.IMPORTING).first()
