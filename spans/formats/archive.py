"""Read and write zips. Nothing is extracted, so a member's name never reaches the file system."""

import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from io import RawIOBase
from pathlib import Path
from typing import IO, Any

from spans.errors import InputError
from spans.formats import limits

READ_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, lzma.LZMAError)


class Archive:
    """A zip that has passed the size limits. `members` is keyed by path, as if the zip were a folder."""

    def __init__(self, path: Path, file: IO[bytes] | None = None, size: int | None = None) -> None:
        """A zip that is inside another is given as an open `file`, with its packed `size`."""
        try:
            self.zip = zipfile.ZipFile(file or path)
        except (*READ_ERRORS, UnicodeError):
            raise InputError("this zip is damaged or cut short") from None
        files = [info for info in self.zip.infolist() if not info.filename.endswith("/")]
        unpacked = sum(info.file_size for info in files)
        allowed = limits.PACKING_ALLOWANCE + limits.PACKING_RATIO * (size or path.stat().st_size)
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
    """Split a path into parts, removing anything that could escape a folder: "..", roots and drives."""
    parts = name.replace("\\", "/").replace(":", "_").split("/")
    return [part for part in parts if part.strip(". ")] or ["unnamed"]


def zipped(files: Iterable[tuple[str, str | Iterable[bytes]]]) -> Iterator[bytes]:
    """Stream a zip of these (name, content) pairs. The same files always give the same bytes."""
    written = _OutputBuffer()
    with zipfile.ZipFile(written, "w") as archive:
        for name, content in files:
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o644 << 16
            info.compress_type = zipfile.ZIP_DEFLATED
            if isinstance(content, str):
                archive.writestr(info, content)
            else:
                with archive.open(info, "w", force_zip64=True) as member:
                    for piece in content:
                        member.write(piece)
                        yield written.take()
            yield written.take()
    yield written.take()


class _OutputBuffer(RawIOBase):
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        taken, self._pieces = b"".join(self._pieces), []
        return taken
