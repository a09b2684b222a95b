"""Cut stored documents into passages, give those their mentions, and make their items."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from django.db.models import QuerySet
from django.utils import timezone

from corpora import jobs
from corpora.db import sql
from corpora.db.bulk import pages, short_transaction
from corpora.items import editing
from corpora.items.documents import documents_of
from corpora.items.loading import texts_of
from corpora.kinds import ItemWriter
from corpora.models import Corpus, Document, Item, Job, Task
from corpora.models import Sentence as Stored
from corpora.models.items import NO_GOLD, SECTION, status_of
from corpora.results import changes
from linking import gold, linker
from linking.answers import Answer, Mention, from_rows, in_order, to_spans
from linking.models import Passage, Round
from linking.text import Text
from spans import Sentence, Span, entity_ids
from spans.formats import Source
from spans.wording import amounts

MOST_MENTIONS = 500  # In one sentence.
# A field of a stored sentence's `extra`, with its mentions and role as they were imported.
IMPORTED = "linking"
# What an export adds. An import does not read them back.
EXPORTED = ("gold_entity_ids", "links", "link_annotations", "passage")

Labels: TypeAlias = Mapping[Mention, str]  # A document's mentions, each with its label.


def as_stored(sentence: Sentence, source: Source) -> Sentence:
    """Its gold, or else its silver, gives the mentions. Only the chains of gold mentions are gold."""
    marks = list(sentence.spans or ()) if sentence.gold is None else sentence.gold
    if len(marks) > MOST_MENTIONS:
        cause = f"this sentence has {len(marks):,} mentions, and the limit is {MOST_MENTIONS}"
        raise source.error(cause, sentence.line)
    dropped = {*EXPORTED, *([entity_ids.FIELD] if sentence.gold is None else [])}
    if sentence.annotations or sentence.detectors or dropped & sentence.extra.keys():
        source.notice("a linking task stores no judgements or silver chains from a file", sentence.line)
    extra = {name: value for name, value in sentence.extra.items() if name not in dropped}
    extra[IMPORTED] = {"mentions": marks, "role": sentence.role}
    return replace(with_only_gold(sentence, None), extra=extra)


def with_only_gold(sentence: Sentence, gold: list[Span] | None) -> Sentence:
    return replace(
        sentence, gold=gold, role="evaluation", spans=None, annotations={}, detectors={}, assisted={}
    )


class BuildAfterImport(ItemWriter):
    """An import stores only the texts. A job then runs the linker, and makes the passages."""

    def finish(self, group: str) -> None:
        Job.objects.create(kind=BUILD.name, task=self.task, group=group, arguments={"source": self.source.pk})


def set_mentions(task: Task, document: Document, text: Text, labels: Labels) -> int:
    """Give a document's passages these mentions. Returns how many judged passages ask again."""
    guesses = linker.link(text, order := in_order(labels), task.corpus.language)
    given, reopened = _gold_of(text, labels), 0
    with short_transaction():
        if not _lock(task, document):
            return 0
        for passage in document.passages.order_by("number"):
            _fill(passage, text.part(passage.start, passage.size), labels, order, guesses)
            reopened += _keep_asking(task, passage, _part_of(given, passage))
            passage.save()
        editing.show_new_items(task)
        changes.ask_for_refit(task)
    return reopened


def read(document: Document) -> Text:
    return Text([each for _, each in texts_of(_rows_of(document))])


def _rows_of(document: Document) -> QuerySet[Stored]:
    return document.sentences.filter(state=Stored.State.CURRENT, source__finished_at__isnull=False)


def labels_of(document: Document) -> dict[Mention, str]:
    stored = document.passages.values_list("mentions", flat=True)
    return {Mention(start, end): label for rows in stored for start, end, label, _ in rows}


def _build(job: Job, progress: jobs.Progress) -> dict[str, Any]:
    task = job.its_task
    imported = Stored.objects.filter(document__corpus=task.corpus_id, source=job.arguments["source"])
    documents = documents_of(task).filter(pk__in=imported.values("document"))
    total, done = documents.count(), 0
    for page in pages(documents):
        for document in page:
            _add_passages(task, document)
            progress(done := done + 1, total)
    task.refresh_from_db()
    if not task.items.exists():
        return {"notices": ["there are no mentions to link; mark them in a span task, and link from there"]}
    others = {"check": task.items.checks(), "tutorial step": task.items.filter(status=Item.Status.TUTORIAL)}
    counts = {"open passage": task.sentences_in_play} | {
        noun: items.count() for noun, items in others.items()
    }
    return {"summary": f"The task has {amounts(counts) or 'no open passage'}."}


