"""A file to be read: how to read it, its lines, and errors that point into it."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO

from spans.errors import InputError, Notices
from spans.formats import limits
from spans.formats.archive import DAMAGE, Archive
from spans.formats.encoding import UNDECODED, WINDOWS, check_encoding, detect_encoding

OFFSET_UNITS = ("code-points", "utf-16")

_UNREADABLE = re.compile(f"\0|{UNDECODED}")
_PIECE = 1 << 16


@dataclass
class Place:
    """Where a file was found, which `gathering` works out."""

    archive: Archive | None = None
    document: str = ""
    # The same texts as others marked them, by annotator. This file is the first of them.
    annotators: dict[str, Path] = field(default_factory=dict)
    # Each folder's files, shared by all that were found together.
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
    trim_spaces: bool = False
    as_judgements: bool = False
    notices: Notices = field(default_factory=Notices)
    _place: Place = field(default_factory=Place, repr=False)

    def __post_init__(self) -> None:
        self.path = Path(self.path)
        self.name = self.name or str(self.path)
        if self.offsets not in (None, *OFFSET_UNITS):
            raise InputError(f'"{self.offsets}" is no unit of offsets; choose from {", ".join(OFFSET_UNITS)}')
        if not (self.holds(self.path) or self.path.is_dir()):
            raise self.error("this is not a regular file" if self.path.exists() else "there is no such file")

    @property
    def place(self) -> Place:
        return self._place

    @property
    def stem(self) -> str:
        """The name of the document, for a file that gives none."""
        return self._place.document or PurePath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def holds(self, path: Path) -> bool:
        return path in self._place.archive.members if self._place.archive else path.is_file()

    def beside(self, path: Path) -> "Source":
        """Another file that was found with this one, to be read in the same way."""
        name = os.path.normpath(PurePath(self.name).parent / os.path.relpath(path, self.path.parent))
        return replace(self, path=path, name=name, _place=replace(self._place, annotators={}))

    def nearby(self) -> dict[str, Path]:
        """By name, the files in this one's folder and in the folders directly inside that."""
        folder, place = self.path.parent, self._place
        if folder not in place.listings:
            paths = place.archive.members if place.archive else [*folder.glob("*/*"), *folder.glob("*")]
            place.listings[folder] = {p.name: p for p in paths if folder in (p.parent, p.parent.parent)}
        return place.listings[folder]

    def error(self, cause: object, line: int = 0) -> InputError:
        return InputError(f"{self._at(line)}: {cause}")

    def notice(self, message: str, line: int = 0) -> None:
        self.notices.add(message, self._at(line))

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
        except DAMAGE as error:
            raise self.error(f"the file cannot be read{' from its zip' * bool(archive)} ({error})") from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its own ending. Byte order marks are dropped, as files get joined."""
        with self._text() as file:
            for number, line in enumerate(iter(lambda: file.readline(limits.RECORD_CHARACTERS), ""), start=1):
                if found := _UNREADABLE.search(line):
                    raise self.error(self._explain(found[0]), number)
                if len(line) == limits.RECORD_CHARACTERS:
                    raise self.too_long("line", number)
                yield number, line.removeprefix("\ufeff")

    def pieces(self) -> Iterator[str]:
        """The text without its byte order mark, for formats whose lines may be of any length."""
        with self._text() as file:
            line, piece = 1, file.read(_PIECE).removeprefix("\ufeff")
            while piece:
                if found := _UNREADABLE.search(piece):
                    raise self.error(self._explain(found[0]), line + piece.count("\n", 0, found.start()))
                yield piece
                line, piece = line + piece.count("\n"), file.read(_PIECE)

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

    def _at(self, line: int) -> str:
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
