"""The second pass: write the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from django.db.models import Q

import spans
from corpora.batches import short_transaction
from corpora.importing import staging
from corpora.importing.survey import TaskOptions, survey
from corpora.jobs import Progress, no_progress
from corpora.models import Detection, Document, Import, Item, Judgement, Player, Sentence, Task
from spans import formats
from spans.batches import batched
from spans.errors import Notices
from spans.formats import Source
from spans.formats.jsonl import parse_to_record
from spans.language import UNKNOWN, cannot_be_english
from spans.span import scored_to_rows


@dataclass
class Imported:
    task: Task
    documents: int = 0
    sentences: int = 0
    gold: int = 0
    judgements: int = 0
    # A group of queued jobs. No worker has been woken: the caller runs them or starts them.
    detection: str | None = None

    def __str__(self) -> str:
        counts = [(self.documents, "document"), (self.sentences, "sentence")]
        counts += [pair for pair in [(self.gold, "gold span"), (self.judgements, "judgement")] if pair[0]]
        *others, last = (f"{number:,} {noun}{'' if number == 1 else 's'}" for number, noun in counts)
        return f"Stored {', '.join(others)} and {last}."


def import_files(
    sources: Sequence[Source], options: TaskOptions, progress: Progress = no_progress
) -> Imported:
    """Raises `InputError` for a bad file. Notices go to each source's `notices`."""
    known = Task.objects.filter(slug=options.slug).exclude(state=Task.State.IMPORTING).first()
    options.check(known)
    language = known.corpus.language if known else options.language or "en"
    found = survey((replace(source, language=language) for source in sources), known, options)
    if not found.sources:
        if known is None:
            raise spans.InputError("there are no files to import")
        return Imported(known)

    if known is None and options.language is None and cannot_be_english(found.sample):
        language = UNKNOWN
        sources[0].notices.add(
            "the text is not English, so no English detector plays it; name it with --lang"
        )
    task, staged = staging.begin(options, found, language)
    imported = Imported(task)
    try:
        for source in found.sources.values():
            writer = _Writer(imported, staged, source, options.role or "evaluation", found.levels())
            # The survey has already given this file's notices.
            for batch in batched(formats.read(replace(source, notices=Notices()))):
                with short_transaction():
                    staging.keep_alive(staged)
                    writer.write(batch)
                progress(imported.sentences, found.sentences)
        imported.detection = staging.finish(task, staged, has_judgements=imported.judgements > 0)
    except BaseException:
        staging.discard(Import.objects.filter(pk=staged.pk))
        raise
    task.refresh_from_db()
    return imported


class _Writer:
    """Writes one file's sentences, remembering its documents and annotators between batches."""

    def __init__(
        self, imported: Imported, staged: Import, source: Source, role: str, levels: dict[int, int]
    ) -> None:
        self._imported, self._staged, self._source = imported, staged, source
        self._task, self._role, self._levels = imported.task, role, levels
        self._document_ids: dict[str, int] = {}
        self._player_ids: dict[str, int] = {}

    def write(self, batch: list[spans.Sentence]) -> None:
        self._add_documents(batch)
        self._add_players(batch)
        rows = Sentence.objects.bulk_create(
            Sentence(
                document_id=self._document_ids[sentence.doc],
                number=sentence.number,
                text=sentence.text,
                tokens=sentence.tokens,
                offsets=sentence.offsets,
                parse=sentence.parse and parse_to_record(sentence.parse),
                extra=sentence.extra,
            )
            for sentence in batch
        )
        items = Item.objects.bulk_create(
            Item(
                task_id=self._task.pk,
                sentence_id=row.pk,
                gold=sentence.gold,
                role=self._role
                if sentence.role == "evaluation" and sentence.gold is not None
                else sentence.role,
                level=self._levels.get(len(sentence.tokens), 0),
                judged=len(sentence.annotations),
                claims=len(sentence.annotations),
            )
            for row, sentence in zip(rows, batch, strict=True)
        )
        judgements = Judgement.objects.bulk_create(
            Judgement(item_id=item.pk, player_id=self._player_ids[name], spans=marks)
            for item, sentence in zip(items, batch, strict=True)
            for name, marks in sentence.annotations.items()
        )
        Detection.objects.bulk_create(
            Detection(item_id=item.pk, detector=name, spans=scored_to_rows(found))
            for item, sentence in zip(items, batch, strict=True)
            for name, found in sentence.detectors.items()
        )
        self._imported.sentences += len(batch)
        self._imported.gold += sum(len(sentence.gold or ()) for sentence in batch)
        self._imported.judgements += len(judgements)

    def _add_documents(self, batch: list[spans.Sentence]) -> None:
        new = list(
            dict.fromkeys(sentence.doc for sentence in batch if sentence.doc not in self._document_ids)
        )
        in_corpus = Document.objects.filter(corpus=self._task.corpus_id)
        stored_as = {name: name for name in new}
        for name in list(in_corpus.filter(name__in=new).values_list("name", flat=True)):
            others = (f"{name} ({number})" for number in count(2))
            stored_as[name] = next(
                n for n in others if n not in new and not in_corpus.filter(name=n).exists()
            )
            self._source.notice("a document's name was taken, so a number was added to it")
        documents = Document.objects.bulk_create(
            Document(corpus_id=self._task.corpus_id, source=self._staged, name=name)
            for name in stored_as.values()
        )
        self._document_ids |= {name: document.pk for name, document in zip(new, documents, strict=True)}
        self._imported.documents += len(documents)

    def _add_players(self, batch: list[spans.Sentence]) -> None:
        names = {name for sentence in batch for name in sentence.annotations} - self._player_ids.keys()
        # A pseudonym from one of this site's own exports is the same person again.
        ours = Player.objects.filter(Q(imported_into=self._task) | Q(imported_into=None))
        for some in batched(sorted(names)):
            self._player_ids |= dict(ours.filter(pseudonym__in=some).values_list("pseudonym", "pk"))
            players = Player.objects.bulk_create(
                Player(pseudonym=name, imported_into=self._task)
                for name in some
                if name not in self._player_ids
            )
            self._player_ids |= {player.pseudonym: player.pk for player in players}
