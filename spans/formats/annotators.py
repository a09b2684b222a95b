"""Read the files that several annotators made of the same texts as one file of judgements."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, zip_longest

from spans.formats.source import Source
from spans.formats.standoff import Mark, Marked, to_sentences
from spans.sentence import Document, Sentence
from spans.span import Span

# INCEpTION's name for the file in which a curator has settled the annotators' differences.
CURATOR = "CURATION_USER"

_Layers = dict[str, list[list[Span]]]  # Each annotator's spans in each sentence.


def read(source: Source, read_file: Callable[[Source], Iterator[Sentence]]) -> Iterator[Sentence]:
    files = {
        name: replace(source.beside(path), as_judgements=True)
        for name, path in source.place.annotators.items()
    }
    if len(files) > 1:
        source.notice("several files hold the same text, so each is one annotator's judgements")
    for copies in zip_longest(*(Document.group(read_file(file)) for file in files.values())):
        first = next(filter(None, copies))
        answers = []
        for (name, file), copy in zip(files.items(), copies, strict=True):
            line = first.sentences[0].line
            if copy is None or copy.text != first.text:
                cause = "the annotators' files stop holding the same texts here; read them one at a time"
                raise file.error(cause, line)
            if not (layers := _layers(name, copy)):
                file.notice("a text without spans is taken as one that this annotator did not see", line)
            answers.append((copy, layers))
        yield from _joined(source, first, answers)


def _layers(name: str, copy: Document) -> _Layers:
    """A file's gold is its annotator's work, unless the file itself names who annotated."""
    named = dict.fromkeys(each for sentence in copy.sentences for each in sentence.annotations)
    layers = {each: [sentence.annotations.get(each, []) for sentence in copy.sentences] for each in named}
    if any(sentence.gold for sentence in copy.sentences):
        layers[name] = [sentence.gold or [] for sentence in copy.sentences]
    return layers


def _joined(source: Source, first: Document, answers: list[tuple[Document, _Layers]]) -> Iterator[Sentence]:
    tokens = [sentence.offsets for sentence in first.sentences]
    if all([sentence.offsets for sentence in copy.sentences] == tokens for copy, _ in answers):
        for index, sentence in enumerate(first.sentences):
            spans = {name: layer[index] for _, layers in answers for name, layer in layers.items()}
            yield replace(sentence, gold=spans.pop(CURATOR, None), annotations=spans)
        return
    # Somebody's span has split a token or joined two sentences, so all are placed in the text again.
    marks = {name: _marks(copy, layer) for copy, layers in answers for name, layer in layers.items()}
    finest = max((copy for copy, _ in answers), key=lambda copy: len(copy.sentences))
    sentences = [
        [(base + start, base + end) for start, end in dict.fromkeys(sentence.offsets)]
        for base, sentence in zip(_starts(finest), finest.sentences, strict=False)
    ]
    opening = first.sentences[0]
    marked = Marked(first.name, first.text, opening.line, marks.pop(CURATOR, None), extra=opening.extra)
    yield from to_sentences(source, [replace(marked, annotations=marks, sentences=sentences)])


def _starts(document: Document) -> Iterator[int]:
    return accumulate((len(sentence.text) for sentence in document.sentences), initial=0)


def _marks(document: Document, layer: list[list[Span]]) -> list[Mark]:
    return [
        Mark(base + sentence.offsets[start][0], base + sentence.offsets[end - 1][1], label, sentence.line)
        for base, sentence, spans in zip(_starts(document), document.sentences, layer, strict=False)
        for start, end, label in spans
    ]