def _add_passages(task: Task, document: Document) -> None:
    """For the sentences that no passage has yet."""
    text, rows = read(document), list(_rows_of(document).only("source").order_by("pk"))
    present = list(document.passages.values_list("size", flat=True))
    if (first := sum(present)) >= len(rows):
        return
    labels = labels_of(document)
    for index, sentence in enumerate(text.sentences[first:], first):
        for row in sentence.extra[IMPORTED]["mentions"]:
            labels.setdefault(text.mention(index, row), row[2])
    guesses = linker.link(text, order := in_order(labels), task.corpus.language)
    given = _gold_of(text, labels)
    with short_transaction():
        if not _lock(task, document) or document.passages.count() != len(present):
            return
        parts = Text(text.sentences[first:], text.starts[first]).passages()
        for number, part in enumerate(parts, len(present) + 1):
            row, first = rows[first], first + len(part.sentences)
            place = {"number": number, "size": len(part.sentences), "start": part.start}
            passage = Passage(task=task, document=document, sentence=row, **place)
            _fill(passage, part, labels, order, guesses)
            passage.save()
            if passage.asked:
                role, answer = part.sentences[0].extra[IMPORTED]["role"], _part_of(given, passage)
                values = {"gold": answer, "role": role, "gold_source_id": row.source_id}
                _add_item(task, passage, values if answer is not None else {})
        editing.show_new_items(task)


def _lock(task: Task, document: Document) -> bool:
    """Returns whether the document is still there."""
    sql.lock(Corpus, task.corpus_id)
    Item.objects.filter(sentence__document=document).lock()
    return Document.objects.filter(pk=document.pk, is_removed=False).exists()


def _gold_of(text: Text, labels: Labels) -> Answer | None:
    return gold.answer_of(text, labels) if any(map(entity_ids.rows_of, text.sentences)) else None


def _part_of(answer: Answer | None, passage: Passage) -> list[list[Any]] | None:
    if answer is None:
        return None
    return [list(span) for span in to_spans({mention: answer[mention] for mention in passage.words})]


def _fill(
    passage: Passage,
    part: Text,
    labels: Labels,
    order: list[Mention],
    guesses: Mapping[Mention, linker.Guess],
) -> None:
    first, end = (bisect_left(order, edge, key=lambda each: each.start) for edge in (part.start, part.end))
    own = order[first:end]
    passage.mentions = [[*mention, labels[mention], part.words(mention)] for mention in own]
    passage.asked = linker.questions(guesses, own)
    passage.pipeline = to_spans({each: guesses[each].reply for each in own if guesses[each].is_played})
    passage.likely = {
        str(mention): [str(other) for other in guesses[mention].likely if other.start < part.start]
        for mention in own
    }


def _keep_asking(task: Task, passage: Passage, given: list[list[Any]] | None) -> bool:
    """Bring the passage's item up to date with its mentions. Returns whether it must be judged again."""
    item = Item.objects.filter(sentence=passage.sentence_id, retired=False).first()
    values: dict[str, Any] = {}
    if item and item.gold_source_id and given is not None:
        editing.revise(task, item.pk, gold=given)
    if item and item.status != Item.Status.IN_PLAY:
        if passage.words.keys() - from_rows(item.known_answer()).keys():
            passage.grew_at = timezone.now()
        return False
    is_outgrown = item is not None and _is_outgrown(item, passage)
    if item and (is_outgrown or not passage.asked):
        item.refresh_from_db()
        values = {name: getattr(item, name) for name in NO_GOLD}
        editing.revise(task, item.pk, retired=True, **NO_GOLD)
    if passage.asked and (is_outgrown or item is None):
        _add_item(task, passage, values)
    return is_outgrown and bool(passage.asked)


def _is_outgrown(item: Item, passage: Passage) -> bool:
    """Whether anyone has answered it, or is doing so, without seeing all its present mentions."""
    playing = Round.objects.filter(item=item, votes=True, finished_at=None).values_list("mentions", flat=True)
    seen = [*item.judgements.values_list("spans", flat=True), *playing]
    return any(passage.words.keys() - {Mention(*row[:2]) for row in rows} for rows in seen)


def _add_item(task: Task, passage: Passage, values: dict[str, Any]) -> None:
    status = status_of(values.get("role", "evaluation"), values.get("gold"))
    position = passage.document_id * SECTION + passage.number
    task.items.create(sentence_id=passage.sentence_id, position=position, status=status, **values)


BUILD = jobs.JobType("passages", "Making the passages", _build, queue="files", changes_votes=True)
