"""A zip file, read in place. Nothing is unpacked, so no name in it can reach the file system."""

import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from io import RawIOBase
from pathlib import Path
from typing import Any

from spans.errors import InputError
from spans.formats import limits

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, lzma.LZMAError)


class Archive:
    """`members` are keyed by paths below the zip's own, as if it were a folder."""

    def __init__(self, path: Path) -> None:
        try:
            self.zip = zipfile.ZipFile(path)
        except (*DAMAGE, UnicodeError):
            raise InputError("this zip is damaged or cut short") from None
        files = [info for info in self.zip.infolist() if not info.filename.endswith("/")]
        unpacked = sum(info.file_size for info in files)
        allowed = limits.PACKING_ALLOWANCE + limits.PACKING_RATIO * path.stat().st_size
        if len(files) > limits.FILES_IN_ARCHIVE:
            raise InputError(f"this zip holds {len(files):,} files; the limit is {limits.FILES_IN_ARCHIVE:,}")
        if unpacked > (allowed := min(allowed, limits.UNPACKED_BYTES)):
            raise InputError(
                f"this zip unpacks to {limits.in_words(unpacked)}, "
                f"and the limit for one of its size is {limits.in_words(allowed)}"
            )
        if any(info.flag_bits & 1 for info in files):
            raise InputError("this zip has a password; make one without")
        self.members = {path.joinpath(*safe_parts(info.filename)): info for info in files}
        if len(self.members) < len(files):
            raise InputError("this zip holds two files of the same name")


def safe_parts(name: str) -> list[str]:
    """A relative path's parts, with nothing that could lead upward or to a root."""
    parts = name.replace("\\", "/").replace(":", "_").split("/")
    return [part for part in parts if part.strip(". ")] or ["unnamed"]


def zipped(files: Iterable[tuple[str, str]]) -> Iterator[bytes]:
    """A zip of these names and texts, in pieces. The same files always give the same bytes."""
    written = _Pieces()
    with zipfile.ZipFile(written, "w") as archive:
        for name, text in files:
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o644 << 16
            archive.writestr(info, text, zipfile.ZIP_DEFLATED)
            yield written.take()
    yield written.take()


class _Pieces(RawIOBase):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        taken, self._pieces = b"".join(self._pieces), []
        return taken
