"""Word and Excel files, made by the libraries that read them, and the stray files of a folder."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import openpyxl
import pytest

from spans import InputError, Span


def saved(document):
    document.save(file := BytesIO())
    return file.getvalue()


def test_word_gives_its_paragraphs_and_tables_in_order(read):
    document = docx.Document()
    document.add_heading("A title")
    document.add_table(1, 1).cell(0, 0).text = "In a cell."
    document.add_paragraph("Ann ").add_run("left. Bo came.").bold = True
    assert [each.text.strip() for each in read(saved(document), "in.docx")] == [
        *("A title", "In a cell.", "Ann left.", "Bo came.")
    ]


def test_excel_is_read_like_a_csv_from_the_sheet_that_has_a_header(read):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Some notes"])
    sheet = workbook.create_sheet("Work")
    for row in (["text", "start", "end", "label"], ["Ann left.", 0, 3, "PER"]):
        sheet.append(row)
    (sentence,) = read(saved(workbook), "in.xlsx")
    assert (sentence.gold, 'the sheet "Work" is read' in read.notices[0]) == ([Span(0, 1, "PER")], True)


@pytest.mark.parametrize(
    ("content", "cause"), [(b" " * 10**8, "unpack"), (b"<broken", "damaged")], ids=["bomb", "bad"]
)
def test_a_bad_office_file_is_refused(read, content, cause):
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", content)
    with pytest.raises(InputError, match=cause):
        read(file.getvalue(), "in.docx")


def test_a_stray_file_in_a_folder_is_skipped_with_a_notice(read):
    sentences = read({"a.txt": "Ann left.", "Thumbs.db": b"\xd0\xcf\x11\xe0\0"}, "in")
    assert (len(sentences), "Thumbs.db" in read.notices[0]) == (1, True)
