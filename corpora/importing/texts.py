"""Store an import's new sentences, each in its document and at its position in the corpus."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby
from operator import attrgetter

from django.db.models import Max, QuerySet

import spans
from corpora.db.bulk import id_list, insert
from corpora.importing import placing
from corpora.items.finding import StoredSentences, digest_of, sentence_row
from corpora.kinds import NewSentence
from corpora.models import Document, Import, Item, Sentence, Task
from corpora.models.items import SECTION
from spans.formats import Source
from spans.matching import Known, Sorted, opening_text

Placed = tuple[spans.Sentence, int]  # With its `Item.position`.
Runs = dict[int, list[spans.Sentence]]


class TextWriter:
    """Writes one file. It does not remember the documents, of which there may be millions."""

    def __init__(self, task: Task, staged: Import, source: Source, waiting: dict[int, set[int]]) -> None:
        """`waiting` collects the sentences for `placing.make_room`."""
        self._task, self._staged, self._source, self._waiting = task, staged, source, waiting
        self._documents = Document.objects.filter(corpus=task.corpus_id, is_removed=False)
        is_empty = not self._documents.exists()
        self.store = StoredSentences(task.corpus_id, 0 if is_empty else _last_id(Sentence))
        self._last_earlier_document = _last_id(Document)
        self._section = task.items.aggregate(last=Max("position", default=0))["last"] // SECTION
        self._previous = (0, 0)  # The document and number of the last sentence written.
        self.documents_made = 0

    def write(self, found: Sorted) -> list[NewSentence]:
        """Store the new sentences."""
        ids, anchors = self._document_ids(found.new, found.namesakes), placing.anchors_in(found)
        placed: list[Placed] = []
        joining, crowded = defaultdict[str, list[spans.Sentence]](list), set()
        for name, group in groupby(found.new, key=attrgetter("doc")):
            if ids[name] <= self._last_earlier_document:
                joining[name] += group
            else:
                placed += self._append(ids[name], group)
        for name, sentences in joining.items():
            runs = placing.runs(sentences, anchors[name])
            if not (fits := self._fits(ids[name], runs)):
                crowded.add(name)
            placed += self._insert(ids[name], runs, fits=fits)
        sentences = [sentence for sentence, _ in placed]
        new = self._store(sentences, [ids[each.doc] for each in sentences], [at for _, at in placed])
        for each in new:
            if each.sentence.doc in crowded:
                self._waiting.setdefault(ids[each.sentence.doc], set()).add(each.id)
        return new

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

    def _append(self, document_id: int, sentences: Iterable[spans.Sentence]) -> Iterator[Placed]:
        for sentence in sentences:
            if document_id != self._previous[0] or sentence.number <= self._previous[1]:
                self._section += 1
            self._previous = document_id, sentence.number
            yield sentence, self._section * SECTION + sentence.number

    def _fits(self, document_id: int, runs: Runs) -> bool:
        """Whether the numbers that the runs need are free."""
        numbers = [start + index for start, run in runs.items() for index in range(len(run))]
        taken = _current(document_id).filter(number__in=id_list(numbers))
        return len(set(numbers)) == len(numbers) and not taken.exists()

    def _insert(self, document_id: int, runs: Runs, *, fits: bool) -> Iterator[Placed]:
        """Among an earlier document's sentences. Unless it fits, a whole run has its first number."""
        positions = (
            _current(document_id).filter(items__isnull=False).values_list("items__position", flat=True)
        )
        for start, run in runs.items():
            before = positions.filter(number__lt=start).order_by("-number").first()
            section = (before or positions.order_by("number").first() or 0) // SECTION
            for index, sentence in enumerate(run):
                sentence.number = start + index if fits else start
                yield sentence, section * SECTION + sentence.number

    def _document_ids(self, sentences: Sequence[spans.Sentence], namesakes: set[str]) -> dict[str, int]:
        """Create the new documents, and return each name's id. `namesakes` never join an earlier one."""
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


def _current(document_id: int) -> QuerySet[Sentence]:
    return Sentence.objects.filter(document=document_id, state=Sentence.State.CURRENT)


def _last_id(model: type[Sentence] | type[Document]) -> int:
    return int(model.objects.aggregate(last=Max("pk", default=0))["last"])
