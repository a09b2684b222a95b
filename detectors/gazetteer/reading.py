"""Read a word list: one phrase a line, a table of phrases and labels, or spaCy's EntityRuler patterns."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from detectors.phrases import pieces_of
from spans.formats import Source, limits, table
from spans.formats.records import column_name, json_records

MOST_BYTES, MOST_ENTRIES, LONGEST_PHRASE = 15 * 10**6, 200_000, 500

_PHRASE_COLUMNS = ("phrase", "pattern", "term", "text", "name", "word", "entity", "entry", "mention")
_LABEL_COLUMNS = ("label", "type", "entity_type", "category", "class", "tag")
_JSON_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"')
_ONE_COLUMN = "\0"  # A delimiter that no text holds.

_Row = tuple[int, list[str]]


class Entry(NamedTuple):
    pattern: str | list[dict[str, Any]]  # A phrase, or one of spaCy's token patterns.
    label: str = ""
    line: int = 0
    any_case: bool = False


def read(source: Source, *, label: str = "", ignore_case: bool = False) -> list[Entry]:
    """The file's entries. `label` is for those that have none. This does not load spaCy.

    In a list or a table, a phrase without capitals matches in any case. Patterns match as they do in spaCy.
    """
    if source.path.is_dir():
        raise source.error("this is a folder, and a gazetteer is one file")
    if (size := source.path.stat().st_size) > MOST_BYTES:
        limit = limits.in_words(MOST_BYTES)
        raise source.error(f"the file has {limits.in_words(size)}, and a gazetteer's limit is {limit}")
    opening = next(source.pieces(), "")
    is_json = source.suffix in (".json", ".jsonl") or _JSON_OPENING.match(opening)
    entries: list[Entry] = []
    for entry in _patterns(source) if is_json else _phrases(source):
        if len(entries) == MOST_ENTRIES:
            raise source.error(f"a gazetteer has at most {MOST_ENTRIES:,} entries", entry.line)
        if isinstance(entry.pattern, str):
            _check_phrase(source, entry.pattern, entry.line)
        entries.append(entry._replace(label=entry.label or label, any_case=entry.any_case or ignore_case))
    if not entries:
        raise source.error("the file has no phrases")
    return entries


def _check_phrase(source: Source, phrase: str, line: int) -> None:
    if len(phrase) > LONGEST_PHRASE:
        cause = f"a phrase has at most {LONGEST_PHRASE} characters, and this has {len(phrase):,}"
        raise source.error(f"{cause}; put each phrase on a line of its own", line)
    if not pieces_of(phrase):
        raise source.error("the phrase is empty", line)


def _patterns(source: Source) -> Iterator[Entry]:
    for line, record in json_records(source):
        pattern, label = record.get("pattern"), record.get("label", "")
        is_tokens = isinstance(pattern, list) and pattern and all(isinstance(each, dict) for each in pattern)
        if not (isinstance(pattern, str) or is_tokens):
            raise source.error('"pattern" must be a phrase, or a list with an object for each token', line)
        if not isinstance(label, str):
            raise source.error('"label" must be a string', line)
        yield Entry(record["pattern"], label.strip(), line)


def _phrases(source: Source) -> Iterator[Entry]:
    filled = ((number, line) for number, line in source.lines() if line.strip())
    if not (opening := list(islice(filled, table.ROWS_ABOVE_HEADER + 1))):
        return
    is_table = source.suffix in (".csv", ".tsv")
    delimiter = _delimiter([line for _, line in opening], table.DELIMITERS if is_table else "\t")
    rows: Iterable[_Row]
    if header := _header(opening, may_be_partial=is_table or delimiter != _ONE_COLUMN):
        rows = _named_cells(source, header)
    elif is_table or delimiter != _ONE_COLUMN:
        rows = _unnamed_cells(source, delimiter)
    else:
        if len(opening) > 1 and all(re.search("[,;]", line) for _, line in opening):
            source.notice("each whole line was read as a phrase; if this is a table, name the file .csv")
        rows = ((number, [line, ""]) for number, line in source.lines() if pieces_of(line))
    for line, (phrase, label) in rows:
        phrase = " ".join(phrase.split())
        yield Entry(phrase, " ".join(label.split()), line, any_case=phrase == phrase.lower())


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000].rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True), [])


def _delimiter(lines: list[str], choices: str) -> str:
    """The one that splits the most lines."""
    counts = {each: sum(len(_split(line.strip(), each)) > 1 for line in lines) for each in choices}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else _ONE_COLUMN


def _header(opening: list[tuple[int, str]], *, may_be_partial: bool) -> table.Header | None:
    """A row that names the phrases' and the labels' columns. In a table, the first row may name just one."""
    partial = None
    for number, line in opening:
        for delimiter in table.DELIMITERS:
            names = [column_name(cell) for cell in _split(line, delimiter)]
            phrase, label = _column(names, _PHRASE_COLUMNS), _column(names, _LABEL_COLUMNS)
            if phrase and label:
                return table.Header(number, delimiter, names, phrase)
            text = phrase or next((name for name in names if label and name not in (label, "")), "")
            if text and may_be_partial and number == opening[0][0]:
                partial = partial or table.Header(
                    number, delimiter if names[1:] else _ONE_COLUMN, names, text
                )
    return partial


def _column(names: list[str], wanted: Iterable[str]) -> str:
    return next((name for each in wanted for name in names if name in (each, f"{each}s")), "")


def _named_cells(source: Source, header: table.Header) -> Iterator[_Row]:
    label = _column(header.names, _LABEL_COLUMNS)
    for name in filter(None, (header.text, label)):
        if header.names.count(name) > 1:
            raise source.error(f'two columns are called "{name}"; rename one', header.line)
    if not label:
        source.notice(f'only the column "{header.text}" was read, as none is called "label"', header.line)
    for line, row in table.records(source, header, table.cells_below(source, header)):
        if row:
            yield line, [row[header.text], row[label] if label else ""]


def _unnamed_cells(source: Source, delimiter: str) -> Iterator[_Row]:
    """Every row must be as wide as the first, or a comma in a phrase would silently cut it short."""
    rows = [
        (line, filled)
        for line, cells in table.cells_below(source, table.Header(0, delimiter, [], ""))
        if (filled := [cell.strip() for cell in cells if cell.strip()])
    ]
    for line, cells in rows:
        if len(cells) != len(rows[0][1]) or len(cells) > 2:
            cause = (
                f"this row fills {len(cells)} cell{'s' * (len(cells) > 1)}"
                + f" and line {rows[0][0]} fills {len(rows[0][1])}" * (line != rows[0][0])
            )
            advice = 'quote a phrase that holds the delimiter, or add a header with "phrase" and "label"'
            raise source.error(f"{cause}; {advice}", line)
    firsts, lasts = ({cells[index] for _, cells in rows} for index in (0, -1))
    # Labels repeat, and phrases do not.
    starts_with_label = len(lasts) > len(firsts) + 1
    if starts_with_label:
        source.notice("the first column was read as the labels, and the second as the phrases")
    return ((line, cells[::-1] if starts_with_label else [*cells, ""][:2]) for line, cells in rows)
