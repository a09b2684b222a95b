"""An input file: its reading options, its decoded text, and errors that name its lines."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO

from spans import segmentation
from spans.errors import InputError, Notices
from spans.formats import limits
from spans.formats.archive import READ_ERRORS, Archive
from spans.formats.encoding import WINDOWS, check_encoding, detect_encoding
from spans.sentence import Offsets

OFFSET_UNITS = ("code-points", "utf-16", "inclusive", "tokens", "tokens-inclusive")
# What a field of a record, or a column of a table, can be read as.
FIELD_ROLES = (
    *("text", "tokens", "tags", "spans", "start", "end", "label", "quote"),
    *("annotator", "status", "document", "sentence"),
)

SPLIT_LONG_HINT = "to cut text without full stops at its line ends and pauses, use --split-long"

_UNREADABLE = re.compile("[\0\ud800-\udfff]")
_PIECE_CHARACTERS = 1 << 16


def parse_fields(given: Sequence[str]) -> dict[str, list[str]]:
    """The names given for each role. A role may be given several times, or as "ROLE=" to leave it empty."""
    names: dict[str, list[str]] = {}
    for each in given:
        role, equals, name = each.partition("=")
        if not equals or (role := role.strip().lower()) not in FIELD_ROLES:
            raise InputError(f'"{each}" is not ROLE=NAME, where the role is one of {", ".join(FIELD_ROLES)}')
        names.setdefault(role, []).extend(filter(None, [name.strip()]))
    return names


@dataclass
class Origin:
    """Where a file was found, and with which others. `gather` fills this in."""

    archive: Archive | None = None
    document: str = ""
    # Each annotator's file, if several annotated the same texts. The first is this file.
    annotators: dict[str, Path] = field(default_factory=dict)
    # A cache for `Source.nearby`, shared by the files that were found together.
    listings: dict[Path, dict[str, Path]] = field(default_factory=dict)


@dataclass
class Source:
    """A file, folder or zip. `name` is what messages call it; `docs/formats.md` describes the options."""

    path: Path
    name: str = ""
    _: KW_ONLY
    language: str = "en"
    encoding: str | None = None
    format: str | None = None
    text_column: str | None = None
    level: str | None = None
    offsets: str | None = None
    pretokenised: bool | None = None
    split_long: bool = False
    trim_spaces: bool = False
    as_judgements: bool = False
    fields: Sequence[str] = ()  # Each is "ROLE=NAME".
    tag_names: str | None = None  # Comma-separated, for tags that are numbers.
    notices: Notices = field(default_factory=Notices)
    _place: Origin = field(default_factory=Origin, repr=False)

    def __post_init__(self) -> None:
        self.path = Path(self.path)
        self.name = self.name or str(self.path)
        if self.offsets not in (None, *OFFSET_UNITS):
            raise InputError(f'"{self.offsets}" is not an offset unit; choose from {", ".join(OFFSET_UNITS)}')
        parse_fields(self.fields)
        if not (self.holds(self.path) or self.path.is_dir()):
            raise self.error("this is not a regular file" if self.path.exists() else "there is no such file")

    @property
    def place(self) -> Origin:
        return self._place

    @property
    def stem(self) -> str:
        """The default document name, for a format that has none of its own."""
        return self._place.document or PurePath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def holds(self, path: Path) -> bool:
        return path in self._place.archive.members if self._place.archive else path.is_file()

    def beside(self, path: Path) -> "Source":
        """A source for another file in the same folder tree or zip, with the same options."""
        name = os.path.normpath(PurePath(self.name).parent / os.path.relpath(path, self.path.parent))
        return replace(self, path=path, name=name, _place=replace(self._place, annotators={}))

    def quietly(self) -> "Source":
        """A copy whose notices are dropped, for a look ahead that would otherwise count them twice."""
        quiet = replace(self, notices=Notices())
        if "_encoding" in vars(self):
            quiet.encoding = self._encoding
        return quiet

    def nearby(self) -> dict[str, Path]:
        """The files in this file's folder and its direct subfolders, keyed by name."""
        folder, archive, listings = self.path.parent, self._place.archive, self._place.listings
        if folder not in listings:
            paths = archive.members if archive else [*folder.glob("*/*"), *folder.glob("*")]
            listings[folder] = {p.name: p for p in paths if folder in (p.parent, p.parent.parent)}
        return listings[folder]

    def error(self, cause: object, line: int = 0) -> InputError:
        return InputError(f"{self._location(line)}: {cause}")

    def notice(self, message: str, line: int = 0, detail: str = "") -> None:
        self.notices.add(message, f"{self._location(line)}, {detail}" if detail else self._location(line))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        archive = self._place.archive
        size = archive.members[self.path].file_size if archive else self.path.stat().st_size
        if size > limits.FILE_BYTES:
            limit = limits.in_words(limits.FILE_BYTES)
            raise self.error(f"the file has {limits.in_words(size)}, and the limit is {limit}; split it")
        try:
            with archive.zip.open(archive.members[self.path]) if archive else self.path.open("rb") as file:
                yield file
        except READ_ERRORS as error:
            raise self.error(f"the file cannot be read{' from its zip' * bool(archive)} ({error})") from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield (number, line) with its ending. A BOM is dropped from any line, as files get joined."""
        with self._text() as file:
            for number, line in enumerate(iter(lambda: file.readline(limits.RECORD_CHARACTERS), ""), start=1):
                if found := _UNREADABLE.search(line):
                    raise self.error(self._explain(found[0]), number)
                if len(line) == limits.RECORD_CHARACTERS:
                    raise self.too_long("line", number)
                yield number, line.removeprefix("\ufeff")

    def pieces(self) -> Iterator[str]:
        """Yield the text in chunks, without its BOM, for formats whose lines may be of any length."""
        with self._text() as file:
            line, piece = 1, file.read(_PIECE_CHARACTERS).removeprefix("\ufeff")
            while piece:
                if found := _UNREADABLE.search(piece):
                    raise self.error(self._explain(found[0]), line + piece.count("\n", 0, found.start()))
                yield piece
                line, piece = line + piece.count("\n"), file.read(_PIECE_CHARACTERS)

    def segment(self, text: str) -> list[Offsets]:
        """Each sentence's token offsets, by this source's options."""
        try:
            found = segmentation.segment(text, self.language, pretokenised=bool(self.pretokenised))
        except InputError as error:
            raise self.error(error) from None
        if self.split_long:
            return [part for tokens in found for part in segmentation.split_at_pauses(text, tokens)]
        if any(len(tokens) > 2 * segmentation.LONG_SENTENCE for tokens in found):
            self.notice(f"a sentence is very long; {SPLIT_LONG_HINT}")
        return found

    def too_long(self, what: str, line: int = 0) -> InputError:
        return self.error(f"this {what} passes the limit of {limits.RECORD_CHARACTERS:,} characters", line)

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        chosen = self._encoding
        try:
            with self.open() as file:
                yield io.TextIOWrapper(file, chosen, errors="surrogateescape", newline="")
        except UnicodeError:
            raise self.error(f"the file is not valid {chosen}; it may be cut short") from None

    def _location(self, line: int) -> str:
        return f"{self.name}, line {line}" if line else self.name

    def _explain(self, char: str) -> str:
        if char == "\0":
            return "there is a NUL character, so this is not a text file"
        return (
            f"byte 0x{ord(char) & 0xFF:02X} is not valid {self._encoding}; "
            "save the file as UTF-8, or name its encoding with --encoding"
        )

    @cached_property
    def _encoding(self) -> str:
        with self.open() as file:
            try:
                chosen = check_encoding(self.encoding) if self.encoding else detect_encoding(file)
            except InputError as error:
                raise self.error(error) from None
        if chosen == WINDOWS and not self.encoding:
            self.notice("not UTF-8, so it was read as Windows-1252; if that is wrong, use --encoding")
        return chosen
