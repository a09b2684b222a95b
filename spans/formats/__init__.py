"""Read and write corpora. Readers and writers stream one sentence or document at a time."""

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from spans.errors import InputError, Notices
from spans.formats import (
    annotators,
    bio,
    brat,
    conll2012,
    conllu,
    docbin,
    doccano,
    hf,
    jsonl,
    labelstudio,
    mapped,
    masxml,
    mmax2,
    office,
    pubtator,
    subtitles,
    table,
    text,
    webanno,
)
from spans.formats.archive import zipped
from spans.formats.detection import detect
from spans.formats.gathering import gather
from spans.formats.records import json_rows
from spans.formats.source import Source
from spans.formats.splitting import Split
from spans.formats.writing import Request
from spans.sentence import Sentence

__all__ = ["Source", "read", "write"]


class Format(NamedTuple):
    """A file format: its reader, its writer if it has one, and what other code needs to know about it."""

    title: str
    suffix: str  # For a multi-file format, the suffix of each document's main file.
    read: Callable[[Source], Iterator[Sentence]]
    write: Callable[[Iterable[Sentence], Request], Iterator[str] | Iterator[bytes]] | None = None
    # A multi-file format has this instead of `write`. It yields each file's name and text.
    write_files: Callable[[Iterable[Sentence], Request], Iterator[tuple[str, str]]] | None = None
    holds_all_layers: bool = False  # Writes gold, silver and judgements together, not one chosen layer.
    is_binary: bool = False
    needs_labels: bool = False  # The tool that reads it refuses a span without a label.
    signature: str = ""  # A regular expression. A file that starts with a match is detected as this format.
    aliases: tuple[str, ...] = ()
    rows: mapped.Rows | None = None  # For records and tables, whose fields are mapped to roles.


def _mapped(title: str, suffix: str, rows: mapped.Rows, **more: Any) -> Format:
    return Format(title, suffix, partial(mapped.read, rows=rows), rows=rows, **more)


FORMATS = {
    "jsonl": Format("JSON Lines", ".jsonl", jsonl.read, jsonl.write, holds_all_layers=True),
    "text": Format("Plain text", ".txt", text.read, aliases=("txt",)),
    "docx": Format("Word", ".docx", office.read_document),
    "csv": _mapped("CSV or TSV", ".csv", table.rows, write=table.write, aliases=("tsv",)),
    "xlsx": _mapped("Excel", ".xlsx", office.sheet_rows),
    "records": _mapped("JSON records", ".json", json_rows, aliases=("prodigy", "argilla")),
    "hf": _mapped("Hugging Face", ".jsonl", json_rows, write=hf.write, aliases=("huggingface",)),
    "conllu": Format("CoNLL-U", ".conllu", conllu.read, conllu.write),
    "conll2012": Format("CoNLL-2012", ".conll", conll2012.read, conll2012.write),
    "bio": Format("BIO columns", ".bio", bio.read, bio.write, aliases=("iob", "conll2003")),
    "io": Format("IO columns", ".io", bio.read, bio.write),
    "bilou": Format("BILOU columns", ".bilou", bio.read, bio.write),
    "brat": Format("brat", ".ann", brat.read, write_files=brat.write),
    "doccano": _mapped("doccano", ".doccano.jsonl", json_rows, write=doccano.write, needs_labels=True),
    "labelstudio": Format(
        "Label Studio", ".json", labelstudio.read, labelstudio.write, needs_labels=True, holds_all_layers=True
    ),
    "mmax2": Format("MMAX2", ".mmax", mmax2.read, write_files=mmax2.write, aliases=("mmax",)),
    "masxml": Format("MAS-XML", ".xml", masxml.read, write_files=masxml.write),
    "webanno": Format("WebAnno TSV 3", ".tsv", webanno.read, signature="#FORMAT=WebAnno"),
    "pubtator": Format("PubTator", ".txt", pubtator.read, signature=pubtator.SIGNATURE),
    "subtitles": Format(
        "Subtitles", ".srt", subtitles.read, signature=subtitles.SIGNATURE, aliases=("srt", "vtt")
    ),
    "docbin": Format("spaCy DocBin", ".spacy", docbin.read, docbin.write, is_binary=True, aliases=("spacy",)),
}
WRITABLE = {name: format for name, format in FORMATS.items() if format.write or format.write_files}
LAYERS = ("spans", "gold")
_ALIASES = {alias: name for name, format in FORMATS.items() for alias in format.aliases}
_SIGNATURES = {name: format.signature for name, format in FORMATS.items() if format.signature}


