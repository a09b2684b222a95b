"""The second pass: write the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from django.db.models import Max, Q
from django.utils import timezone

import spans
from corpora.bulk import insert, short_transaction
from corpora.importing import staging
from corpora.importing.survey import TaskOptions, existing_task, survey
from corpora.jobs import Progress, no_progress
from corpora.models import Detection, Document, Import, Item, Judgement, Player, Sentence, Task, Trust
from corpora.sql import to_json
from spans import formats
from spans.batches import batched
from spans.errors import Notices
from spans.formats import Source
from spans.formats.jsonl import parse_to_record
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
    known = existing_task(options)
    found = survey(sources, known, options)
    if known and not found.sentences:
        return Imported(known)

    task, staged = staging.begin(options, found)
    imported = Imported(task)
    try:
        writer = _Writer(imported, staged, options.role or "evaluation", found.levels())
        for source, format, repeats in found.files.values():
            writer.begin(source)
            # The survey has already given this file's notices.
            sentences = formats.FORMATS[format].read(replace(source, notices=Notices()))
            for batch in batched(repeats.without_skipped(sentences)):
                with short_transaction():
                    staging.keep_alive(staged)
                    writer.write(batch)
                progress(imported.sentences, found.sentences)
        imported.detection = staging.finish(task, staged, writer.written, options.role)
    except BaseException:
        staging.discard(Import.objects.filter(pk=staged.pk))
        raise
    task.refresh_from_db()
    return imported


class _Writer:
    """Writes batches of sentences. It remembers annotators but not documents, which may be millions."""

    def __init__(self, imported: Imported, staged: Import, role: str, levels: dict[int, int]) -> None:
        self._imported, self._staged = imported, staged
        self._task, self._role, self._levels = imported.task, role, levels
        self._detectors = set(self._task.detectors.filter(active=True).values_list("name", flat=True))
        self._player_ids: dict[str, int] = {}
        stopped = self._task.trusts.filter(state=Trust.State.STOPPED)
        self._stopped = set(stopped.values_list("player__pseudonym", flat=True))
        self._last_document = Document.objects.aggregate(last=Max("pk", default=0))["last"]
        self.written = staging.Written()

    def begin(self, source: Source) -> None:
        """Another file's document of the same name is another document."""
        self._source, self._last_of_other_files = source, self._last_document
        self._renamed: dict[str, int] = {}
        self._made_up: set[str] = set()

    def write(self, digested: list[tuple[spans.Sentence, int]]) -> None:
        batch = [sentence for sentence, _ in digested]
        document_ids = self._documents({sentence.doc: digest for sentence, digest in digested})
        sentence_ids = insert(Sentence, [_sentence_row(s, document_ids[s.doc]) for s in batch])
        self._imported.sentences += len(batch)
        if self._task.is_game:
            self._write_items(batch, sentence_ids)

    def _write_items(self, batch: list[spans.Sentence], sentence_ids: list[int]) -> None:
        self._add_players(batch)
        item_rows = list(map(self._item_row, batch, sentence_ids))
        item_ids = insert(Item, item_rows)
        items, now = list(zip(item_ids, batch, strict=True)), timezone.now()
        judgements = [
            {"item": item, "player": self._player_ids[name], "spans": marks}
            | {"left_out": name in self._stopped, "created_at": now}
            for item, sentence in items
            for name, marks in sentence.annotations.items()
        ]
        detections = [
            {"item": item, "detector": name, "spans": scored_to_rows(found), "votes": True}
            for item, sentence in items
            for name, found in sentence.detectors.items()
        ]
        insert(Judgement, judgements)
        insert(Detection, detections)
        for item, sentence in items:
            if sentence.parse is None or not self._detectors <= sentence.detectors.keys():
                self.written.undetected.add(item)
        judged = [row["counted"] for row in item_rows if _is_in_play(row)]
        self.written.last_item = item_ids[-1]
        self.written.in_play += len(judged)
        self.written.judgements += len(judgements)
        self.written.collected += sum(min(count, self._task.judgements_wanted) for count in judged)
        self._imported.gold += sum(len(sentence.gold or ()) for sentence in batch)
        self._imported.judgements += len(judgements)

    def _item_row(self, sentence: spans.Sentence, sentence_id: int) -> dict[str, Any]:
        takes_role = sentence.role == "evaluation" and sentence.gold is not None
        counted = len(sentence.annotations.keys() - self._stopped)
        row = {
            "task": self._task.pk,
            "sentence": sentence_id,
            "gold": sentence.gold,
            "role": self._role if takes_role else sentence.role,
            "level": self._levels.get(len(sentence.tokens), 0),
            "judged": len(sentence.annotations),
            "counted": counted,
            "claims": counted,
            "confident": False,
            "retired": False,
            "decision": None,
        }
        wants_more = _is_in_play(row) and counted < self._task.judgements_wanted
        return row | {"priority": (Item.UNRANKED if counted else Item.UNJUDGED) if wants_more else 0}

    def _documents(self, digests: dict[str, int]) -> dict[str, int]:
        """The id for each name, after making the documents that are new."""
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
        common = {"corpus": self._task.corpus_id, "source": self._staged.pk}
        rows = [common | {"name": stored, "digest": digests[name]} for name, stored in stored_as.items()]
        for (name, stored), pk in zip(stored_as.items(), insert(Document, rows), strict=True):
            ids[name] = self._last_document = pk
            if stored != name:
                self._renamed[name] = pk
                self._made_up.add(stored)
        self._imported.documents += len(rows)
        return ids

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


def _is_in_play(item: dict[str, Any]) -> bool:
    return item["role"] != "tutorial" and (item["role"] != "check" or item["gold"] is None)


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
