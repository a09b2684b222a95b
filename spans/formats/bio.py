"""One token per line, with IO, BIO or BILOU tags. Each further column of tags adds a layer of nesting."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from tempfile import SpooledTemporaryFile

from spans.formats.source import Source
from spans.formats.standoff import Marked, Words, to_sentences
from spans.formats.writing import Request, quote_label, unquote_label
from spans.sentence import Sentence
from spans.span import Span

_TAG = re.compile(r"O|[BIELMSU](?:-\S+)?")
_BARE_TAG = re.compile(r"[A-Z][A-Z_]*")
_CHUNK_LABELS = frozenset({"ADJP", "ADVP", "CONJP", "INTJ", "LST", "NP", "PP", "PRT", "SBAR", "UCP", "VP"})
_DOCUMENT_START = "-DOCSTART-"
_SAMPLE_LINES = 3000


@dataclass(frozen=True)
class Layout:
    """A file's number of columns, and the indices of its token, tag and CoNLL-2003 chunk columns."""

    width: int
    token: int
    tags: list[int]
    chunks: int | None = None
    bare: bool = False  # Tags have no prefix: Stanford's files say PERSON where others say I-PERSON.
    delimiter: str = ""  # Set for CSV. If empty, columns are tab- or space-separated and never quoted.

    def matches(self, row: Sequence[str]) -> bool:
        tag = _BARE_TAG if self.bare else _TAG
        return (
            len(row) == self.width
            and bool(row[self.token])
            and all(tag.fullmatch(row[column]) for column in self.tags)
        )


def find_layout(source: Source) -> Layout | None:
    """Infer the columns from the first lines. Returns `None` unless nearly all of those lines have a tag."""
    return next(filter(None, (_layout(source, delimiter) for delimiter in ("", "\t", ",", ";"))), None)


def _layout(source: Source, delimiter: str) -> Layout | None:
    sample = islice(_rows(source, delimiter), _SAMPLE_LINES)
    rows = [row for _, row in sample if row and row[0] != _DOCUMENT_START]
    rows = [row for row in rows if row[0][:1] != "#" or _TAG.fullmatch(row[-1])]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))

    def nearly_all(pattern: re.Pattern[str], column: int) -> bool:
        right = sum(bool(pattern.fullmatch(cell)) for cell in columns[column])
        return right > len(rows) / 2 and right >= min(0.9 * len(rows), len(rows) - 2)

    tags = [column for column in range(1, width) if nearly_all(_TAG, column)]
    bare = width > 1 and not tags and "O" in columns[-1] and nearly_all(_BARE_TAG, -1)
    if not tags and not bare:
        return None
    tags = tags or [width - 1]
    token = int(tags[0] > 1 and nearly_all(re.compile("[0-9]+"), 0))
    # CoNLL-2003 has a part of speech and then a chunk tag before its entities.
    labels = {cell[2:] for cell in columns[tags[0]][1:]} - {""}
    if len(tags) > 1 and tags[0] > token + 1 and labels <= _CHUNK_LABELS and not source.level:
        return Layout(width, token, tags[1:], chunks=tags[0], delimiter=delimiter)
    return Layout(width, token, _chosen_columns(source, tags), bare=bare, delimiter=delimiter)


def read(source: Source) -> Iterator[Sentence]:
    layout = find_layout(source)
    if layout is None:
        raise source.error("no column holds tags such as B-PER, I-PER and O")
    if layout.chunks:
        source.notice(f"column {layout.chunks + 1} holds chunks and is not read; see --level")
    return to_sentences(source, _texts(source, layout))


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    """Every line needs the same number of columns, so rows are buffered until that number is known."""
    depth, doc = 1, None
    with SpooledTemporaryFile(1 << 22, "w+") as spool:
        for sentence in sentences:
            columns = _columns(sentence, request)
            depth = max(depth, len(columns))
            spool.write(json.dumps([sentence.doc != doc, request.bare_tokens(sentence), columns]) + "\n")
            doc = sentence.doc
        spool.seek(0)
        for starts_document, tokens, columns in map(json.loads, spool):
            if starts_document:
                yield _DOCUMENT_START + "\tO" * depth + "\n\n"
            padding = "\tO" * (depth - len(columns))
            rows = zip(tokens, *columns, strict=True)
            yield "".join("\t".join(row) + padding + "\n" for row in rows) + "\n"


