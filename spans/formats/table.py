"""CSV and TSV. A row is a document, or a span if the file has the columns `start`, `end` and `label`."""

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
_EXPORT_HEADER = ["doc", "sent", "offset", "text", "start", "end", "label", "span", "score"]
DELIMITERS = "\t,;|"
ROWS_ABOVE_HEADER = 20
# The start of a cell that a spreadsheet would run. Leading apostrophes match too, so escaping is reversible.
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
    """Find the first row that names a text column, using the delimiter that gives it the most columns."""
    wanted = [column_name(source.text_column)] if source.text_column else _TEXT_COLUMNS
    lone = None
    for number, line in islice(source.lines(), ROWS_ABOVE_HEADER + 1):
        line = line[:10_000].rstrip("\r\n")
        splits = {d: list(map(column_name, next(csv.reader([line], delimiter=d), []))) for d in DELIMITERS}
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
    return to_sentences(source, (offsets.to_code_points(source, marked) for marked in _texts(source, header)))


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    """Write a row per span, or one for a sentence with none. `offset` is its start in the document."""
    yield csv_line(_EXPORT_HEADER)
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
    """Format one row, prefixing an apostrophe to text that a spreadsheet would run as a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in cells)
    return line.getvalue()


def _texts(source: Source, header: Header) -> Iterator[Marked]:
    names = DocumentNames(source)
    id_column = next((name for name in _ID_COLUMNS if name in header.names), "")
    # "start" and "end" alone could be timestamps, so spans also need a "label" column.
    has_span_columns = {"start", "end", "label"} <= set(header.names)
    has_spans = has_span_columns and any(row["start"] for _, row in rows_below(source, header))
    is_export = header.names == _EXPORT_HEADER
    not_meta = {header.text, id_column, *(_EXPORT_HEADER if has_spans or is_export else ())}

    def same_text(found: tuple[int, Row]) -> object:
        line, row = found
        return (row.get(id_column), row.get("sent"), row[header.text]) if has_spans else line

    for _, group in groupby(rows_below(source, header), key=same_text):
        rows = list(group)
        line, row = rows[0]
        meta = {name: value for name, value in row.items() if name not in not_meta and name and value}
        doc = row[id_column] if is_export else names.next(row.get(id_column), line)
        marked = Marked(doc, row[header.text], line, extra={"meta": meta} if meta else {})
        if has_spans:
            marked.gold = [_mark(source, *each) for each in rows if each[1]["start"] or each[1]["end"]]
        if is_export and marked.text.strip():
            marked.sentences = [tokenise(marked.text, source.language)]
        yield marked


def _mark(source: Source, line: int, row: Row) -> Mark:
    if not all(re.fullmatch(r"\s*[0-9]{1,12}(\.0)?\s*", row[edge]) for edge in ("start", "end")):
        raise source.error(f'"{row["start"]}" and "{row["end"]}" are not the start and end of a span', line)
    return Mark(int(float(row["start"])), int(float(row["end"])), row["label"], line, row.get("span") or None)


def rows_below(source: Source, header: Header) -> Iterator[tuple[int, Row]]:
    width, is_export = len(header.names), header.names == _EXPORT_HEADER
    for line, cells in cells_below(source, header):
        if any(cell.strip() for cell in cells[width:]):
            cause = f"this row has {len(cells)} cells and the header {width}; are quotes missing?"
            raise source.error(cause, line)
        if is_export:
            cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
        repeats_header = width > 1 and list(map(column_name, cells)) == header.names
        if any(cell.strip() for cell in cells) and not repeats_header:
            yield line, dict(zip(header.names, cells + [""] * width, strict=False))


def _quoting(source: Source, header: Header) -> int:
    """Spreadsheets quote TSV cells but most programs do not, so quoting applies only if the file parses."""
    if header.delimiter in "\t\0":
        try:
            for _ in csv.reader(_body(source, header), delimiter=header.delimiter, strict=True):
                pass
        except csv.Error:
            return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


def cells_below(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells. For a table without a header, give one whose line is 0."""
    quoting = _quoting(source, header)
    # "id, text" in the header shows that a space after the delimiter is not part of the cell.
    spaced = f"{header.delimiter} " in next(islice(source.lines(), max(header.line - 1, 0), None))[1]
    options: dict[str, Any] = {"delimiter": header.delimiter, "quoting": quoting, "skipinitialspace": spaced}
    reader, line = csv.reader(_body(source, header), strict=True, **options), header.line + 1
    try:
        for cells in reader:
            yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"the quotation marks of this row do not pair up ({error})", line) from None


def _body(source: Source, header: Header) -> Iterator[str]:
    return (line for _, line in islice(source.lines(), header.line, None))


def column_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').strip().casefold())
