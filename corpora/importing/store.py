"""The second pass: write the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from django.db import transaction
from django.db.models import Max

import spans
from corpora import kinds
from corpora.db.bulk import insert, short_transaction
from corpora.db.sql import to_json
from corpora.importing import staging
from corpora.importing.options import TaskOptions, existing_task
from corpora.importing.survey import survey
from corpora.jobs import Progress, no_progress
from corpora.models import Document, Import, Sentence, Task
from spans import formats
from spans.batches import batched
from spans.errors import Notices
from spans.formats import Source
from spans.formats.jsonl import parse_to_record


@dataclass
class Imported:
    task: Task
    documents: int = 0
    sentences: int = 0
    gold: int = 0
    judgements: int = 0
    # The group of jobs that finish the work, such as detection. The caller runs them, or wakes workers.
    follow_up: str | None = None

    def __str__(self) -> str:
        counts = [(self.documents, "document"), (self.sentences, "sentence")]
        counts += [pair for pair in [(self.gold, "gold span"), (self.judgements, "judgement")] if pair[0]]
        *others, last = (f"{number:,} {noun}{'' if number == 1 else 's'}" for number, noun in counts)
        return f"Stored {', '.join(others)} and {last}."


def import_files(
    sources: Sequence[Source],
    options: TaskOptions,
    progress: Progress = no_progress,
    on_finish: Callable[[Imported], None] = lambda imported: None,
) -> Imported:
    """Raises `InputError` for a bad file. Notices go to each source's `notices`.

    `on_finish` is called inside the transaction that makes the import visible.
    """
    known = existing_task(options)
    found = survey(sources, known, options)
    if known and not found.sentences:
        on_finish(Imported(known))
        return Imported(known)

    task, staged = staging.begin(options, found)
    imported = Imported(task, gold=found.gold, judgements=found.judgements)
    try:
        texts = _TextWriter(imported, staged)
        items = kinds.of(task).item_writer(task, staged, options.role, found.lengths)
        for source, format, repeats in found.files.values():
            texts.begin(source)
            # The survey has already given this file's notices.
            sentences = formats.FORMATS[format].read(replace(source, notices=Notices()))
            for chunk in batched(repeats.without_skipped(sentences)):
                with short_transaction():
                    staging.keep_alive(staged)
                    items.write([sentence for sentence, _ in chunk], texts.write(chunk))
                progress(imported.sentences, found.sentences)
        with transaction.atomic():
            imported.follow_up = staging.finish(task, staged, items)
            on_finish(imported)
    except BaseException:
        staging.discard(Import.objects.filter(pk=staged.pk))
        raise
    task.refresh_from_db()
    return imported


class _TextWriter:
    """Stores documents and sentences. It does not remember the documents, of which there may be millions."""

    def __init__(self, imported: Imported, staged: Import) -> None:
        self._imported, self._staged, self._task = imported, staged, imported.task
        self._last_document = Document.objects.aggregate(last=Max("pk", default=0))["last"]

    def begin(self, source: Source) -> None:
        """Start a new file. A document in it is never merged with one of the same name from another file."""
        self._source, self._last_of_other_files = source, self._last_document
        self._renamed: dict[str, int] = {}
        self._made_up: set[str] = set()

    def write(self, digested: list[tuple[spans.Sentence, int]]) -> list[int]:
        """Store sentences, each given with its document's digest, and return their ids."""
        document_ids = self._documents({sentence.doc: digest for sentence, digest in digested})
        self._imported.sentences += len(digested)
        return insert(
            Sentence,
            [
                _sentence_row(s, document_ids[s.doc])
                | {"source": self._staged.pk, "state": "current", "digest": 0}
                for s, _ in digested
            ],
        )

    def _documents(self, digests: dict[str, int]) -> dict[str, int]:
        """Create the documents that are new, and return each name's id."""
        in_corpus = Document.objects.filter(corpus=self._task.corpus_id)
        taken = dict(in_corpus.filter(name__in=digests).values_list("name", "pk"))
        ours = {n: pk for n, pk in taken.items() if pk > self._last_of_other_files and n not in self._made_up}
        ids = ours | {name: self._renamed[name] for name in digests if name in self._renamed}
        stored_as = {name: name for name in digests if name not in ids}
        for name in stored_as.keys() & taken.keys():
            others = (f"{name} ({number})" for number in count(2))
            stored_as[name] = next(
                n for n in others if n not in digests and not in_corpus.filter(name=n).exists()
            )
            self._source.notice("a document's name was taken, so a number was added to it")
        common = {"corpus": self._task.corpus_id, "source": self._staged.pk, "is_removed": False}
        rows = [common | {"name": stored, "digest": digests[name]} for name, stored in stored_as.items()]
        for (name, stored), pk in zip(stored_as.items(), insert(Document, rows), strict=True):
            ids[name] = self._last_document = pk
            if stored != name:
                self._renamed[name] = pk
                self._made_up.add(stored)
        self._imported.documents += len(rows)
        return ids


def _sentence_row(sentence: spans.Sentence, document_id: int) -> dict[str, Any]:
    return {
        "document": document_id,
        "number": sentence.number,
        "text": sentence.text,
        "tokens": sentence.tokens,
        "offsets": sentence.offsets,
        "parse": sentence.parse and parse_to_record(sentence.parse),
        "extra": to_json(sentence.extra),
    }