def read(source: Source | str | os.PathLike[str]) -> Iterator[Sentence]:
    """Read the sentences of a file, folder or zip. Raises `InputError` with the file, line and cause."""
    return read_all(gather([source if isinstance(source, Source) else Source(Path(source))]))


def read_all(files: list[Source]) -> Iterator[Sentence]:
    """Read the files returned by `gather`. An empty file gets a notice, but it is an error if all are."""
    empty = 0
    for file in files:
        sentence = None
        for sentence in read_file(file):
            yield sentence
        if sentence is None:
            file.notice("a file without sentences is passed over")
            empty += 1
    if files and empty == len(files):
        raise files[0].error("the file holds no sentences")


def read_file(file: Source, format: str | None = None) -> Iterator[Sentence]:
    """Read one of the files returned by `gather`. `format` saves detecting it again."""
    if file.place.annotators:
        return annotators.read(file, read_file)
    return FORMATS[format or format_of(file)].read(file)


def format_of(file: Source) -> str:
    return _format_name(file.format, FORMATS, "read") if file.format else detect(file, _SIGNATURES)


def write(
    sentences: Iterable[Sentence],
    format: str,
    *,
    layer: str = "spans",
    label: str = "",
    notices: Notices | None = None,
    only_judged: bool = False,
    split: str | None = None,
    seed: int = 0,
) -> Iterator[bytes]:
    """Yield the file's bytes in chunks. A multi-file format, or a `split` such as "80,10,10", gives a zip.

    A single-layer format gets `layer`: "spans" or "gold". Spans without a label get `label`.
    Anything that the format cannot represent is reported in `notices`.
    """
    request = request_for(format, layer, label, notices or Notices(), only_judged, split, seed)
    return write_as(selected(sentences, request), request)


def selected(sentences: Iterable[Sentence], request: Request) -> Iterator[Sentence]:
    return request.selected(sentences, holds_all_layers=WRITABLE[request.format].holds_all_layers)


def write_as(
    sentences: Iterable[Sentence], request: Request, among: Mapping[str, Format] = WRITABLE
) -> Iterator[bytes]:
    chosen = among[request.format]
    if chosen.write_files or request.split:
        return zipped(write_files(sentences, request, chosen))
    return _write_file(sentences, request, chosen)


def write_files(
    sentences: Iterable[Sentence], request: Request, format: Format
) -> Iterator[tuple[str, str | Iterable[bytes]]]:
    """The names and contents for a multi-file format or a split. Read each content before taking the next."""
    for part, rows in request.split.divide(sentences) if request.split else [("", sentences)]:
        if format.write_files:
            yield from (
                (posixpath.join(part, name), text) for name, text in format.write_files(rows, request)
            )
        else:
            yield part + format.suffix, _write_file(rows, request, format)


def _write_file(sentences: Iterable[Sentence], request: Request, format: Format) -> Iterator[bytes]:
    assert format.write is not None
    return (piece.encode() if isinstance(piece, str) else piece for piece in format.write(sentences, request))


def request_for(
    format: str,
    layer: str,
    label: str,
    notices: Notices,
    only_judged: bool = False,
    split: str | None = None,
    seed: int = 0,
) -> Request:
    if layer not in LAYERS:
        raise InputError(f'"{layer}" is not a layer; choose from {", ".join(LAYERS)}')
    name = _format_name(format, WRITABLE, "written")
    return Request(
        name, layer, label.strip(), notices, only_judged, Split.parse(split, seed) if split else None
    )


def _format_name(given: str, choices: Iterable[str], verb: str) -> str:
    """Resolve a name such as "CoNLL-U". "tsv" is an alias only for reading, as the writer uses commas."""
    name = "".join(filter(str.isalnum, given.lower()))
    name = _ALIASES.get(name, name) if (name, verb) != ("tsv", "written") else name
    if name not in choices:
        raise InputError(f'"{given}" is not a format that can be {verb}; choose from {", ".join(choices)}')
    return name
