"""Detect a file's encoding, and refuse to guess unless the guess is nearly certain."""

import codecs
import re
from typing import IO

from spans.errors import InputError

WINDOWS = "cp1252"
UNDECODED = "[\ud800-\udfff]"

_BYTE_ORDER_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
]
_SAMPLE_BYTES = 1 << 16


def check_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f'"{encoding}" is not the name of an encoding') from None
    return encoding


def detect_encoding(file: IO[bytes]) -> str:
    opening = sample = file.read(_SAMPLE_BYTES)
    for mark, encoding in _BYTE_ORDER_MARKS:
        if sample.startswith(mark):
            return encoding
    if b"\0" in sample:
        return _utf16_without_bom(sample) or "utf-8"
    while sample.isascii() and (more := file.read(_SAMPLE_BYTES)):
        sample = more
    sample += file.read(_SAMPLE_BYTES)
    if _is_mostly_utf8(sample):
        return "utf-8"
    if declared := re.match(rb"\s*<\?xml[^>]*encoding=[\"'](?!utf|us-)([\w-]+)", opening, re.IGNORECASE):
        return check_encoding(declared[1].decode())
    # In Latin text, high bytes are isolated accented letters. In other scripts they fill whole words.
    if 2 * len(re.findall(rb"[\x80-\xff]{3,}", sample)) <= len(re.findall(rb"[\x80-\xff]+", sample)):
        return WINDOWS
    from charset_normalizer import from_bytes

    guess = from_bytes(sample).best()
    hint = f" (it looks like {guess.encoding})" if guess else ""
    raise InputError(f"the file is not UTF-8; save it as UTF-8, or name its encoding with --encoding{hint}")


def _is_mostly_utf8(sample: bytes) -> bool:
    whole = len(sample) < _SAMPLE_BYTES
    decoded = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample, final=whole)
    return len(re.findall(UNDECODED, decoded)) <= len(re.findall("[^\0-\x7f]", decoded)) / 2


def _utf16_without_bom(sample: bytes) -> str | None:
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None
