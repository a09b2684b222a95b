"""Undo an import, remove documents, or delete a task.

One transaction takes the sentences out of the corpus, and queues a job to delete their rows in steps.
Each operation has a `plan_` function, which says what would be lost and changes nothing.
"""

import shutil
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from corpora import jobs, kinds
from corpora.crowd import batches
from corpora.db.bulk import delete_in_steps, pages, short_transaction
from corpora.items import editing
from corpora.models import Batch, Detection, Document, Item, Job, Judgement, Sentence, Task
from corpora.models.items import Items
from corpora.results import runs
from corpora.revising import replacing
from corpora.voters import detection
from spans import InputError
from spans.wording import amounts


class Loss(NamedTuple):
    sentences: int
    judgements: int
    kept: int = 0  # Sentences of an undone import that stay, as they have answers from elsewhere.
    gold: int = 0  # Sentences whose gold goes. It includes the next two.
    checks: int = 0
    tutorial_steps: int = 0
    decisions: int = 0
    detections: int = 0  # Only those from files, as the task's own detectors can make theirs again.
    # What an undone import had replaced.
    restored_texts: int = 0
    restored_answers: int = 0

    def __str__(self) -> str:
        lost = {"sentence": self.sentences, "judgement": self.judgements, "gold answer": self.gold}
        lost |= {"decision": self.decisions, "detector answer": self.detections}
        going = amounts(lost)
        if not self.judgements:
            going = f"{going}, but no judgements" if going else "no sentences or judgements"
        said = [f"This removes {going}."]
        if roles := amounts({"check": self.checks, "tutorial step": self.tutorial_steps}):
            said.append(f"The gold includes {roles}.")
        if restored := amounts({"sentence": self.restored_texts, "answer": self.restored_answers}):
            said.append(f"It restores the earlier version of {restored}.")
        if kept := amounts({"sentence": self.kept}):
            said.append(f"It keeps {kept} with gold, judgements or a decision from elsewhere.")
        return " ".join(said)

    def check_agreed(self, judgements: int | None) -> None:
        """`judgements` is how many the user agreed to lose, if they were told."""
        if judgements is not None and self.judgements > judgements:
            raise InputError("more judgements would go than you agreed to, so nothing was changed")


def plan_removal(task: Task, names: Collection[str] | None) -> Loss:
    """For the named documents, or with `None` for the whole task."""
    sentences = _sentences_of(task, names).filter(
        state=Sentence.State.CURRENT, source__finished_at__isnull=False
    )
    items = Item.objects.filter(sentence__in=sentences)
    return Loss(
        sentences=sentences.count(),
        judgements=Judgement.objects.filter(item__in=items).count(),
        decisions=items.exclude(decision=None).count(),
        detections=Detection.objects.filter(item__in=items).exclude(source=None).count(),
        **gold_counts(items),
    )


def gold_counts(items: Items) -> dict[str, int]:
    """The fields of a `Loss` for these items' gold."""
    return items.filter(gold__isnull=False).aggregate(
        tutorial_steps=Count("pk", filter=Q(role="tutorial")),
        checks=Count("pk", filter=Q(role="check")),
        gold=Count("pk"),
    )


def remove_documents(task: Task, names: Collection[str], agreed: int | None = None) -> Loss:
    with editing.exclusive_edit(task):
        loss = _remove(task, names, agreed)
        detection.forget_absent(task)
        return loss


def delete_task(task: Task, agreed: int | None = None) -> Loss:
    """Its slug is free at once. Any snapshots and records of pay stay, on a page of their own."""
    with editing.exclusive_edit(task, even_archived=True):
        now = timezone.now()
        for batch in task.batches.filter(state=Batch.State.WORKING):
            batches.end(batch, now)  # So that the worker is paid.
        loss = _remove(task, None, agreed)
        task.jobs.filter(snapshot=None).exclude(state=Job.State.RUNNING).exclude(kind=PURGE.name).delete()
        hidden = {"state": Task.State.ARCHIVED, "audience": Task.Audience.NOBODY, "published_run": None}
        Task.objects.filter(pk=task.pk).update(
            slug=f"{task.slug[:20]}-deleted-{task.pk}", deleted_at=now, **hidden
        )
        return loss


def take_out(task: Task, sentences: QuerySet[Sentence]) -> None:
    """The caller holds `exclusive_edit`, and has called `replacing.lock` on the sentences' items."""
    sentences.update(state=Sentence.State.REMOVED)
    replacing.hide_empty_documents(task)
    replacing.announce_new_state(task, Item.objects.filter(task=task, sentence__state=Sentence.State.REMOVED))
    PURGE.enqueue(task)


def _remove(task: Task, names: Collection[str] | None, agreed: int | None) -> Loss:
    sentences = _sentences_of(task, names)
    replacing.lock(Item.objects.filter(sentence__in=sentences))
    (loss := plan_removal(task, names)).check_agreed(agreed)
    take_out(task, sentences)
    return loss


def _sentences_of(task: Task, names: Collection[str] | None) -> QuerySet[Sentence]:
    documents = Document.objects.filter(corpus=task.corpus_id)
    if names is not None:
        documents = documents.filter(name__in=names, is_removed=False, source__finished_at__isnull=False)
        if missing := set(names) - set(documents.values_list("name", flat=True)):
            raise InputError(f'the task "{task.slug}" has no document "{min(missing)}"')
        if not names:
            raise InputError("choose at least one document")
    return Sentence.objects.filter(document__in=documents)


def _purge(job: Job, progress: jobs.Progress) -> None:
    """Delete the rows of the removed sentences, and what a deleted task no longer needs."""
    task, writers = job.its_task, [name for name, each in jobs.types.items() if each.changes_votes]
    if task.jobs.filter(kind__in=[*writers, runs.AGGREGATE.name], state=Job.State.RUNNING).exists():
        raise jobs.Postponed("Waiting for a job that may still use the removed sentences")
    removed = Sentence.objects.filter(document__corpus=task.corpus_id, state=Sentence.State.REMOVED)
    for page in pages(removed.only("pk")):
        with short_transaction():
            kinds.of(task).before_deleting(Item.objects.filter(sentence__in=page))
            Sentence.objects.filter(pk__in=[each.pk for each in page]).only("pk").delete()
    delete_in_steps(Document.objects.filter(corpus=task.corpus_id, is_removed=True, sentences=None))
    if task.deleted_at:
        for detector in task.detectors.exclude(folder=""):
            shutil.rmtree(detection.folder_of(detector), ignore_errors=True)
        for rows in (task.detectors, task.reports, task.annotators, task.imported_players):
            delete_in_steps(rows.all())


PURGE = jobs.JobType("purge", "Deleting removed sentences", _purge, "files", read_only=True)
