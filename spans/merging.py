"""Join the lines of one or more files that are the same sentence, so that each has all its layers."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence

from spans import matching
from spans.carrying import carry_layers, squeezed
from spans.errors import Notices
from spans.formats import Source
from spans.matching import Known
from spans.sentence import Sentence

OTHER_GOLD = "a sentence already has other gold"
OTHER_ANSWER = "an annotator already has another answer for a sentence"
OTHER_DETECTION = "a detector already has other spans for a sentence"
CHANGED_TEXT = "a sentence's text differs from the one with its document and number"
AMBIGUOUS = "several sentences have this text, and neither its document nor its neighbours say which it is"


def merge(files: Iterable[tuple[Source, Iterable[Sentence]]]) -> list[Sentence]:
    """Where two versions of a layer conflict, the first is kept and the file gets a notice."""
    store = _MemoryStore()
    for source, sentences in files:
        found = matching.sort(join_repeats(sentences, source, by_text=True), store, file_name=source.stem)
        for given, known in found.matches:
            targets, where = [each.sentence for each in known], location(source, given[0])
            for target, layers in zip(
                targets, carry_layers(given, targets, source.notices, where), strict=True
            ):
                _add_layers(target, layers, source.notices, where)
        changed = [sentence for sentence, _ in found.changed]
        for cause, apart in [(CHANGED_TEXT, changed), (AMBIGUOUS, found.ambiguous)]:
            for sentence in apart:
                source.notices.add(f"{cause}, so it keeps a line of its own", location(source, sentence))
        store.add([*found.new, *changed, *found.ambiguous])
    return store.sentences


def join_repeats(sentences: Iterable[Sentence], source: Source, *, by_text: bool = False) -> list[Sentence]:
    """Join one file's lines that have the same document, number and tokens.

    With `by_text`, lines without a document also join if they have the same tokens and other annotators.
    """
    joined: list[Sentence] = []
    seen: dict[Hashable, Sentence] = {}
    for sentence in sentences:
        first = seen.get(address := (sentence.doc, sentence.number))
        if by_text and sentence.doc == source.stem and not (first and first.tokens == sentence.tokens):
            first = seen.setdefault(tuple(sentence.tokens), sentence)
            first = (
                None if first is sentence or first.annotations.keys() & sentence.annotations.keys() else first
            )
        if first and first.tokens == sentence.tokens:
            _add_layers(first, sentence, source.notices, location(source, sentence))
        else:
            seen.setdefault(address, sentence)
            joined.append(sentence)
    return joined


def location(source: Source, sentence: Sentence) -> str:
    return f'{source.name}, "{sentence.doc}", sentence {sentence.number}'


def _add_layers(target: Sentence, other: Sentence, notices: Notices, where: str) -> None:
    if target.gold is None and other.gold is not None:
        target.gold, target.role = other.gold, other.role
    target.assisted |= {name: each for name, each in other.assisted.items() if name not in target.annotations}
    conflicts = [OTHER_GOLD] if other.gold not in (None, target.gold) else []
    conflicts += [
        OTHER_ANSWER
        for name, spans in other.annotations.items()
        if target.annotations.setdefault(name, spans) != spans
    ]
    conflicts += [
        OTHER_DETECTION
        for name, found in other.detectors.items()
        if target.detectors.setdefault(name, found) != found
    ]
    for conflict in conflicts:
        notices.add(f"{conflict}, so the first is kept", where)


class _MemoryStore:
    def __init__(self) -> None:
        self.sentences: list[Sentence] = []
        self._by_address: dict[tuple[str, int], list[Known]] = defaultdict(list)
        self._by_text: dict[str, list[Known]] = defaultdict(list)
        self._by_opening: dict[str, list[Known]] = defaultdict(list)

    def add(self, sentences: Iterable[Sentence]) -> None:
        documents = defaultdict(list)
        for sentence in sentences:
            known = Known(len(self.sentences), sentence)
            self.sentences.append(sentence)
            self._by_address[sentence.doc, sentence.number].append(known)
            self._by_text[squeezed(sentence.text)].append(known)
            documents[sentence.doc].append(known)
        for document in documents.values():
            self._by_opening[matching.opening_text(known.sentence for known in document)].append(document[0])

    def at(self, sentences: Sequence[Sentence]) -> list[list[Known]]:
        return [self._by_address.get((sentence.doc, sentence.number), []) for sentence in sentences]

    def with_text(self, texts: Collection[str]) -> dict[str, list[Known]]:
        return self._by_text

    def opening_with(self, texts: Collection[str]) -> dict[str, list[Known]]:
        return self._by_opening

    def beside(self, known: Known, step: int) -> Known | None:
        index = known.id + step
        is_in_document = 0 <= index < len(self.sentences) and self.sentences[index].doc == known.sentence.doc
        return Known(index, self.sentences[index]) if is_in_document else None
