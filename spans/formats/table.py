"""CSV and TSV. A row is a document, or a span if the file has the columns `start` and `end`."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from spans.formats import limits, offsets
from spans.formats.source import Source
from spans.formats.standoff import DocumentNames, Mark, Marked, to_sentences
from spans.formats.writing import Request
from spans.language import tokenise
from spans.sentence import Sentence

_TEXT_COLUMNS = ("text", "sentence", "content", "body", "paragraph", "tweet", "review", "comment", "message")
_ID_COLUMNS = ("doc", "doc_id", "document_id", "id", "text_id")
_OUR_HEADER = ["doc", "sent", "offset", "text", "start", "end", "label", "span", "score"]
_DELIMITERS = "\t,;|"
_ROWS_ABOVE_HEADER = 20
# A spreadsheet would run a cell that starts so. The apostrophe that stops it is escaped in the same way.
_FORMULA = re.compile(r"(?='*(?:[\t\r]|\s*[=+\-@]))")

csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))

Row = dict[str, str]


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    text: str


def find_header(source: Source) -> Header | None:
    """The first row that names a text column, under whichever delimiter gives it most columns."""
    wanted = [_normal(source.text_column)] if source.text_column else _TEXT_COLUMNS
    lone = None
    for number, line in islice(source.lines(), _ROWS_ABOVE_HEADER + 1):
        splits = {
            d: list(map(_normal, next(csv.reader([line[:10_000].rstrip("\r\n")], delimiter=d), [])))
            for d in _DELIMITERS
        }
        for delimiter, names in sorted(splits.items(), key=lambda split: -len(split[1])):
            if text := next((name for name in wanted if name in names), None):
                header = Header(number, delimiter if len(names) > 1 else "\0", names, text)
                # "Text" alone may be a title, with the real header below it.
                if sum(map(bool, names)) > 1:
                    return header
                lone = lone or header
    return lone


def read(source: Source) -> Iterator[Sentence]:
    header = find_header(source)
    if header is None:
        first = next((line.strip() for _, line in source.lines() if line.strip()), "")
        wanted = f'a column "{source.text_column}"' if source.text_column else 'a column such as "text"'
        raise source.error(
            f"no header names {wanted}; give its name with --text-column. The first row is: {first:.100}"
        )
    if header.names.count(header.text) > 1:
        raise source.error(f'two columns are called "{header.text}"; rename one', header.line)
    return to_sentences(source, (offsets.settle(source, marked) for marked in _texts(source, header)))


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    """A row for each span, and one for a sentence that has none. `offset` is where the sentence starts."""
    yield csv_line(_OUR_HEADER)
    doc, offset = None, 0
    for sentence in sentences:
        if sentence.doc != doc:
            doc, offset = sentence.doc, 0
        where = [sentence.doc, sentence.number, offset, sentence.text]
        marks = request.marks([sentence], [request.spans_of(sentence)])
        for mark in marks:
            yield csv_line([*where, *mark[:3], mark.quote, mark.score if request.layer == "spans" else ""])
        if not marks:
            yield csv_line([*where, *[""] * 5])
        offset += len(sentence.text)


def csv_line(cells: Iterable[object]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe first."""
    line = io.StringIO()
    csv.writer(line).writerow(f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in cells)
    return line.getvalue()


def _texts(source: Source, header: Header) -> Iterator[Marked]:
    names, has_spans = DocumentNames(source), {"start", "end"} <= set(header.names)
    id_column = next((name for name in _ID_COLUMNS if name in header.names), "")
    # Such columns may as well hold times, so they are spans only beside a label.
    has_spans = (
        has_spans and "label" in header.names and any(row["start"] for _, row in _rows(source, header))
    )
    is_ours = header.names == _OUR_HEADER
    spoken_for = {header.text, id_column, *(_OUR_HEADER if has_spans or is_ours else ())}

    def same_text(found: tuple[int, Row]) -> object:
        line, row = found
        return (row.get(id_column), row.get("sent"), row[header.text]) if has_spans else line

    for _, group in groupby(_rows(source, header), key=same_text):
        rows = list(group)
        line, row = rows[0]
        meta = {name: value for name, value in row.items() if name not in spoken_for and name and value}
        doc = row[id_column] if is_ours else names.next(row.get(id_column), line)
        marked = Marked(doc, row[header.text], line, extra={"meta": meta} if meta else {})
        if has_spans:
            marked.gold = [_mark(source, *each) for each in rows if each[1]["start"] or each[1]["end"]]
        if is_ours and marked.text.strip():
            marked.sentences = [tokenise(marked.text, source.language)]
        yield marked


def _mark(source: Source, line: int, row: Row) -> Mark:
    if not all(re.fullmatch(r"\s*[0-9]{1,12}(\.0)?\s*", row[edge]) for edge in ("start", "end")):
        raise source.error(f'"{row["start"]}" and "{row["end"]}" are not the start and end of a span', line)
    return Mark(int(float(row["start"])), int(float(row["end"])), row["label"], line, row.get("span") or None)


def _rows(source: Source, header: Header) -> Iterator[tuple[int, Row]]:
    width, is_ours = len(header.names), header.names == _OUR_HEADER
    for line, cells in _cells(source, header, _quoting(source, header)):
        if any(cell.strip() for cell in cells[width:]):
            cause = f"this row has {len(cells)} cells and the header {width}; are quotes missing?"
            raise source.error(cause, line)
        if is_ours:
            cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
        if any(cell.strip() for cell in cells) and (width == 1 or list(map(_normal, cells)) != header.names):
            yield line, dict(zip(header.names, cells + [""] * width, strict=False))


def _quoting(source: Source, header: Header) -> int:
    """A spreadsheet quotes the cells of a TSV, but most programs write quotation marks as they are."""
    if header.delimiter in "\t\0":
        try:
            for _ in csv.reader(_below(source, header), delimiter=header.delimiter, strict=True):
                pass
        except csv.Error:
            return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


def _cells(source: Source, header: Header, quoting: int) -> Iterator[tuple[int, list[str]]]:
    # "id, text" in the header shows that the space after a comma is no part of a cell.
    spaced = f"{header.delimiter} " in next(islice(source.lines(), header.line - 1, None))[1]
    options: dict[str, Any] = {"delimiter": header.delimiter, "quoting": quoting, "skipinitialspace": spaced}
    reader, line = csv.reader(_below(source, header), strict=True, **options), header.line + 1
    try:
        for cells in reader:
            yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"the quotation marks of this row do not pair up ({error})", line) from None


def _below(source: Source, header: Header) -> Iterator[str]:
    return (line for _, line in islice(source.lines(), header.line, None))


def _normal(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').strip().casefold())
