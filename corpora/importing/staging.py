"""The life of an `Import` row: begun, kept alive, and then finished or discarded."""

import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

import detectors
from corpora import detection, kinds, totals
from corpora.bulk import delete_gently
from corpora.importing.survey import Survey, TaskOptions, stored_files
from corpora.models import Corpus, Detector, Document, Import, Job, Membership, Player, Sentence, Task
from spans import InputError

ABANDONED_AFTER = timedelta(seconds=15)
_COLUMNS = ("kind", "audience", "guidelines", "overlap", "glints", "judgements_wanted")


@dataclass
class Written:
    """What an import has staged, and so has to announce when it finishes."""

    last_item: int = 0
    in_play: int = 0
    judgements: int = 0
    collected: int = 0
    undetected: detection.Batches = field(default_factory=detection.Batches)


def begin(options: TaskOptions, found: Survey) -> tuple[Task, Import]:
    """Make the task if it is new, hidden for now. Wait for any other import into it, to keep the order."""
    while True:
        discard_abandoned(timezone.now())
        try:
            with transaction.atomic():
                known = Task.objects.filter(slug=options.slug).first()
                task = known or _new_task(options, found)
                files = {digest: file.source.name for digest, file in found.files.items()}
                staged = Import.objects.create(corpus=task.corpus, files=files, heartbeat_at=timezone.now())
                if known:
                    options.check_rights(known)
                if stored_files(task) & set(files) or not found.labels <= set(task.labels):
                    raise InputError(f'another import changed the task "{task.slug}" meanwhile; try again')
                return task, staged
        except IntegrityError:
            time.sleep(0.5)


def keep_alive(staged: Import) -> None:
    """Call this first in each transaction that writes for the import."""
    if not Import.objects.filter(pk=staged.pk).exclude(heartbeat_at=None).update(heartbeat_at=timezone.now()):
        raise InputError("the import stood still for so long that it was given up; try again")


def finish(task: Task, staged: Import, written: Written, role: str | None) -> str:
    """Show the items, and return the group of jobs that will parse them and search them."""
    with transaction.atomic():
        keep_alive(staged)
        last = written.last_item
        Task.objects.filter(pk=task.pk, last_live_item__lt=last).update(last_live_item=last)
        totals.add(task, sentences=written.in_play, stored=written.judgements, collected=written.collected)
        Import.objects.filter(pk=staged.pk).update(finished_at=timezone.now())
        Task.objects.filter(pk=task.pk, state=Task.State.IMPORTING).update(state=Task.State.OPEN)
        group = detection.plan(task, written.undetected)
        if not task.is_game:
            arguments = {"source": staged.pk, "role": role}
            Job.objects.create(kind=Job.Kind.FIND, task=task, group=group, arguments=arguments)
        if written.judgements:
            totals.add(task, votes=True)
        return group


def discard_abandoned(now: datetime) -> None:
    discard(Import.objects.filter(Q(heartbeat_at=None) | Q(heartbeat_at__lt=now - ABANDONED_AFTER)))


def discard(imports: QuerySet[Import]) -> None:
    """Remove what unfinished imports wrote, and any task that only they brought about."""
    unfinished = imports.filter(finished_at=None)
    for pk, corpus in list(unfinished.values_list("pk", "corpus")):
        if not unfinished.filter(pk=pk).update(heartbeat_at=None):
            continue
        delete_gently(Sentence.objects.filter(document__source=pk))
        delete_gently(Document.objects.filter(source=pk))
        with transaction.atomic():
            if Import.objects.filter(pk=pk).delete()[0]:
                Player.objects.filter(imported_into__corpus=corpus, judgements=None).delete()
                Task.objects.filter(corpus=corpus, state=Task.State.IMPORTING).delete()
                Corpus.objects.filter(pk=corpus, tasks=None).delete()


def _new_task(options: TaskOptions, found: Survey) -> Task:
    labels, kind = options.labels or sorted(found.labels), kinds.named(options.kind or Task.Kind.SPANS)
    # They know nested English noun phrases. On any other task their votes would be noise.
    seeks_phrases = found.language == "en" and not labels and options.overlap != "flat" and not kind
    shipped = list(detectors.SHIPPED) if seeks_phrases else []
    given = {name: value for name in _COLUMNS if (value := getattr(options, name)) is not None}
    task = Task.objects.create(
        slug=options.slug,
        title=options.title or options.slug,
        corpus=Corpus.objects.create(name=options.slug, language=found.language),
        labels=labels,
        best_detector=next(iter([*shipped, *found.detectors]), ""),
        **(kind.DEFAULTS if kind else {}) | given,
    )
    if options.owner_id:
        task.members.create(user_id=options.owner_id, role=Membership.Role.OWNER)
    Detector.objects.bulk_create(Detector(task=task, name=name, kind=name, active=True) for name in shipped)
    return task
