"""Choose the encoding in which to read a file."""

import re
from typing import IO

import chardet

from spans.errors import InputError

WINDOWS = "cp1252"

_READ = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", WINDOWS)
# Almost any bytes are valid Windows-1252. Text in another script resembles one of these more, and is refused.
_REFUSED = ("koi8-r", "cp1256", "gb18030")
_SAMPLE_BYTES = 1 << 16


def check_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f'"{encoding}" is not the name of an encoding') from None
    return encoding


def detect_encoding(file: IO[bytes]) -> str:
    """A file in none of the encodings that we read gets UTF-8, so that its first bad line is reported."""
    opening = sample = file.read(_SAMPLE_BYTES)
    while sample.isascii() and b"\0" not in sample and (more := file.read(_SAMPLE_BYTES)):
        sample = more
    sample += file.read(_SAMPLE_BYTES)
    found = chardet.detect(
        sample, include_encodings=("ascii", *_READ, *_REFUSED), no_match_encoding=None, compat_names=False
    )["encoding"]
    # XML names its own encoding, but editors leave that name in place when they save as Unicode.
    declared = re.match(rb"\s*<\?xml[^>]*encoding=[\"'](?!utf|us-)([\w-]+)", opening, re.IGNORECASE)
    if declared and not str(found).startswith("utf"):
        return check_encoding(declared[1].decode())
    return found if found in _READ else "utf-8"
