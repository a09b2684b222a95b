"""Store an import's new sentences, each in its document and at its position in the corpus."""

from collections.abc import Sequence
from itertools import count, groupby
from operator import attrgetter

from django.db.models import Max

import spans
from corpora.db.bulk import insert
from corpora.items.finding import StoredSentences, digest_of, sentence_row
from corpora.kinds import NewSentence
from corpora.models import Document, Import, Item, Sentence, Task
from corpora.models.items import SECTION
from spans.formats import Source
from spans.matching import Known, opening_text


class TextWriter:
    """Writes one file. It does not remember the documents, of which there may be millions."""

    def __init__(self, task: Task, staged: Import, source: Source) -> None:
        self._task, self._staged, self._source = task, staged, source
        self._documents = Document.objects.filter(corpus=task.corpus_id, is_removed=False)
        is_empty = not self._documents.exists()
        self.store = StoredSentences(task.corpus_id, 0 if is_empty else _last_id(Sentence))
        self._last_earlier_document = _last_id(Document)
        self._section = task.items.aggregate(last=Max("position", default=0))["last"] // SECTION
        self._previous = (0, 0)  # The document and number of the last sentence written.
        self.documents_made = 0

    def write(self, sentences: Sequence[spans.Sentence], namesakes: set[str]) -> list[NewSentence]:
        """`namesakes` are the documents that must not join an earlier one with their name."""
        ids, positions = self._document_ids(sentences, namesakes), []
        for name, group in groupby(sentences, key=attrgetter("doc")):
            is_earlier = ids[name] <= self._last_earlier_document
            positions += (self._insert if is_earlier else self._append)(ids[name], list(group))
        return self._store(sentences, [ids[sentence.doc] for sentence in sentences], positions)

    def write_in_place_of(self, changed: Sequence[tuple[spans.Sentence, Known]]) -> list[NewSentence]:
        items = Item.objects.filter(sentence__in=[known.id for _, known in changed])
        old = {row[0]: row[1:] for row in items.values_list("sentence", "sentence__document", "position")}
        for sentence, known in changed:
            sentence.number = known.sentence.number
        document_ids, positions = zip(*(old[known.id] for _, known in changed), strict=True)
        return self._store([sentence for sentence, _ in changed], document_ids, positions)

    def _store(
        self, sentences: Sequence[spans.Sentence], document_ids: Sequence[int], positions: Sequence[int]
    ) -> list[NewSentence]:
        corpus_id = self._task.corpus_id
        rows = [
            sentence_row(s, corpus_id, pk, self._staged.pk)
            for s, pk in zip(sentences, document_ids, strict=True)
        ]
        return list(map(NewSentence, insert(Sentence, rows), sentences, positions))

    def _append(self, document_id: int, sentences: list[spans.Sentence]) -> list[int]:
        positions = []
        for sentence in sentences:
            if document_id != self._previous[0] or sentence.number <= self._previous[1]:
                self._section += 1
            self._previous = document_id, sentence.number
            positions.append(self._section * SECTION + sentence.number)
        return positions

    def _insert(self, document_id: int, sentences: list[spans.Sentence]) -> list[int]:
        """Among an earlier document's sentences, by number. One whose number is taken goes to the end."""
        stored = Sentence.objects.filter(document=document_id, state=Sentence.State.CURRENT)
        taken = set(
            stored.filter(number__in=[each.number for each in sentences]).values_list("number", flat=True)
        )
        free = count(
            max(stored.aggregate(last=Max("number", default=0))["last"], *(each.number for each in sentences))
            + 1
        )
        for sentence in sentences:
            if sentence.number in taken:
                sentence.number = next(free)
                self._source.notice(
                    "a new sentence's number is taken, so it goes to its document's end", sentence.line
                )
            taken.add(sentence.number)
        positions = stored.filter(items__isnull=False).values_list("items__position", flat=True)
        before = positions.filter(number__lt=sentences[0].number).order_by("-number").first()
        section = (before or positions.order_by("number").first() or 0) // SECTION
        return [section * SECTION + sentence.number for sentence in sentences]

    def _document_ids(self, sentences: Sequence[spans.Sentence], namesakes: set[str]) -> dict[str, int]:
        """Create the documents that are new, and return each name's id."""
        digests = {
            name: digest_of(opening_text(group)) for name, group in groupby(sentences, attrgetter("doc"))
        }
        found = self.store.document_ids(digests)
        ids = {
            name: pk
            for name, pk in found.items()
            if name not in namesakes or pk > self._last_earlier_document
        }
        stored_as = {name: name for name in digests if name not in ids}
        for name in stored_as.keys() & (found.keys() | self.store.made_up):
            others = (f"{name} ({number})" for number in count(2))
            stored_as[name] = next(
                n for n in others if n not in digests and not self._documents.filter(name=n).exists()
            )
            self._source.notice("a document's name was taken, so a number was added to it")
        common = {"corpus": self._task.corpus_id, "source": self._staged.pk, "is_removed": False}
        rows = [common | {"name": stored, "digest": digests[name]} for name, stored in stored_as.items()]
        for (name, stored), pk in zip(stored_as.items(), insert(Document, rows), strict=True):
            ids[name] = pk
            if stored != name:
                self.store.renamed[name] = pk
                self.store.made_up.add(stored)
        self.documents_made += len(rows)
        return ids


def _last_id(model: type[Sentence] | type[Document]) -> int:
    return int(model.objects.aggregate(last=Max("pk", default=0))["last"])
