"""The job that finds a task's anaphors and ranks their candidates. It is safe to repeat."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from corpora import jobs
from corpora.db.bulk import pages, short_transaction
from corpora.events import AnswerChanged, Event
from corpora.items.loading import texts_of
from corpora.kinds import ItemWriter
from corpora.models import Document, Item, Job, Task
from corpora.models import Sentence as Stored
from shellnouns import finding, gold, questions, ranker
from shellnouns.answers import WINDOW
from shellnouns.models import Anaphor, Scheme
from shellnouns.passages import Passage
from shellnouns.ranker import reading
from spans import Notices, Sentence, language
from spans.formats.jsonl import parse_to_record


class SearchAfterImport(ItemWriter):
    """An import stores only the texts. A job then finds their anaphors and makes the questions."""

    def finish(self, group: str) -> None:
        arguments = {"source": self.source.pk, "role": self.role}
        Job.objects.create(kind=FIND.name, task=self.task, group=group, arguments=arguments)


@transaction.atomic
def change_scheme(task: Task, **values: Any) -> None:
    """Change what the task looks for, or its ranker, and search all its texts again."""
    questions.lock(task)
    Scheme.objects.filter(task=task).update(**values)
    FIND.enqueue(task)


def react(event: Event) -> None:
    """Drop the anaphors of removed documents. A search then brings back any that only repeated them."""
    if isinstance(event, AnswerChanged) and event.changes_corpus:
        removed = event.task.anaphors.filter(sentence__state=Stored.State.REMOVED)
        removed.update(dropped=Anaphor.BY_OWNER, reviewed=True)
        if event.task.anaphors.filter(dropped="duplicate", digest__in=removed.values("digest")).exists():
            FIND.enqueue(event.task)


def _search(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    """Search one import's documents, or all of them."""
    task = job.its_task
    scheme, notices, done = Scheme.of(task), Notices(), 0
    model = ranker_of(scheme)
    reading.PRETRAINED.try_again()
    documents = Document.objects.filter(corpus=task.corpus_id, is_removed=False).exclude(
        source__finished_at=None
    )
    if source := job.arguments.get("source"):
        documents = documents.filter(source=source)
    total = documents.count()
    for page in pages(documents):
        for document in page:
            text = dict(texts_of(document.sentences.all()))
            unparsed = [pk for pk, sentence in text.items() if sentence.parse is None]
            found = list(_anaphors(scheme, text, job.arguments.get("role"), notices))
            cases = [Passage.within(anaphor, text).as_case() for anaphor in found]
            _parse([sentence for case in cases for sentence in case.sentences])
            for anaphor, case, ranked in zip(found, cases, model.rank(cases), strict=True):
                anaphor.candidates = _best_of_each_sentence(case, ranked)
            parses = [Stored(pk=pk, parse=parse_to_record(p)) for pk in unparsed if (p := text[pk].parse)]
            _store(task, document, found, parses)
            progress(done := done + 1, total)
    kept, dropped = task.anaphors.filter(dropped="").count(), task.anaphors.exclude(dropped="").count()
    if problem := reading.PRETRAINED.problem:
        notices.add(
            f"the candidates are less accurate, as {problem}; to try again, search again under Method"
        )
    if not kept:
        notices.add("no anaphor was found; add texts, or more nouns and determiners")
    return {
        "summary": f"Anaphors kept: {kept:,}. Dropped: {dropped:,}.",
        "notices": list(notices),
    }


def ranker_of(scheme: Scheme) -> ranker.Ranker:
    folder = Path(settings.DETECTOR_FOLDER, scheme.ranker_folder) if scheme.ranker_folder else None
    return ranker.load(folder, reading.always if scheme.uses_reader else reading.never)


def _anaphors(
    scheme: Scheme, text: dict[int, Sentence], role: str | None, notices: Notices
) -> Iterator[Anaphor]:
    """A document's anaphors. Few sentences hold one, so only those with the right words are parsed."""
    stems = re.compile("|".join(re.escape(noun[:-2] or noun) for noun in scheme.nouns), re.IGNORECASE)
    determiners, ids = set(scheme.determiners), list(text)
    _parse([s for s in text.values() if determiners & set(map(str.lower, s.tokens)) and stems.search(s.text)])
    given = {(a.sentence_id, a.start, a.end): a for a in gold.anaphors_in(text, role, notices)}
    for use in finding.find_uses(list(text.values()), scheme.nouns, scheme.determiners):
        pk, (start, end, _) = ids[use.sentence], use.span
        if anaphor := given.get((pk, start, end)):
            anaphor.digest, anaphor.noun = use.digest, use.noun
        else:
            yield Anaphor(
                sentence_id=pk, start=start, end=end, noun=use.noun, digest=use.digest, dropped=use.dropped
            )
    yield from given.values()


def _parse(sentences: list[Sentence]) -> None:
    for _ in language.require_parses(sentences, "en", "finding anaphors"):
        pass


def _best_of_each_sentence(case: ranker.Case, ranked: list[ranker.Candidate]) -> list[list[int]]:
    shown = {candidate for index in range(len(case.sentences)) for candidate in ranker.shown(ranked, index)}
    places = ([c.sentence - case.anaphor.sentence, c.start, c.end] for c in ranked if c in shown)
    return [place for place in places if place[0] in WINDOW]


def _store(task: Task, document: Document, found: list[Anaphor], parses: list[Stored]) -> None:
    before = task.anaphors.filter(sentence__document=document)
    if not (found or parses or before.exists()):
        return
    with short_transaction():
        questions.lock(task)
        if Document.objects.filter(pk=document.pk, is_removed=True).exists():
            return
        Item.objects.filter(question__anaphor__in=before).lock()
        Stored.objects.bulk_update(parses, ["parse"])
        run_id = Task.objects.values_list("published_run", flat=True).get(pk=task.pk)
        known = {(a.sentence_id, a.start, a.end): a for a in before.all()}
        for new in found:
            anaphor = known.pop((new.sentence_id, new.start, new.end), new)
            earlier = task.anaphors.filter(digest=new.digest, sentence__lt=new.sentence_id)
            earlier = earlier.filter(sentence__state=Stored.State.CURRENT)
            if not anaphor.reviewed:
                anaphor.dropped = new.dropped or ("duplicate" if earlier.exists() else "")
            anaphor.task, anaphor.candidates = task, new.candidates
            anaphor.save()
            questions.arrange(task, anaphor, run_id)
        for anaphor in (each for each in known.values() if not each.reviewed):
            anaphor.dropped = Anaphor.UNLISTED
            anaphor.save(update_fields=["dropped"])
            questions.arrange(task, anaphor, run_id)


FIND = jobs.JobType("find", "Finding anaphors", _search, queue="detection", changes_votes=True)
