"""Write JSON Lines for Hugging Face's `datasets`. `mapped` reads them.

Every field has one type on every line, as Arrow requires.
"""

from collections.abc import Iterable, Iterator

from spans.formats import tags
from spans.formats.jsonl import as_line
from spans.formats.writing import USUAL_LABEL, Request
from spans.sentence import Sentence


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    for sentence in sentences:
        spans = request.spans_of(sentence)
        ner_tags = ["O"] * len(sentence.tokens)
        for span in request.outermost(spans, sentence, "ner_tags", "spans"):
            ner_tags[span.start : span.end] = tags.encode(span, span.label or USUAL_LABEL)
        record = {
            "doc": sentence.doc,
            "sent": sentence.number,
            "tokens": sentence.tokens,
            "spaces": sentence.spaces,
            "ner_tags": ner_tags,
            "spans": [
                {"start": start, "end": end, "label": label or USUAL_LABEL, "score": float(score)}
                for (start, end, label), score in spans.items()
            ],
            "annotated": request.layer_of(sentence) is not None,
        }
        yield as_line(record)
