"""One token per line, with IO, BIO or BILOU tags. Each further column of tags adds a layer of nesting."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from tempfile import SpooledTemporaryFile

from spans.formats import columns, tags
from spans.formats.columns import DOCUMENT_START, Layout, Row
from spans.formats.source import Source
from spans.formats.standoff import BLANK_TOKEN, Marked, Words, to_sentences, token_marks
from spans.formats.writing import Request, quote_label
from spans.sentence import Sentence

_LINES_ABOVE_TOKENS = 20


def read(source: Source) -> Iterator[Sentence]:
    layout = columns.find_layout(source)
    if layout is None:
        raise source.error("no column holds tags such as B-PER, I-PER and O")
    for column, what in layout.unread.items():
        source.notice(f"column {column + 1} holds {what} and is not read; see --level")
    return to_sentences(source, _texts(source, layout))


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    """Every line needs the same number of columns, so rows are buffered until that number is known."""
    depth, doc = 1, None
    with SpooledTemporaryFile(1 << 22, "w+") as spool:
        for sentence in sentences:
            layers = _layers(sentence, request)
            depth = max(depth, len(layers))
            spool.write(json.dumps([sentence.doc != doc, request.bare_tokens(sentence), layers]) + "\n")
            doc = sentence.doc
        spool.seek(0)
        for starts_document, tokens, layers in map(json.loads, spool):
            if starts_document:
                yield DOCUMENT_START + "\tO" * depth + "\n\n"
            padding = "\tO" * (depth - len(layers))
            rows = zip(tokens, *layers, strict=True)
            yield "".join("\t".join(row) + padding + "\n" for row in rows) + "\n"


def _layers(sentence: Sentence, request: Request) -> list[list[str]]:
    """Put each span in the first free column. IO cannot separate adjacent spans with the same label."""
    layers: list[list[str]] = []
    for span in request.spans_of(sentence):
        cells = tags.encode(span, quote_label(span.label, "|,;+"), request.format)
        for column in chain(layers, [["O"] * len(sentence.tokens)]):
            would_merge = request.format == "io" and span.start > 0 and column[span.start - 1] == cells[0]
            if set(column[span.start : span.end]) == {"O"} and not would_merge:
                break
        if not any(column is known for known in layers):
            layers.append(column)
        if column is not layers[0]:
            what = "puts a span in a further column, where a tool that reads only one will miss it"
            request.note_loss(what, sentence, f'"{sentence.text_of(span)}"')
        column[span.start : span.end] = cells
    return layers


def _blocks(source: Source, layout: Layout) -> Iterator[tuple[int, list[tuple[int, Row]]]]:
    """Each sentence's document number, and its rows with their line numbers."""
    document, begun, rows = 1, False, list[tuple[int, Row]]()
    last_with_sentences = 0
    for number, row, line in chain(columns.rows(source, layout.delimiter), [(0, [], "")]):
        starts_document = bool(row) and (row[0] == DOCUMENT_START or " ".join(row).startswith("# newdoc"))
        is_comment = line.startswith("# ") and "=" in line
        fitted = layout.fit(row, line) if row and not starts_document and not is_comment else None
        if rows and (
            starts_document or not row or (fitted and _starts_sentence(layout, rows[-1][1], fitted))
        ):
            yield document, rows
            rows, last_with_sentences = [], document
        if starts_document:
            document = last_with_sentences + 1
        elif fitted and (begun or not columns.is_heading(fitted, layout)):
            rows.append((number, fitted))
            begun = True
        elif row and row[0][:1] != "#":
            if begun or number > _LINES_ABOVE_TOKENS:
                has = "no token, or a tag that is not valid"
                if len(row) != layout.width:
                    has = f"{len(row)} columns, not {layout.width}"
                raise source.error(f"this line has {has}: {' '.join(row):.60}", number)
            source.notice("a line above the first token is taken for a heading", number)


def _starts_sentence(layout: Layout, before: Row, row: Row) -> bool:
    """Whether the counter shows a new sentence, for files that have no blank line there."""
    if layout.counter is None:
        return False
    old, new = before[layout.counter], row[layout.counter]
    return new in ("0", "1") and old not in ("0", new) if layout.counts_tokens else new != old


def _texts(source: Source, layout: Layout) -> Iterator[Marked]:
    tagged = (row for _, rows in _blocks(source.quietly(), layout) for _, row in rows)
    is_marked = any(row[column] not in tags.OUTSIDE for row in tagged for column in layout.tags)
    for block, following in pairwise(chain(_blocks(source, layout), [None])):
        assert block is not None
        (document, rows), words = block, Words()
        lines = [line for line, _ in rows]
        cells = {column: [row[column] for _, row in rows] for column in layout.tags}
        spans = [span for column, style in layout.tags.items() for span in tags.decode(cells[column], style)]
        tokens = [row[layout.token] for _, row in rows]
        for token, line in zip(tokens, lines, strict=True):
            if token.strip():
                words.add(token)
            else:
                source.notice(BLANK_TOKEN, line)
        gold = token_marks(source, tokens, words.offsets, spans, lines)
        doc = source.stem if document == 1 else f"{source.stem}-{document}"
        ending = " " if following and following[0] == document else ""
        if words.offsets:
            yield words.marked(doc, gold if is_marked else None, lines[0], ending)
