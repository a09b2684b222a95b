"""Word documents and Excel workbooks. Both are zips, and have to pass the limits on zips."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from itertools import islice
from typing import IO, Any

from spans.errors import InputError
from spans.formats import limits, table
from spans.formats.archive import Archive
from spans.formats.records import Record
from spans.formats.source import Source
from spans.formats.standoff import Marked, to_sentences
from spans.sentence import Sentence

_BOXED = "ancestor::w:txbxContent"
_UNREAD_IN_WORD = {
    "text boxes": ".//w:txbxContent",
    "footnotes": ".//w:footnoteReference | .//w:endnoteReference",
    "comments": ".//w:commentReference",
    "highlights": ".//w:r//w:highlight",
    "tracked deletions": ".//w:del/w:r",
}


def kind_of(source: Source) -> str | None:
    """For a zip: "docx" or "xlsx" if it is one, whatever its name."""
    with _package(source) as (_, members):
        kinds = {"word/document.xml": "docx", "xl/workbook.xml": "xlsx"}
        return next((kind for name, kind in kinds.items() if name in members), None)


def read_document(source: Source) -> Iterator[Sentence]:
    """The paragraphs of the body and its tables, as they read once tracked changes are accepted."""
    import docx

    with _package(source) as (file, _), _as_input_errors(source, ".docx"):
        body = docx.Document(file).element.body
        runs = f".//w:r[not({_BOXED} or ancestor::w:del or ancestor::w:moveFrom)]"
        paragraphs = [
            "".join(run.text for run in each.xpath(runs)) for each in body.xpath(f".//w:p[not({_BOXED})]")
        ]
    for what, path in _UNREAD_IN_WORD.items():
        if body.xpath(path):
            source.notice(f"the document's {what} are not read")
    text = "\n\n".join(paragraph for paragraph in paragraphs if paragraph.strip())
    if len(text) > limits.RECORD_CHARACTERS:
        raise source.too_long("text")
    return to_sentences(source, [Marked(source.stem, text)])


def sheet_rows(source: Source) -> Iterator[tuple[int, Record]]:
    """The rows of the sheet that `level` names, or else of the first that has a header that we know."""
    import openpyxl

    with _package(source) as (file, _), _as_input_errors(source, ".xlsx"):
        with warnings.catch_warnings(action="ignore"):  # It warns of styles, which do not matter here.
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        with closing(workbook):
            sheets = {sheet.title: sheet for sheet in workbook.worksheets}
            if source.level and source.level not in sheets:
                raise source.error(f"--level must name a sheet; they are {', '.join(sheets)}")
            tops = {name: list(islice(_cells(sheets[name]), table.ROWS_ABOVE_HEADER + 1)) for name in sheets}
            filled = [name for name, top in tops.items() if any(any(cells) for _, cells in top)]
            for name in [source.level] if source.level else filled:
                if header := table.best_header(source, ((line, "", cells) for line, cells in tops[name])):
                    if len(filled) > 1 and not source.level:
                        source.notice(f'the sheet "{name}" is read, out of {", ".join(filled)}; see --level')
                    yield from table.records(source, header, islice(_cells(sheets[name]), header.line, None))
                    return
            if filled:
                raise table.no_header(source, (cells for _, cells in tops[source.level or filled[0]]))


def _cells(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # The stated size is often wrong.
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield number, ["" if cell is None else unescape(str(cell)).replace("\0", "") for cell in row]


@contextmanager
def _package(source: Source) -> Iterator[tuple[IO[bytes], list[str]]]:
    """The file, once it has passed the limits, and the names of its parts."""
    with source.open() as stored:
        archive = source.place.archive
        # Within a zip, it is judged by its size there, or the two ratios would multiply.
        packed = archive.members[source.path].compress_size if archive else None
        file = BytesIO(stored.read()) if archive else stored
        try:
            members = Archive(source.path, file, packed).zip.namelist()
        except InputError as error:
            raise source.error(error) from None
        yield file, members


@contextmanager
def _as_input_errors(source: Source, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    # The libraries have no error of their own for a bad file. Those of XML parsers are syntax errors.
    except (AttributeError, LookupError, SyntaxError, TypeError, ValueError):
        raise source.error(f"this office document is damaged, or is not a {kind} file") from None
