"""Read and write corpora. Readers and writers stream, one sentence at a time."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from spans.errors import InputError, Notices
from spans.formats import conllu, jsonl, text
from spans.formats.source import Source
from spans.sentence import Sentence

__all__ = ["Source", "read", "write"]

READERS: dict[str, Callable[[Source], Iterator[Sentence]]] = {
    "conllu": conllu.read,
    "jsonl": jsonl.read,
    "text": text.read,
}
WRITERS: dict[str, Callable[[Iterable[Sentence], str, Notices], Iterator[str]]] = {
    "conllu": conllu.write,
    "jsonl": jsonl.write,
}
LAYERS = ("spans", "gold")

_FORMAT_OF_SUFFIX = {".conllu": "conllu", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
# Reading these as prose would put their markup on the tiles.
_OTHER_SUFFIXES = frozenset(
    {
        ".ann",
        ".bio",
        ".conll",
        ".conll12",
        ".csv",
        ".docx",
        ".html",
        ".iob",
        ".mmax",
        ".pdf",
        ".tsv",
        ".xml",
        ".zip",
    }
)


def read(source: Source | str | os.PathLike[str]) -> Iterator[Sentence]:
    """The file's sentences, in order. Raises `InputError` with the file, the line and the cause."""
    if not isinstance(source, Source):
        source = Source(Path(source))
    name = source.format or detect(source)
    if name not in READERS:
        raise InputError(f'"{name}" is not a format that can be read; choose from {", ".join(READERS)}')
    empty = True
    for sentence in READERS[name](source):
        empty = False
        yield sentence
    if empty:
        raise source.error("the file holds no sentences")


def write(
    sentences: Iterable[Sentence], format: str, *, layer: str = "spans", notices: Notices | None = None
) -> Iterator[str]:
    """The file's text, in pieces. A format with room for one layer gets `layer`: "spans" or "gold"."""
    if format not in WRITERS:
        raise InputError(f'"{format}" is not a format that can be written; choose from {", ".join(WRITERS)}')
    if layer not in LAYERS:
        raise InputError(f'"{layer}" is not a layer; choose from {", ".join(LAYERS)}')
    return WRITERS[format](sentences, layer, notices or Notices())


def detect(source: Source) -> str:
    """The format, from the content. The file's name settles only what the content leaves open."""
    suffix = Path(source.name).suffix.lower()
    opening = list(islice((line.strip() for _, line in source.lines() if line.strip()), 500))
    first_row = next((line for line in opening if not line.startswith("#")), "")
    if re.match(r'\[?\s*\{\s*"', first_row):
        return "jsonl"
    if re.match(r"[01]([-.]\d+)?(\t[^\t]*){9}$", first_row) or any(
        re.match(r"# *(sent_id|newdoc id|global\.\w+) *=", line) for line in opening
    ):
        return "conllu"
    if suffix in _OTHER_SUFFIXES:
        raise source.error(
            "this is not plain text, CoNLL-U or JSON Lines; to read it as prose anyway, use --from text"
        )
    return _FORMAT_OF_SUFFIX.get(suffix, "text")


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    """The paths, with each folder replaced by the visible files below it, sorted by name."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        files = sorted(
            file
            for file in path.rglob("*")
            if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts)
        )
        if not files:
            raise InputError(f"{path}: the folder holds no files")
        yield from files
