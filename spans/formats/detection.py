"""Detect a file's format from its content, using its suffix mainly as a fallback."""

import re
from collections.abc import Mapping

from spans.errors import InputError
from spans.formats import bio, brat, conll2012, docbin, doccano, markup, table
from spans.formats.records import json_records
from spans.formats.source import Source

_BY_SUFFIX = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".bio", ".iob", ".iob2", ".conll"], "bio"),
    ".conllu": "conllu",
    ".conll12": "conll2012",
}
_MMAX_PARTS = ("words", "markables")


def detect(source: Source, signatures: Mapping[str, str]) -> str:
    """The name of the file's format. `signatures` maps format names to their `Format.signature`."""
    with source.open() as file:
        magic = file.read(5)
    if magic[:2] in docbin.ZLIB_HEADERS or source.suffix == ".spacy":
        return "docbin"
    if magic == b"%PDF-" or magic[:2] == b"\x1f\x8b":
        cause = "this is a PDF; save its text first" if b"%" in magic else "this is gzipped; unpack it"
        raise source.error(cause)
    opening = next(source.pieces(), "").lstrip()
    lines = [line for line in re.split("[\r\n]+", opening) if line.strip()][:500]
    first_row = next((line.strip() for line in lines if not line.startswith("#")), "")

    if source.suffix == ".ann" or brat.SPAN_LINE.fullmatch(first_row):
        return "brat"
    if not opening:
        return "text"
    if found := next((name for name, pattern in signatures.items() if re.match(pattern, opening)), None):
        return found
    if opening.startswith("<") and (found := _xml(source, opening)):
        return found
    if re.match(r'\[?\s*\{\s*"', opening):
        return _json(source, opening)
    if re.match(r"[01]([-.]\d+)?(\t[^\t]*){9}$", first_row):
        return "conllu"
    if conll2012.recognises(lines):
        return "conll2012"
    if _has_tags(source, lines):
        return "bio"
    if any(re.match(r"# *(sent_id|newdoc id|global\.\w+) *=", line) for line in lines):
        return "conllu"
    if source.text_column or _has_columns(source, lines):
        return "csv"
    if source.suffix == ".txt" and source.holds(source.path.with_suffix(".ann")):
        hint = "to read its spans, name that file or the folder"
        source.notice(f"there is a .ann file beside this text; {hint}")
    return _BY_SUFFIX.get(source.suffix, "text")


def _xml(source: Source, opening: str) -> str | None:
    root = markup.root_element(opening)
    if root == "mmax_project":
        return "mmax2"
    if root == "gnomedoc" or re.search("<(W|ne)[ >]", opening):
        return "masxml"
    if root in _MMAX_PARTS:
        raise source.error("this is one part of an MMAX2 project; name its .mmax file or its folder")
    if opening.startswith(("<?xml", "<!")) or source.suffix in (".xml", ".html", ".htm"):
        raise source.error("this markup is neither MMAX2 nor MAS-XML; to read it as prose, use --from text")
    return None


def _json(source: Source, opening: str) -> str:
    try:
        _, record = next(json_records(source))
    except InputError:
        # Guess the format, and let its reader report the error.
        return "jsonl" if '"tokens"' in opening or '"text"' not in opening else "doccano"
    tokens = record.get("tokens")
    # Prodigy's records have tokens too, but as objects.
    if "tokens" in record and not (isinstance(tokens, list) and any(isinstance(t, dict) for t in tokens)):
        return "jsonl"
    if isinstance(record.get("data"), dict):
        return "labelstudio"
    fields = {"text", "data", source.text_column, *doccano.SPAN_FIELDS[:3]}
    return "doccano" if fields & record.keys() else "jsonl"


def _has_tags(source: Source, lines: list[str]) -> bool:
    """A lone "I" or "O" can end a line of prose, so a full tag or a tab has to be there too."""
    if not any(re.search(r"\t[OBIU]\s*$|[\s,;]\x22?[BIU]-[A-Za-z]| O\s*$", line) for line in lines):
        return False
    is_one_line_of_text = len(lines) == 1 and "\t" not in lines[0] and source.suffix == ".txt"
    return not is_one_line_of_text and bio.find_layout(source) is not None


def _has_columns(source: Source, lines: list[str]) -> bool:
    header = table.find_header(source) if len(lines) > 1 else None
    if header is None or not 1 < len(header.names) < 200 or max(map(len, header.names)) > 30:
        return False
    return sum(header.delimiter in line for line in lines) > max(0.6 * len(lines), 1)
