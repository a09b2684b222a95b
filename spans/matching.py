"""Recognise which of a file's sentences are already known, even if the file divides the text differently.

A sentence is matched by its document and number if the text agrees, then by continuing from a matched
neighbour, and then by its text alone if only one known sentence has it. `docs/revising.md` gives the rules.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple, Protocol

from spans.carrying import squeezed
from spans.sentence import Sentence

# A document is recognised by the text of its first sentences, up to this many.
OPENING = 500
_LONGEST_CHUNK = 5000
# In a document that is mostly new, a run of known sentences is a coincidence if it has fewer characters than
# the first of these, or if it has no spans and fewer sentences than the second.
_FEW_CHARACTERS, _FEW_SENTENCES = 30, 5
_SIMILAR = 0.75


class Known(NamedTuple):
    id: int
    sentence: Sentence
    is_earlier: bool = True  # False if it came from the file that is being matched.


class Store(Protocol):
    """The known sentences. Texts are squeezed, and only earlier files' sentences are found by their text."""

    def at(self, sentences: Sequence[Sentence]) -> list[list[Known]]:
        """For each sentence, those with its document and number."""

    def with_text(self, texts: Collection[str]) -> dict[str, list[Known]]: ...

    def opening_with(self, texts: Collection[str]) -> dict[str, list[Known]]:
        """The first sentence of each document whose `OPENING` has one of the texts."""

    def beside(self, known: Known, step: int) -> Known | None:
        """The next sentence of its document for 1, or the previous for -1."""


class Match(NamedTuple):
    """Consecutive sentences of the file, and the consecutive known ones with the same text."""

    given: list[Sentence]
    known: list[Known]


@dataclass
class Sorted:
    matches: list[Match] = field(default_factory=list)
    new: list[Sentence] = field(default_factory=list)  # In the file's order.
    changed: list[tuple[Sentence, Known]] = field(default_factory=list)
    ambiguous: list[Sentence] = field(default_factory=list)
    # The file's documents that only share their name with a known one.
    namesakes: set[str] = field(default_factory=set)


def has_spans(sentence: Sentence) -> bool:
    return sentence.gold is not None or bool(sentence.annotations or sentence.detectors)


def opening_text(document: Iterable[Sentence]) -> str:
    return squeezed("".join(sentence.text for sentence in islice(document, OPENING)))


