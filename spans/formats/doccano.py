"""Write doccano's JSON Lines: one document per line, with character offsets. `mapped` reads them."""

from collections.abc import Iterable, Iterator

from spans.formats.jsonl import as_line
from spans.formats.writing import Request, without_overlaps
from spans.sentence import Document, Sentence
from spans.span import in_order

_OVERLAP = 'drops a span that overlaps another, unless its project has "Allow overlapping spans" switched on'


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    for document in Document.group(sentences):
        layers = [request.spans_of(sentence) for sentence in document.sentences]
        for sentence, spans in zip(document.sentences, layers, strict=True):
            for span in in_order(spans.keys() - without_overlaps(spans)):
                request.note_loss(_OVERLAP, sentence, f'"{sentence.text_of(span)}"')
        marks = request.marks(document.sentences, layers)
        request.warn_if_unlabelled(marks)
        record = {"id": document.name, "text": document.text, "label": [mark[:3] for mark in marks]}
        meta = document.sentences[0].extra.get("meta")
        yield as_line(record | ({"meta": meta} if meta else {}))
