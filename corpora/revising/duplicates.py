"""Merge the documents that a task holds more than once, as earlier releases stored each file apart."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from corpora import jobs, kinds
from corpora.db.bulk import pages
from corpora.items import editing
from corpora.items.finding import StoredSentences
from corpora.items.loading import stored_sentences, texts_of
from corpora.models import Document, Item, Job, Replacement, Sentence, Task
from corpora.revising import replacing
from spans import InputError, Notices, matching
from spans.batches import batched
from spans.wording import amounts

_EXAMPLES = 20


@dataclass
class Duplicates:
    groups: list[tuple[list[int], list[int]]] = field(default_factory=list)  # Later and earlier sentence ids.
    # How many sentences each later document repeats of each earlier one, by their names.
    documents: Counter[tuple[str, str]] = field(default_factory=Counter)

    def __str__(self) -> str:
        if not self.groups:
            return "No document repeats an earlier one."
        sentences = amounts({"sentence": self.documents.total()})
        documents = amounts({"document": len({name for name, _ in self.documents})})
        return f"Repeats of earlier text: {sentences} in {documents}."

    def examples(self) -> list[str]:
        return [
            f'"{a}" repeats {amounts({"sentence": n})} of "{b}"'
            for (a, b), n in self.documents.most_common(_EXAMPLES)
        ]


def find(task: Task, progress: jobs.Progress) -> Duplicates:
    """A document is a duplicate if half of it or more is in earlier ones. Less is taken as a coincidence."""
    _check_kind(task)
    found, duplicates, done = Duplicates(), set[int](), 0
    documents = _sharing_text(task)
    total, store = documents.count(), StoredSentences(task.corpus_id, 0, duplicates)
    for document in (each for page in pages(documents) for each in page):
        text = sorted(
            texts_of(stored_sentences(task).filter(document=document)), key=lambda each: each[1].number
        )
        ids = {id(sentence): pk for pk, sentence in text}
        store.look_before(document)
        matches = [
            m
            for chunk in matching.chunks(each for _, each in text)
            for m in matching.sort(chunk, store).matches
        ]
        if matches and 2 * sum(len(match.given) for match in matches) >= len(text):
            for given, known in matches:
                found.groups.append((later := [ids[id(each)] for each in given], [each.id for each in known]))
                found.documents[document.name, known[0].sentence.doc] += len(given)
                duplicates.update(later)
        progress(done := done + 1, total)
    return found


def merge(task: Task, user: Any, notices: Notices, progress: jobs.Progress = jobs.no_progress) -> str:
    """Carry each duplicate's answers to the earlier copy. Where they conflict, the earlier one's are kept.

    Returns a summary.
    """
    found = find(task, progress)  # Before the transaction, so that people can play meanwhile.
    with editing.exclusive_edit(task):
        replacing.lock(Item.objects.filter(task=task))
        for chunk in batched(found.groups):
            live = Item.objects.live().filter(sentence__in={pk for old, new in chunk for pk in old + new})
            items = dict(live.values_list("sentence", "pk"))
            replacements = Replacement.objects.bulk_create(
                Replacement(
                    task=task, old=[items[pk] for pk in old], new=[items[pk] for pk in new], user=user
                )
                for old, new in chunk
                if items.keys() >= {*old, *new}  # Unless one was corrected or removed in between.
            )
            replacing.carry_out(task, replacements, notices)
        replacing.hide_empty_documents(task)
    merged = amounts({"sentence": found.documents.total()})
    return f"Merged {merged} into their first copies." if merged else str(found)


def queue(task: Task, user_id: int | None, *, merging: bool) -> Job:
    """Returns the job of either type that is already under way, if there is one."""
    _check_kind(task)
    job = latest_job(task)
    return job if job and job.is_active else (MERGE if merging else FIND).enqueue(task, user_id=user_id)


def latest_job(task: Task) -> Job | None:
    return task.jobs.filter(kind__in=[FIND.name, MERGE.name]).order_by("pk").last()


def _check_kind(task: Task) -> None:
    if not kinds.of(task).items_are_sentences:
        raise InputError("only a task whose questions are sentences can merge duplicates")


def _sharing_text(task: Task) -> QuerySet[Document]:
    """The documents that have the same text as an earlier one, or a sentence of one."""
    documents = Document.objects.filter(corpus=task.corpus_id, is_removed=False)
    same = Sentence.objects.filter(digest=OuterRef("digest"), document__lt=OuterRef("document"))
    shared = Sentence.objects.filter(Exists(same), document=OuterRef("pk"))
    # Not limited to this corpus, or SQLite would not use the index of digests.
    equal = Document.objects.filter(digest=OuterRef("digest"), pk__lt=OuterRef("pk"))
    return documents.filter(Exists(shared) | Exists(equal))


def _in_job(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    if job.kind == FIND.name:
        found = find(job.its_task, progress)
        return {"summary": str(found), "examples": found.examples()}
    notices = Notices()
    return {"summary": merge(job.its_task, job.user, notices, progress), "notices": list(notices)}


FIND = jobs.JobType("find-duplicates", "Looking for duplicates", _in_job, "files", read_only=True)
MERGE = jobs.JobType("merge-duplicates", "Merging duplicates", _in_job, "files", changes_votes=True)
