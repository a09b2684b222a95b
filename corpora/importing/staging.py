"""The life of an `Import` row: begun, kept alive, and then finished or discarded."""

import time
from datetime import datetime, timedelta

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from corpora import kinds
from corpora.db.bulk import delete_in_steps
from corpora.importing.options import TaskOptions
from corpora.importing.survey import Survey
from corpora.models import (
    Attachment,
    Corpus,
    Document,
    Import,
    Membership,
    Player,
    Replacement,
    Sentence,
    Superseded,
    Task,
)
from spans import InputError

ABANDONED_AFTER = timedelta(seconds=15)
_COLUMNS = ("audience", "guidelines", "overlap", "glints", "judgements_wanted")


def begin(options: TaskOptions, found: Survey) -> tuple[Task, Import]:
    """Start an import, after any other into the same task has ended. A new task is created hidden."""
    while True:
        discard_abandoned(timezone.now())
        try:
            with transaction.atomic():
                known = Task.objects.filter(slug=options.slug).first()
                task = known or _new_task(options, found)
                Corpus.objects.select_for_update(no_key=True).get(pk=task.corpus_id)  # Wait for any edit.
                task.refresh_from_db()
                files = {file.digest: file.source.name for file in found.files}
                staged = Import.objects.create(
                    corpus=task.corpus, files=files, user_id=options.owner_id, heartbeat_at=timezone.now()
                )
                if known:
                    options.check_rights(known)
                if not found.labels <= {*task.labels, *task.former_labels}:
                    raise InputError(f'another import changed the task "{task.slug}" meanwhile; try again')
                return task, staged
        except IntegrityError:
            time.sleep(0.5)


def keep_alive(staged: Import) -> None:
    """Call this first in each transaction that writes for the import."""
    if not Import.objects.filter(pk=staged.pk).exclude(heartbeat_at=None).update(heartbeat_at=timezone.now()):
        raise InputError("the import stood still for so long that it was given up; try again")


def discard_abandoned(now: datetime) -> None:
    discard(Import.objects.filter(Q(heartbeat_at=None) | Q(heartbeat_at__lt=now - ABANDONED_AFTER)))


def wait_for_import(task: Task) -> None:
    """Return once no import into the task is under way. A killed one is discarded."""
    while Import.objects.filter(corpus=task.corpus_id, finished_at=None).exists():
        time.sleep(0.5)
        discard_abandoned(timezone.now())


def discard(imports: QuerySet[Import]) -> None:
    """Remove what unfinished imports wrote, and any task that they created."""
    unfinished = imports.filter(finished_at=None)
    for pk, corpus in list(unfinished.values_list("pk", "corpus")):
        if not unfinished.filter(pk=pk).update(heartbeat_at=None):
            continue
        delete_in_steps(Sentence.objects.filter(document__corpus=corpus, source=pk))
        Replacement.objects.filter(source=pk).delete()
        delete_in_steps(Attachment.objects.filter(source=pk))
        delete_in_steps(Document.objects.filter(source=pk))
        with transaction.atomic():
            if Import.objects.filter(pk=pk).delete()[0]:
                unused = Player.objects.filter(imported_into__corpus=corpus, judgements=None, trusts=None)
                unused.exclude(pk__in=Superseded.objects.exclude(player=None).values("player")).delete()
                Task.objects.filter(corpus=corpus, state=Task.State.IMPORTING).delete()
                Corpus.objects.filter(pk=corpus, tasks=None).delete()


def _new_task(options: TaskOptions, found: Survey) -> Task:
    kind = kinds.named(options.kind)
    given = {name: value for name in _COLUMNS if (value := getattr(options, name)) is not None}
    task = Task.objects.create(
        slug=options.slug,
        title=options.title or options.slug,
        kind=kind.name,
        corpus=Corpus.objects.create(name=options.slug, language=found.language),
        labels=options.labels or sorted(found.labels),
        **{**kind.defaults, **given, **options.learning},
    )
    if options.owner_id:
        task.members.create(user_id=options.owner_id, role=Membership.Role.OWNER)
    kind.set_up(task, found.detectors)
    return task
