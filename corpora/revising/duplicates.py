"""Merge the documents that a task holds more than once, as earlier releases stored each file apart."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from corpora import jobs
from corpora.db.bulk import pages
from corpora.items import editing
from corpora.items.finding import StoredSentences
from corpora.items.loading import stored_sentences, texts_of
from corpora.models import Document, Item, Job, Replacement, Task
from corpora.revising import replacing
from spans import Notices, matching
from spans.batches import batched
from spans.wording import amounts

_EXAMPLES = 20


@dataclass
class Duplicates:
    groups: list[tuple[list[int], list[int]]] = field(default_factory=list)  # Later and earlier sentence ids.
    documents: Counter[tuple[str, str]] = field(
        default_factory=Counter
    )  # Sentences, by later and earlier name.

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
    found, duplicates, done = Duplicates(), set[int](), 0
    documents = Document.objects.filter(corpus=task.corpus_id, is_removed=False)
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
        if 2 * sum(len(match.given) for match in matches) >= len(text):
            for given, known in matches:
                found.groups.append((later := [ids[id(each)] for each in given], [each.id for each in known]))
                found.documents[document.name, known[0].sentence.doc] += len(given)
                duplicates.update(later)
        progress(done := done + 1, total)
    return found


def merge(task: Task, user: Any, notices: Notices, progress: jobs.Progress = jobs.no_progress) -> Duplicates:
    """Carry each duplicate's answers to the earlier copy. Where they conflict, the earlier one's are kept."""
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
    return found


def _in_job(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    task, notices = job.its_task, Notices()
    found = merge(task, job.user, notices, progress) if job.kind == MERGE.name else find(task, progress)
    return {"summary": str(found), "examples": found.examples(), "notices": list(notices)}


FIND = jobs.JobType("find-duplicates", "Looking for duplicates", _in_job, "files", read_only=True)
MERGE = jobs.JobType("merge-duplicates", "Merging duplicates", _in_job, "files", changes_votes=True)