def chunks(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    """Several hundred sentences at a time. Only a very long document is cut."""
    chunk: list[Sentence] = []
    for _, document in groupby(sentences, key=attrgetter("doc")):
        for sentence in document:
            chunk.append(sentence)
            if len(chunk) == _LONGEST_CHUNK:
                yield chunk
                chunk = []
        if len(chunk) >= OPENING:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def sort(
    chunk: list[Sentence], store: Store, *, file_name: str = "", whole_documents: bool = False
) -> Sorted:
    """A document called `file_name` has no name of its own, so its name alone is weak evidence.

    With `whole_documents`, a document is either matched entirely, with equal extra fields, or new.
    """
    documents: dict[str, _Document] = defaultdict(lambda: _Document(store))
    for sentence, at_address in zip(chunk, store.at(chunk), strict=True):
        documents[sentence.doc].add(sentence, at_address)
    unsure = [(each, opening_text(each.sentences)) for each in documents.values() if None in each.matches]
    openings = {text for _, text in unsure}
    by_text = store.with_text(
        {text for each, _ in unsure for text in each.unmatched_texts().values()} | openings
    )
    by_opening = store.opening_with(openings)
    for document, text in unsure:
        starts = by_opening.get(text) or by_text.get(text, [])
        document.match(by_text, starts if len(starts) == 1 else [])

    result, is_new = Sorted(), set[int]()
    for name, document in documents.items():
        if whole_documents and not document.is_exact_copy():
            document.forget(range(len(document.sentences)))
            is_revision = False
            result.namesakes.add(name)
        elif not (is_revision := document.is_revision(has_own_name=name != file_name)):
            document.forget_coincidences()
            if any(known.is_earlier for at_address in document.at_address for known in at_address):
                result.namesakes.add(name)
        is_new.update(map(id, document.report(result, is_revision, has_own_name=name != file_name)))
    result.new = [sentence for sentence in chunk if id(sentence) in is_new]
    return result


class _Document:
    """The matching of one document's sentences. Each list has an entry for each sentence."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.sentences: list[Sentence] = []
        self.at_address: list[list[Known]] = []
        self.matches: list[Match | None] = []
        self._ambiguous: set[int] = set()
        self._matches_by_address = False

    def add(self, sentence: Sentence, at_address: list[Known]) -> None:
        same = next((known for known in at_address if _is_same(sentence, known.sentence)), None)
        self.sentences.append(sentence)
        self.at_address.append(at_address)
        self.matches.append(same and Match([sentence], [same]))
        self._matches_by_address |= same is not None

    def unmatched_texts(self) -> dict[int, str]:
        return {index: squeezed(s.text) for index, s in enumerate(self.sentences) if not self.matches[index]}

    def match(self, by_text: dict[str, list[Known]], starts: list[Known]) -> None:
        candidates = {}
        for index, text in self.unmatched_texts().items():
            found, doc = by_text.get(text, []), self.sentences[index].doc
            candidates[index] = [known for known in found if known.sentence.doc == doc] or found
        for index, found in candidates.items():
            # A lone candidate is wrong if this sentence and the next are really the parts of a longer one.
            if not self.matches[index] and (len(found) != 1 or candidates.get(index + 1) == []):
                anchors = [
                    self._neighbour(index, 1),
                    *self.at_address[index],
                    *(starts if index == 0 else ()),
                ]
                for anchor in filter(None, anchors):
                    self._walk(index, anchor, 1)
            if not self.matches[index] and len(found) == 1:
                self.matches[index] = Match([self.sentences[index]], found)
        for index in reversed(candidates):
            if not self.matches[index] and (anchor := self._neighbour(index, -1)):
                self._walk(index, anchor, -1)
        self._ambiguous = {index for index, found in candidates.items() if found and not self.matches[index]}

    def is_exact_copy(self) -> bool:
        return all(
            match and (not sentence.extra or sentence.extra == match.known[0].sentence.extra)
            for sentence, match in zip(self.sentences, self.matches, strict=True)
        )

    def is_revision(self, *, has_own_name: bool) -> bool:
        """Whether this is a version or a part of the known document with its name."""
        name = self.sentences[0].doc
        if self._matches_by_address or any(m and m.known[0].sentence.doc == name for m in self.matches):
            return True
        pairs = [
            (s, found[0].sentence) for s, found in zip(self.sentences, self.at_address, strict=True) if found
        ]
        return (
            has_own_name
            and bool(pairs)
            and (pairs[0][0].number > 1 or any(_is_similar(*pair) for pair in pairs[:5]))
        )

    def forget_coincidences(self) -> None:
        """A mostly new document keeps its own copy of a stock phrase, such as "Thank you."."""
        known = {index for index, match in enumerate(self.matches) if match} | self._ambiguous
        if 2 * len(known) >= len(self.sentences):
            return
        for _, indexes in groupby(range(len(self.sentences)), known.__contains__):
            run = {index: self.sentences[index] for index in indexes}
            is_plain = not any(map(has_spans, run.values()))
            is_short = sum(len(sentence.text) for sentence in run.values()) < _FEW_CHARACTERS
            if is_short or (is_plain and len(run) < _FEW_SENTENCES):
                self.forget(run)

    def forget(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            self.matches[index] = None
            self._ambiguous.discard(index)

    def report(self, result: Sorted, is_revision: bool, *, has_own_name: bool) -> Iterator[Sentence]:
        """Add the other sentences to the result, and yield the new ones."""
        taken = {known.id for match in self.matches if match for known in match.known}
        for index, (sentence, match) in enumerate(zip(self.sentences, self.matches, strict=True)):
            if match:
                result.matches += [match] if match.given[0] is sentence else []
            elif index in self._ambiguous:
                result.ambiguous.append(sentence)
            elif is_revision and (earlier := self._earlier_version(index, taken, has_own_name)):
                taken.add(earlier.id)
                result.changed.append((sentence, earlier))
            else:
                yield sentence

    def _earlier_version(self, index: int, taken: set[int], has_own_name: bool) -> Known | None:
        nearby = [*self.at_address[index], self._neighbour(index, 1), self._neighbour(index, -1)]
        free = [known for known in nearby if known and known.is_earlier and known.id not in taken]
        similar = [known for known in free if _is_similar(self.sentences[index], known.sentence)]
        at_address = [known for known in free if has_own_name and known in self.at_address[index]]
        return next(iter(similar + at_address), None)

    def _neighbour(self, index: int, step: int) -> Known | None:
        """The known sentence that should be at `index`, going by the match before it (1) or after it (-1)."""
        match = self.matches[index - step] if 0 <= index - step < len(self.matches) else None
        return match and self._store.beside(match.known[-1 if step == 1 else 0], step)

    def _walk(self, index: int, anchor: Known, step: int) -> None:
        """Take sentences from both sides until they end at the same character, or until they differ."""
        if self.matches[index] or not anchor.is_earlier:
            return
        indexes, known = [index], [anchor]
        ours, theirs = (squeezed(each.text)[::step] for each in (self.sentences[index], anchor.sentence))
        while ours != theirs and not _is_same(self.sentences[index], anchor.sentence):
            following = indexes[-1] + step
            if theirs.startswith(ours) and 0 <= following < len(self.matches) and not self.matches[following]:
                indexes.append(following)
                ours += squeezed(self.sentences[following].text)[::step]
            elif ours.startswith(theirs) and (beside := self._store.beside(known[-1], step)):
                known.append(beside)
                theirs += squeezed(beside.sentence.text)[::step]
            else:
                return
        match = Match([self.sentences[each] for each in indexes[::step]], known[::step])
        for each in indexes:
            self.matches[each] = match


def _is_same(a: Sentence, b: Sentence) -> bool:
    """The tokens can agree where the texts do not, as a format without text spells out contractions."""
    return a.tokens == b.tokens or squeezed(a.text) == squeezed(b.text)


def _is_similar(a: Sentence, b: Sentence) -> bool:
    """Long sentences are compared by tokens, which is quicker, and short ones by characters."""
    ours, theirs = (a.tokens, b.tokens) if len(a.tokens) > 20 else (squeezed(a.text), squeezed(b.text))
    return SequenceMatcher(None, ours, theirs).ratio() >= _SIMILAR
