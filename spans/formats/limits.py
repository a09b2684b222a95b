"""Limits on input. They are well above normal use, and exist to refuse a wrong or hostile file quickly."""

FILE_BYTES = 4 * 10**9
UNPACKED_BYTES = 8 * 10**9
FILES_IN_ARCHIVE = 200_000
# Text compresses about 5:1. A file that unpacks to more than allowance + ratio * size is a zip bomb.
PACKING_RATIO, PACKING_ALLOWANCE = 200, 50 * 10**6
# What has to be in memory at once: a line, a JSON record, a CSV cell or a brat text.
RECORD_CHARACTERS = 50 * 10**6
DOCBIN_BYTES = 2 * 10**9


def in_words(size: int) -> str:
    return f"{size / 10**9:.3g} GB" if size >= 10**9 else f"{size / 10**6:.3g} MB"
