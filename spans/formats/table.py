"""CSV and TSV: find the header, and give the rows below it as records. `mapped` decides what they mean."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from spans.errors import InputError
from spans.formats import limits, names
from spans.formats.records import Cells, column_name
from spans.formats.source import FIELD_ROLES, Source, parse_fields
from spans.formats.writing import Request
from spans.sentence import Sentence

_EXPORT_HEADER = ["doc", "sent", "offset", "text", "start", "end", "label", "span", "score"]
DELIMITERS = "\t,;|"
ROWS_ABOVE_HEADER = 20
# The start of a cell that a spreadsheet would run. Leading apostrophes match too, so escaping is reversible.
_FORMULA = re.compile(r"(?='*(?:[\t\r]|\s*[=+\-@]))")

csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    text: str


class NoHeader(InputError):
    """No row names a column of text. `names` are the cells of the row that most resembles a header."""

    names: list[str]


def find_header(source: Source) -> Header | None:
    """Find the row that names the columns, using the delimiter that gives it the most of them."""
    return best_header(source, _top_rows(source))


def _top_rows(source: Source) -> Iterator[tuple[int, str, list[str]]]:
    for number, line in islice(source.lines(), ROWS_ABOVE_HEADER + 1):
        line = line[:10_000].rstrip("\r\n")
        splits = {each: next(csv.reader([line], delimiter=each), []) for each in DELIMITERS}
        for delimiter, cells in sorted(splits.items(), key=lambda split: -len(split[1])):
            yield number, delimiter if len(cells) > 1 else "\0", cells


def best_header(source: Source, rows: Iterable[tuple[int, str, list[str]]]) -> Header | None:
    """The first of the rows, each a (line, delimiter, cells), that names a column of text or tokens."""
    chosen = parse_fields(source.fields)
    wanted = (
        [source.text_column] if source.text_column else [*chosen.get("text", ()), *chosen.get("tokens", ())]
    )
    lone = None
    for number, delimiter, cells in rows:
        titles = [cell.strip().strip('"').strip() for cell in cells]
        found = [title for title in titles if names.key(title) in map(names.key, wanted)]
        if found := found if wanted else names.usual("text", titles) + names.usual("tokens", titles):
            header = Header(number, delimiter, titles, found[0])
            # "Text" alone may be a title, with the real header below it.
            if sum(map(bool, titles)) > 1:
                return header
            lone = lone or header
    return lone


def no_header(source: Source, top_rows: Iterable[list[str]]) -> NoHeader:
    filled = [[cell.strip() for cell in cells if cell.strip()] for cells in top_rows]
    titles = next((cells for cells in filled if len(cells) > 1), next(filter(None, filled), []))
    wanted = f'a column "{source.text_column}"' if source.text_column else 'a column such as "text"'
    cause = f"no header names {wanted}; give its name with --text-column, and the other roles with --field"
    error = NoHeader(str(source.error(f"{cause}. The first row is: {', '.join(titles):.100}")))
    error.names = titles
    return error


def rows(source: Source) -> Iterator[tuple[int, Cells]]:
    header = find_header(source)
    if header is None:
        raise no_header(source, (cells for *_, cells in _top_rows(source)))
    return records(source, header, cells_below(source, header))


def records(
    source: Source, header: Header, rows: Iterable[tuple[int, list[str]]]
) -> Iterator[tuple[int, Cells]]:
    """Name the cells of each row. A blank row gives an empty record."""
    plain = list(map(column_name, header.names))
    for name in {header.text, *(name for role in FIELD_ROLES for name in names.usual(role, header.names))}:
        if plain.count(column_name(name)) > 1:
            raise source.error(f'two columns are called "{column_name(name)}"; rename one', header.line)
    width, is_export = len(plain), plain == _EXPORT_HEADER
    for line, cells in rows:
        if any(cell.strip() for cell in cells[width:]):
            cause = f"this row has {len(cells)} cells and the header {width}; are quotes missing?"
            raise source.error(cause, line)
        if is_export:
            cells = [
                cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells[: width - 1]
            ]
        if not any(cell.strip() for cell in cells):
            yield line, Cells()
        elif (
            width == 1 or [column_name(cell[:100]) for cell in cells[:2]] != plain[:2]
        ):  # Not the header again.
            yield line, Cells(zip(header.names, cells + [""] * width, strict=False))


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


def _quoting(source: Source, header: Header) -> int:
    """Spreadsheets quote TSV cells but most programs do not, so quoting applies only if the file parses."""
    if header.delimiter in "\t\0":
        try:
            for cells in csv.reader(_body(source, header), delimiter=header.delimiter, strict=True):
                # A token that is a quotation mark seems to open a cell, which swallows rows up to the next.
                if any(cell[:1] == "\t" and re.search("[\r\n]", cell) for cell in cells):
                    return csv.QUOTE_NONE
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
