"""Find stored sentences for `spans.matching`: by document and number, by text, or as neighbours."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any

from django.db import connection
from django.db.models import Count, Max

import spans
from corpora.db.sql import to_json
from corpora.models import Document, Sentence
from spans.batches import batched
from spans.carrying import squeezed
from spans.formats.jsonl import parse_to_record
from spans.matching import Known

# Of a text that is stored more often than this, only so many copies are read, and only once.
_MOST_COPIES = 20
_COLUMNS = "s.id, s.document_id, d.name, s.number, s.text, s.tokens, s.offsets, s.extra"
_FROM = "corpora_sentence s JOIN corpora_document d ON d.id = s.document_id"
_CURRENT = f"s.state = '{Sentence.State.CURRENT}'"


def digest_of(text: str, corpus_id: int | None = None) -> int:
    """A hash of a squeezed text. A sentence's includes its corpus, so a look-up finds only that one's."""
    salted = text if corpus_id is None else f"{corpus_id} {text}"
    return int.from_bytes(hashlib.blake2b(salted.encode(), digest_size=8).digest(), signed=True)


def sentence_row(
    sentence: spans.Sentence, corpus_id: int, document_id: int, source_id: int | None
) -> dict[str, Any]:
    """The values to store for a sentence, with the digest by which it is found again."""
    return {
        "document": document_id,
        "source": source_id,
        "state": Sentence.State.CURRENT.value,
        "digest": digest_of(squeezed(sentence.text), corpus_id),
        "number": sentence.number,
        "text": sentence.text,
        "tokens": sentence.tokens,
        "offsets": sentence.offsets,
        "parse": sentence.parse and parse_to_record(sentence.parse),
        "extra": to_json(sentence.extra),
    }


class StoredSentences:
    """Sentences with ids up to `last_earlier` count as earlier. Those in `ignored` are never found."""

    def __init__(self, corpus_id: int, last_earlier: int, ignored: Collection[int] = ()) -> None:
        self._corpus_id, self.last_earlier, self._ignored = corpus_id, last_earlier, ignored
        self._documents = Document.objects.filter(corpus=corpus_id, is_removed=False)
        self._before = 2**62
        self._common_texts: dict[int, list[Known]] = {}
        # The documents that are stored under another name than the file's, and the names made up for them.
        self.renamed: dict[str, int] = {}
        self.made_up: set[str] = set()

    def look_before(self, document: Document) -> None:
        """From now on, find only sentences of the documents that were stored before this one."""
        self.last_earlier = Sentence.objects.aggregate(last=Max("pk", default=0))["last"]
        self._before = document.pk
        self.made_up.add(document.name)

    def document_ids(self, names: Collection[str]) -> dict[str, int]:
        """The stored document that each of a file's document names refers to, if any."""
        own = (self._documents.filter(name__in=chunk) for chunk in batched(set(names) - self.made_up))
        found = {name: pk for rows in own for name, pk in rows.values_list("name", "pk")}
        return found | {name: self.renamed[name] for name in names if name in self.renamed}

    def at(self, sentences: Sequence[spans.Sentence]) -> list[list[Known]]:
        ids, found = self.document_ids({sentence.doc for sentence in sentences}), defaultdict(list)
        for chunk in batched({(ids[s.doc], s.number) for s in sentences if s.doc in ids}):
            wanted = f"(VALUES {', '.join(['(%s, %s)'] * len(chunk))}) v CROSS JOIN {_FROM}"
            rule = "s.document_id = v.column1 AND s.number = v.column2"
            for document_id, known in self._read(wanted, rule, chain.from_iterable(chunk)):
                found[document_id, known.sentence.number].append(known)
        return [found.get((ids.get(sentence.doc, 0), sentence.number), []) for sentence in sentences]

    def with_text(self, texts: Collection[str]) -> dict[str, list[Known]]:
        if not self.last_earlier:
            return {}
        digests, found = {digest_of(text, self._corpus_id): text for text in texts}, defaultdict(list)
        for chunk in batched(digests.keys() - self._common_texts.keys()):
            earlier = Sentence.objects.filter(digest__in=chunk, pk__lte=self.last_earlier)
            counts = dict(earlier.values_list("digest").annotate(Count("pk")))
            for digest in [digest for digest, count in counts.items() if count > _MOST_COPIES]:
                if len(copies := self._earlier("s.digest", [digest], f"LIMIT {_MOST_COPIES}")) > 1:
                    self._common_texts[digest] = copies
            for known in self._earlier("s.digest", counts.keys() - self._common_texts.keys()):
                found[squeezed(known.sentence.text)].append(known)
        # A few copies of a common text cannot show that it is unique within a document.
        common = {
            text: self._common_texts[digest] * 2
            for digest, text in digests.items()
            if digest in self._common_texts
        }
        return found | common

    def opening_with(self, texts: Collection[str]) -> dict[str, list[Known]]:
        digests, found = {digest_of(text): text for text in texts}, defaultdict[str, list[Known]](list)
        for chunk in batched(digests if self.last_earlier else ()):
            for pk, digest in self._documents.filter(digest__in=chunk).values_list("pk", "digest"):
                if len(found[digests[digest]]) < 2:  # Two already make it ambiguous.
                    found[digests[digest]] += self._earlier(
                        "s.document_id", [pk], "ORDER BY s.number LIMIT 1"
                    )
        return found

    def beside(self, known: Known, step: int) -> Known | None:
        compare, order = (">", "ASC") if step == 1 else ("<", "DESC")
        document = "(SELECT document_id FROM corpora_sentence WHERE id = %s)"
        rule = f"s.document_id = {document} AND s.number {compare} %s"
        found = self._read(
            _FROM, rule, [known.id, known.sentence.number], f"ORDER BY s.number {order} LIMIT 1"
        )
        return found[0][1] if found else None

    def _earlier(self, column: str, values: Collection[int], ending: str = "") -> list[Known]:
        rule = f"{column} IN ({', '.join(['%s'] * len(values))}) AND s.id + 0 <= %s"
        return (
            [known for _, known in self._read(_FROM, rule, [*values, self.last_earlier], ending)]
            if values
            else []
        )

    def _read(
        self, tables: str, rule: str, values: Iterable[Any], ending: str = ""
    ) -> list[tuple[int, Known]]:
        """Each sentence found, after its document's id. The ORM cannot join a list of pairs."""
        rule += f" AND {_CURRENT} AND d.id + 0 < {self._before}"  # "+ 0" keeps SQLite off the wrong index.
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {_COLUMNS} FROM {tables} WHERE {rule} {ending}", list(values))
            rows = [row for row in cursor.fetchall() if row[0] not in self._ignored]
        found = []
        for pk, document_id, doc, number, text, tokens, offsets, extra in rows:
            tokens, offsets, extra = json.loads(f"[{tokens},{offsets},{extra}]")
            sentence = spans.Sentence(tokens, text, offsets, doc, number, extra=extra)
            found.append((document_id, Known(pk, sentence, pk <= self.last_earlier)))
        return found
