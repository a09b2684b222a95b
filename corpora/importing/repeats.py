"""Notice a document that has been stored before, whatever its file or format was."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator
from itertools import groupby

from django.contrib.auth.models import User

from corpora.crowd.access import tasks_of
from corpora.models import Document, Task
from spans import Sentence
from spans.formats import Source


class Repeats:
    """Hashes each stretch of one file's sentences that belongs to one document, and looks the hash up."""

    def __init__(self, source: Source, task: Task | None, owner_id: int | None) -> None:
        self._owner_id = owner_id
        self._source, self._corpus_id = source, task.corpus_id if task else None
        self._unchecked: list[tuple[int, str, bool]] = []
        self.digests = array("q")  # One for each stretch.
        self._skipped: set[int] = set()
        self.skipped_sentences = 0
        self._sizes = array("L")

    def watch(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        for doc, stretch in groupby(sentences, key=lambda sentence: sentence.doc):
            digest, is_plain, size = hashlib.blake2b(digest_size=8), True, 0
            for sentence in stretch:
                digest.update("".join(sentence.text.split()).encode())
                is_plain = is_plain and not (sentence.gold or sentence.annotations or sentence.detectors)
                size += 1
                yield sentence
            self._unchecked.append((len(self.digests), doc, is_plain))
            self.digests.append(int.from_bytes(digest.digest(), signed=True))
            self._sizes.append(size)
            if len(self._unchecked) == 500:
                self._check()
        self._check()

    def without_skipped(self, sentences: Iterable[Sentence]) -> Iterator[tuple[Sentence, int]]:
        """The same file again, without the repeats. Each sentence comes with its stretch's digest."""
        for number, (_, stretch) in enumerate(groupby(sentences, key=lambda sentence: sentence.doc)):
            if number >= len(self.digests):
                raise self._source.error("the file changed while it was being imported; try again")
            if number not in self._skipped:
                yield from ((sentence, self.digests[number]) for sentence in stretch)

    def _check(self) -> None:
        stored = Document.objects.filter(
            digest__in=[self.digests[number] for number, _, _ in self._unchecked],
            source__finished_at__isnull=False,
        )
        if self._owner_id:  # Do not reveal another team's tasks.
            stored = stored.filter(corpus__tasks__in=tasks_of(User.objects.get(pk=self._owner_id)))
        rows = list(stored.values_list("digest", "corpus", "name", "corpus__name"))
        here = {(digest, name) for digest, corpus, name, _ in rows if corpus == self._corpus_id}
        tasks = {digest: task for digest, _, _, task in rows}
        for number, doc, is_plain in self._unchecked:
            digest, where = self.digests[number], f'{self._source.name}, "{doc}"'
            # A repeat that has spans is stored again, as skipping it would lose them.
            if is_plain and (digest, doc) in here:
                self._skipped.add(number)
                self.skipped_sentences += self._sizes[number]
                self._source.notices.add("the task already has this document, so it is skipped", where)
            elif digest in tasks:
                self._source.notices.add(f'this text is already in the task "{tasks[digest]}"', where)
        self._unchecked = []
