"""Work out the layout of a file of tagged tokens: how its lines divide, and what each column holds."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from spans.formats import tags
from spans.formats.source import Source
from spans.formats.tags import Style

DOCUMENT_START = "-DOCSTART-"

# "" is tabs or spaces without quoting. The others are the delimiters of CSV.
_DELIMITERS = ("", "\t", ",", ";")
# These join a word to its tag, as in "Ann|B-PER left|O".
_JOINERS = ("|", "/")
_SAMPLE_ROWS = 3000
_HEADINGS = frozenset({"word", "words", "token", "tokens", "form", "text", "tag", "label", "id"})

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """A file's number of columns, and the indices of those that are read."""

    delimiter: str
    width: int
    token: int
    tags: dict[int, Style]
    counter: int | None = None  # A column that numbers the tokens, or names their sentence.
    counts_tokens: bool = False
    unread: dict[int, str] = field(default_factory=dict)  # What each other column of tags seems to hold.
    is_sparse: bool = False  # A token outside every span has no tag at all.

    def fit(self, row: Row, line: str) -> Row | None:
        """The row with `width` cells and valid tags, or `None`. Its token is blank if it is white space."""
        if self._is_valid(row):
            return row
        return next(filter(self._is_valid, self._other_readings(row, line)), None)

    def _other_readings(self, row: Row, line: str) -> Iterator[Row]:
        last = self.width - 1
        if "\t" in line and not self.delimiter:
            yield [cell.strip(" \r\n") for cell in line.split("\t")]  # With its empty cells.
        if len(row) > self.width and last in self.tags and _has_a_label(row[last]):
            yield [*row[:last], " ".join(row[last:])]  # A label with spaces, or further tags.
        if len(row) == last and (line[:1] in " \t" if self.token == 0 else line.rstrip("\r\n")[-1:] == " "):
            yield [*row[: self.token], "", *row[self.token :]]
        if self.is_sparse and len(row) > self.token:
            yield row + [""] * (self.width - len(row))

    def _is_valid(self, row: Row) -> bool:
        return len(row) == self.width and all(tags.parse(row[at], style) for at, style in self.tags.items())


def find_layout(source: Source) -> Layout | None:
    """Infer the columns from the first lines. Returns `None` unless nearly all of those lines have a tag."""
    opening = [line for _, line in islice(source.lines(), 200)]
    delimiters = [each for each in (*_DELIMITERS, *_JOINERS) if any(each in line for line in opening)]
    return next(filter(None, (_layout(source, delimiter) for delimiter in delimiters)), None)


def rows(source: Source, delimiter: str) -> Iterator[tuple[int, Row, str]]:
    """Yield (line number, cells, line). A row without cells ends a sentence."""
    for number, line in source.lines():
        bare = line.strip(" \t\r\n")
        if not bare.strip(delimiter):
            yield number, [], line
        elif delimiter in _JOINERS and not bare.startswith((DOCUMENT_START, "# ")):
            words = bare.split()
            joiners = max(min(word.count(delimiter) for word in words), 1)
            yield from ((number, word.rsplit(delimiter, joiners), word) for word in words)
            if len(words) > 1:
                yield number, [], line
        elif delimiter and delimiter not in _JOINERS:
            cells = next(csv.reader([line.strip("\r\n")], delimiter=delimiter))
            while len(cells) > 1 and not cells[-1].strip():
                cells.pop()
            yield number, [cell.strip(" ") for cell in cells], line
        else:
            yield number, re.split(" *\t[ \t]*" if "\t" in bare else " +", bare), line


def is_heading(row: Row, layout: Layout) -> bool:
    """Whether a first row such as "word tag" names the columns. It would also pass for a bare tag."""
    return row[layout.token].casefold() in _HEADINGS and not all(
        tags.parse(row[at], Style.PREFIX) for at in layout.tags
    )


