"""The second pass: store the files' new sentences, and attach to those that the task already has."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.utils import timezone

from corpora import kinds, managing
from corpora.db.bulk import short_transaction
from corpora.importing import attaching, placing, staging
from corpora.importing.options import TaskOptions, existing_task
from corpora.importing.survey import Survey, SurveyedFile, read, survey
from corpora.importing.texts import TextWriter
from corpora.jobs import Progress, no_progress
from corpora.models import Import, Item, Replacement, Task
from corpora.revising import replacing
from corpora.voters import detection
from spans import Notices, Sentence, matching, merging
from spans.formats import Source
from spans.wording import amounts


@dataclass
class Imported:
    """The amounts that are new, and those that are `attached` to sentences that were already there."""

    task: Task
    documents: int = 0
    sentences: int = 0
    gold: int = 0
    judgements: int = 0
    corrected: int = 0  # Stored sentences whose text the files replace.
    known: int = 0  # Sentences of the files that the task already had.
    attached: Counter[str] = field(default_factory=Counter)  # As `Attacher.counts`.
    # The group of jobs that finish the work, such as detection. The caller runs them, or wakes workers.
    follow_up: str | None = None
    number: int | None = None  # For undoing it. An import that stores nothing has none.

    def attached_layers(self) -> str:
        nouns = {"gold": "gold span", "judgement": "judgement", "detection": "detector answer"}
        layers = amounts({noun: self.attached[layer] for layer, noun in nouns.items()})
        return layers or ("empty gold" if self.attached["sentences"] else "")

    def __str__(self) -> str:
        parts, attached = [], self.attached
        new = {"document": self.documents, "sentence": self.sentences, "gold span": self.gold}
        if stored := amounts(new | {"judgement": self.judgements}):
            parts.append(f"Stored {stored}.")
        if self.corrected:
            parts.append(f"Corrected {amounts({'sentence': self.corrected})}.")
        if attached["sentences"]:
            sentences = amounts({"sentence": attached["sentences"]})
            parts.append(f"Attached {self.attached_layers()} to {sentences}.")
        if parts and (others := self.known - attached["sentences"]) > 0:
            parts.append(f"The task already had {amounts({'other sentence': others})}.")
        parts = parts or ["Nothing was stored, as the files add nothing to what the task already has."]
        if attached["conflicts"]:
            parts.append(f"The files had {amounts({'conflict': attached['conflicts']})}.")
        return " ".join(parts)


def import_files(
    sources: Sequence[Source],
    options: TaskOptions,
    progress: Progress = no_progress,
    on_finish: Callable[[Imported], None] = lambda imported: None,
) -> Imported:
    """Raises `InputError` for a bad file. Notices go to each source's `notices`.

    `on_finish` is called inside the transaction that makes the import visible.
    """
    found = survey(sources, existing_task(options), options)
    with _staged(found, options, progress) as writer, transaction.atomic():
        if writer.imported.sentences or writer.imported.corrected or writer.imported.attached["sentences"]:
            writer.finish(found)
        on_finish(writer.imported)
    writer.imported.task.refresh_from_db()
    if options.learning:
        managing.change_settings(writer.imported.task, **options.learning)
    return writer.imported


def rehearse(found: Survey, options: TaskOptions, progress: Progress) -> Imported:
    """Find out what an import would do, by staging it and then discarding it."""
    with _staged(found, options, progress) as writer:
        return writer.imported


@contextmanager
def _staged(found: Survey, options: TaskOptions, progress: Progress) -> Iterator["_Writer"]:
    """Write the import as hidden rows. Unless the caller finishes it, they are deleted afterwards."""
    task, staged = staging.begin(options, found)
    try:
        writer, done = _Writer(task, staged, options, found), 0
        for file in found.files:
            for count in writer.write(file):
                progress(done := done + count, found.sentences)
        yield writer
    finally:
        staging.discard(Import.objects.filter(pk=staged.pk))


class _Writer:
    def __init__(self, task: Task, staged: Import, options: TaskOptions, found: Survey) -> None:
        self._task, self._staged, self._options, self._kind = task, staged, options, kinds.of(task)
        self._items = self._kind.item_writer(task, staged, options.role, found.lengths)
        self._attacher = attaching.Attacher(task, staged, replace=options.replace)
        self._waiting_for_room: dict[int, set[int]] = {}
        self.imported = Imported(task, attached=self._attacher.counts)

    def write(self, file: SurveyedFile) -> Iterator[int]:
        """Yields the number of sentences read at each step."""
        source, total = file.source, 0
        texts = TextWriter(self._task, self._staged, source, self._waiting_for_room)
        # The survey has already given the reader's notices.
        for chunk in matching.chunks(
            read(replace(source, notices=Notices()), file.format, self._task, self._options)
        ):
            whole = not self._kind.items_are_sentences
            found = matching.sort(
                merging.join_repeats(chunk, source), texts.store, file_name=source.stem, whole_documents=whole
            )
            with short_transaction():
                staging.keep_alive(self._staged)
                self._store(texts.write(found))
                self._attacher.add(found.matches, source)
                self._handle_changed(found.changed, texts, source)
            self.imported.sentences += len(found.new)
            self.imported.known += sum(len(match.given) for match in found.matches) + len(found.ambiguous)
            for sentence in filter(matching.has_spans, found.ambiguous):
                self._conflict(f"{merging.AMBIGUOUS}, so its spans are not stored", source, sentence)
            total += len(chunk)
            yield len(chunk)
        if total != file.sentences:
            raise source.error("the file changed while it was being imported; try again")
        self.imported.documents += texts.documents_made

    def finish(self, found: Survey) -> None:
        """Show what was staged. The caller holds a transaction."""
        task, staged = self._task, self._staged
        staging.keep_alive(staged)
        Import.objects.filter(pk=staged.pk).update(finished_at=timezone.now(), summary=str(self.imported))
        replacements = list(Replacement.objects.filter(source=staged))
        if replacements or self._waiting_for_room:
            replacing.lock(Item.objects.filter(task=task))
        attaching.attached_items(staged).lock()
        attaching.apply(task, staged)
        Task.objects.filter(pk=task.pk, state=Task.State.IMPORTING).update(state=Task.State.OPEN)
        self.imported.follow_up, self.imported.number = uuid.uuid4().hex, staged.pk
        self._items.finish(self.imported.follow_up)
        replacing.carry_out(task, replacements, found.files[0].source.notices)
        placing.make_room(self._waiting_for_room)
        detection.add_imported(task, list(found.detectors))

    def _store(self, new: list[kinds.NewSentence]) -> None:
        self._items.write(new)
        self.imported.gold += sum(len(each.sentence.gold or ()) for each in new)
        self.imported.judgements += sum(len(each.sentence.annotations) for each in new)

    def _handle_changed(
        self, changed: list[tuple[Sentence, matching.Known]], texts: TextWriter, source: Source
    ) -> None:
        outcome = "which it replaces" if self._options.replace else "so it is not stored; see --replace"
        for sentence, _ in changed:
            self._conflict(f"{merging.CHANGED_TEXT}, {outcome}", source, sentence)
        if changed and self._options.replace:
            self._store(new := texts.write_in_place_of(changed))
            self.imported.corrected += len(new)
            pairs = [(known.id, each.id) for (_, known), each in zip(changed, new, strict=True)]
            items = dict(
                Item.objects.filter(sentence__in=[pk for pair in pairs for pk in pair]).values_list(
                    "sentence", "pk"
                )
            )
            common = {"task": self._task, "source": self._staged, "user_id": self._options.owner_id}
            Replacement.objects.bulk_create(
                Replacement(old=[items[old]], new=[items[pk]], **common) for old, pk in pairs
            )

    def _conflict(self, message: str, source: Source, sentence: Sentence) -> None:
        self.imported.attached["conflicts"] += 1
        source.notices.add(message, merging.location(source, sentence))