def _columns(sentence: Sentence, request: Request) -> list[list[str]]:
    """Put each span in the first free column. IO cannot separate adjacent spans with the same label."""
    columns: list[list[str]] = []
    for span in request.spans_of(sentence):
        suffix = f"-{quote_label(span.label, '|')}" if span.label else ""
        tags = [f"I{suffix}"] * span.width
        if request.format != "io":
            tags[0] = f"B{suffix}"
        if request.format == "bilou":
            tags[-1] = f"{'U' if span.width == 1 else 'L'}{suffix}"
        for column in chain(columns, [["O"] * len(sentence.tokens)]):
            would_merge = request.format == "io" and span.start > 0 and column[span.start - 1] == tags[0]
            if set(column[span.start : span.end]) == {"O"} and not would_merge:
                break
        if not any(column is known for known in columns):
            columns.append(column)
        if column is not columns[0]:
            what = "puts a span in a further column, where a tool that reads only one will miss it"
            request.note_loss(what, sentence, f'"{sentence.text_of(span)}"')
        column[span.start : span.end] = tags
    return columns


def _chosen_columns(source: Source, tags: list[int]) -> list[int]:
    if not source.level:
        return tags
    numbers = {str(column + 1): column for column in tags}
    asked = source.level.replace(" ", "").split(",")
    if not set(asked) <= numbers.keys():
        raise source.error(f"--level must be among the columns of tags, which are {','.join(numbers)}")
    return [numbers[number] for number in asked]


def _rows(source: Source, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in source.lines():
        line = line.strip(" \t\r\n")
        if not line.strip(delimiter):
            yield number, []
        elif delimiter:
            yield number, next(csv.reader([line], delimiter=delimiter))
        else:
            yield number, re.split(" *\t[ \t]*" if "\t" in line else " +", line)


def _blocks(source: Source, layout: Layout) -> Iterator[tuple[int, int, list[list[str]]]]:
    """Each sentence's document number, first line and rows."""
    document, first, begun, rows = 1, 0, False, list[list[str]]()
    last_with_sentences = 0
    for number, row in chain(_rows(source, layout.delimiter), [(0, [])]):
        starts_document = bool(row) and (row[0] == _DOCUMENT_START or " ".join(row).startswith("# newdoc"))
        if rows and (starts_document or not row):
            yield document, first, rows
            rows, last_with_sentences = [], document
        if starts_document:
            document = last_with_sentences + 1
        elif layout.matches(row):
            first, begun = first if rows else number, True
            rows.append(row)
        elif row and row[0][:1] != "#":
            if begun or number > 20:
                has = "no token, or a tag that is not valid"
                if len(row) != layout.width:
                    has = f"{len(row)} columns, not {layout.width}"
                raise source.error(f"this line has {has}: {' '.join(row):.60}", number)
            source.notice("a line above the first token is taken for a heading", number)


def _texts(source: Source, layout: Layout) -> Iterator[Marked]:
    tagged = (row for _, _, rows in _blocks(source, layout) for row in rows)
    is_marked = any(row[column] != "O" for row in tagged for column in layout.tags)
    for block, following in pairwise(chain(_blocks(source, layout), [None])):
        assert block is not None
        (document, line, rows), words = block, Words()
        for row in rows:
            words.add(row[layout.token])
        tag_columns = ([row[column] for row in rows] for column in layout.tags)
        spans = (span for cells in tag_columns for span in _spans(cells, layout.bare))
        gold = [words.mark(span.start, span.end - 1, span.label, line + span.start) for span in spans]
        doc = source.stem if document == 1 else f"{source.stem}-{document}"
        ending = " " if following and following[0] == document else ""
        yield words.marked(doc, gold if is_marked else None, line, ending)


def _spans(cells: list[str], bare: bool) -> Iterator[Span]:
    """Decode tags as conlleval does: an I with no span to continue starts one. B-ORG|B-LOC is two layers."""
    stacks = [
        [f"I-{cell}" if cell != "O" else cell] if bare else re.split(r"\|(?=[BIELMSU]-|O$)", cell)
        for cell in cells
    ]
    for layer in range(max(map(len, stacks))):
        start, label = None, ""
        tags = [stack[layer] if layer < len(stack) else "O" for stack in stacks]
        for index, tag in enumerate([*tags, "O"]):
            if start is not None and (tag[0] in "OBSU" or tag[2:] != label):
                yield Span(start, index, unquote_label(label))
                start = None
            if start is None and tag != "O":
                start, label = index, tag[2:]
            if start is not None and tag[0] in "ELSU":
                yield Span(start, index + 1, unquote_label(label))
                start = None
