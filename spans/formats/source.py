"""A file to be read: its encoding, its lines, and errors that point into it."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from spans.errors import InputError, Notices

_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
_UNDECODED = "[\ud800-\udfff]"
_UNREADABLE = re.compile(f"\0|{_UNDECODED}")
_SAMPLE_BYTES = 1 << 16


@dataclass
class Source:
    """`name` is what messages call the file. `encoding` and `format` are worked out when not given."""

    path: Path
    name: str = ""
    language: str = "en"
    encoding: str | None = None
    format: str | None = None
    notices: Notices = field(default_factory=Notices)

    def __post_init__(self) -> None:
        self.name = self.name or str(self.path)
        if not self.path.is_file():
            raise self.error("this is not a regular file" if self.path.exists() else "there is no such file")

    @property
    def stem(self) -> str:
        """The name of the document, for a file that gives none."""
        return Path(self.name).stem

    def error(self, cause: object, line: int = 0) -> InputError:
        return InputError(f"{self._place(line)}: {cause}")

    def notice(self, message: str, line: int = 0) -> None:
        self.notices.add(message, self._place(line))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its own ending. A byte order mark is dropped."""
        encoding, number = self._encoding, 0
        try:
            with self.path.open(encoding=encoding, errors="surrogateescape", newline="") as file:
                for number, line in enumerate(file, start=1):
                    if found := _UNREADABLE.search(line):
                        raise self.error(self._explain(found[0]), number)
                    yield number, line.removeprefix("\ufeff")
        except UnicodeError:
            raise self.error(f"the file is not valid {encoding}; it may be cut short", number + 1) from None

    def _place(self, line: int) -> str:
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
        if self.encoding:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise self.error(f'"{self.encoding}" is not the name of an encoding') from None
            return self.encoding
        with self.path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES)
            for mark, encoding in _BYTE_ORDER_MARKS:
                if sample.startswith(mark):
                    return encoding
            if b"\0" in sample:
                return _unmarked_utf16(sample) or "utf-8"
            while sample.isascii() and (more := file.read(_SAMPLE_BYTES)):
                sample = more
            return self._eight_bit_encoding(sample + file.read(_SAMPLE_BYTES))

    def _eight_bit_encoding(self, sample: bytes) -> str:
        whole = len(sample) < _SAMPLE_BYTES
        as_utf8 = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample, final=whole)
        undecoded = len(re.findall(_UNDECODED, as_utf8))
        if undecoded <= len(re.findall("[^\0-\x7f]", as_utf8)) / 2:
            return "utf-8"
        # Accented Latin letters stand among plain ones; other scripts fill whole words.
        if 2 * len(re.findall(rb"[\x80-\xff]{3,}", sample)) <= len(re.findall(rb"[\x80-\xff]+", sample)):
            self.notice("not UTF-8, so it was read as Windows-1252; if that is wrong, use --encoding")
            return "cp1252"
        from charset_normalizer import from_bytes

        guess = from_bytes(sample).best()
        hint = f" (it looks like {guess.encoding})" if guess else ""
        raise self.error(
            f"the file is not UTF-8; save it as UTF-8, or name its encoding with --encoding{hint}"
        )


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None
