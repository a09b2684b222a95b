"""Write doccano's JSON Lines: one document per line, with character offsets. `mapped` reads them."""

from collections.abc import Iterable, Iterator

from spans.formats.jsonl import as_line
from spans.formats.writing import Request
from spans.sentence import Document, Sentence


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    for document in Document.group(sentences):
        marks = request.marks(document.sentences, map(request.spans_of, document.sentences))
        request.warn_if_unlabelled(marks)
        record = {"id": document.name, "text": document.text, "label": [mark[:3] for mark in marks]}
        meta = document.sentences[0].extra.get("meta")
        yield as_line(record | ({"meta": meta} if meta else {}))