def _layout(source: Source, delimiter: str) -> Layout | None:
    sample = _sample(source, delimiter)
    if not sample:
        return None
    # A row that ends in O has no spaces in a label to confuse the count.
    plain = [row for row in sample if len(row) > 1 and row[-1] == "O"]
    wide = [row for row in sample if len(row) > 1]
    width = Counter(map(len, plain or wide or sample)).most_common(1)[0][0]
    # "Ann<tab>B-PER" and then "left" alone. Only tabs or commas tell such a file from a list of phrases.
    is_sparse = not any("O" in row[1:] for row in sample) and _is_sparse(source, sample, width, delimiter)
    if is_sparse:
        sample = [row + [""] * (width - len(row)) for row in sample]
    fitted = [
        [*row[: width - 1], " ".join(row[width - 1 :])]
        for row in sample
        if len(row) == width or (len(row) > width and _has_a_label(row[width - 1]))
    ]
    if width < 2 or len(fitted) <= len(sample) / 2 or len(fitted) < min(0.9 * len(sample), len(sample) - 2):
        return None
    columns = list(zip(*fitted, strict=True))
    found = _tag_columns(columns, is_sparse)
    others = [at for at in range(width) if at not in found]
    if not found or not others:
        return None
    token = next((at for at in others if not _is_counter(columns[at])), others[0])
    counter = max((at for at in others if at < token), default=None)
    counts_tokens = counter is not None and not _mostly_repeats(columns[counter])
    chosen, unread = _chosen(source, columns, found, token)
    return Layout(delimiter, width, token, chosen, counter, counts_tokens, unread, is_sparse)


def _sample(source: Source, delimiter: str) -> list[Row]:
    """The first rows. If all those are tagged O, the first rows that are not are added."""
    found = (
        row
        for _, row, _ in rows(source, delimiter)
        if row and row[0] != DOCUMENT_START and (row[0][:1] != "#" or _ends_in_a_tag(row))
    )
    sample = list(islice(found, _SAMPLE_ROWS))
    if all("O" in row for row in sample):
        sample += islice((row for row in found if "O" not in row), 100)
    return sample


def _has_a_label(cell: str) -> bool:
    return bool(tags.labels_in([cell], Style.PREFIX))


def _ends_in_a_tag(row: Row) -> bool:
    return len(row) > 1 and bool(tags.parse(row[-1], Style.PREFIX))


def _is_sparse(source: Source, sample: list[Row], width: int, delimiter: str) -> bool:
    if delimiter in _JOINERS or 5 * sum(len(row) == width - 1 for row in sample) < len(sample):
        return False
    if any(" " in row[0] or len(row) > width for row in sample):
        return False
    has_places = tags.style_of(row[-1] for row in sample if len(row) == width) is not None
    return has_places or any("\t" in line for _, line in islice(source.lines(), _SAMPLE_ROWS))


def _tag_columns(columns: Sequence[Sequence[str]], is_sparse: bool) -> dict[int, Style]:
    """Tags follow the token, in any number of columns. Failing that they are bare, or come first."""
    if columns[0][0].casefold() in _HEADINGS and len(columns[0]) > 1:
        columns = [cells[1:] for cells in columns]
    found = {at: style for at in range(1, len(columns)) if (style := tags.style_of(columns[at]))}
    if any(not tags.OUTSIDE.issuperset(columns[at]) for at in found):
        return found
    for at in [at for at in (len(columns) - 1, 0) if at not in found]:
        is_marked = "O" in columns[at] or (is_sparse and at > 0)
        if (style := tags.style_of(columns[at], may_be_bare=is_marked)) and (at or not found):
            return found | {at: style}
    # The few cells that are not O are not tags either. The reader will report them.
    if columns[-1].count("O") >= max(0.9 * len(columns[-1]), 10):
        found[len(columns) - 1] = Style.PREFIX
    return found


def _is_counter(cells: Sequence[str]) -> bool:
    numbers = sum(cell.isdecimal() for cell in cells)
    return numbers > len(cells) / 2 or _mostly_repeats(cells)


def _mostly_repeats(cells: Sequence[str]) -> bool:
    return len(cells) > 2 and sum(a == b for a, b in pairwise(cells)) > len(cells) / 2


def _chosen(
    source: Source, columns: Sequence[Sequence[str]], found: dict[int, Style], token: int
) -> tuple[dict[int, Style], dict[int, str]]:
    """The columns of tags to read, and the others."""
    if source.level:
        asked = source.level.replace(" ", "").split(",")
        others = {at: tags.style_of(cells[1:], may_be_bare=True) for at, cells in enumerate(columns)}
        offered = {str(at + 1): (at, each) for at, each in (others | found).items() if each and at != token}
        if not set(asked) <= offered.keys():
            raise source.error(f"--level must be among the columns of tags, which are {','.join(offered)}")
        return dict(offered[number] for number in asked), {}
    unread = {
        at: "what look like tags"
        for at, cells in enumerate(columns)
        if at not in found and at != token and cells.count("O") > len(cells) / 3
    }
    first = min(found)
    # CoNLL-2003 has a part of speech and then a chunk tag before its entities.
    if (
        len(found) > 1
        and first > token + 1
        and tags.labels_in(columns[first], found[first]) <= tags.CHUNK_LABELS
    ):
        unread[first] = "chunks"
    return {at: each for at, each in found.items() if at not in unread}, unread
