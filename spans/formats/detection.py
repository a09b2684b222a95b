"""Detect a file's format from its content, using its suffix mainly as a fallback."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from spans.errors import InputError
from spans.formats import brat, columns, conll2012, docbin, mapped, markup, names, office, table, tags, unread
from spans.formats.records import Record, json_rows
from spans.formats.source import FIELD_ROLES, Source

_BY_SUFFIX = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".bio", ".iob", ".iob2", ".conll"], "bio"),
    ".conllu": "conllu",
    ".conll12": "conll2012",
}
_RECORDS_SEEN = 200
_NATIVE_FIELDS = ("gold", "detectors", "parse", "role", "anaphors", "earlier_gold", "excluded_annotations")
_A_TAG = re.compile(
    r"\t(O|[A-Z]{3,})\s*$|^O\t|\tO\t|[ ,;|/]\x22?O\x22?[\s,;]*$|[|/]O "
    r"|(^|[\s,;|/])\x22?[BIUS][-_:][^\W\d]|\w[-_][BI]\x22?(\s|$)|[\t ][bi][-_]\w"
)
_MMAX_PARTS = ("words", "markables")


def detect(source: Source, signatures: Mapping[str, str]) -> str:
    """The name of the file's format. `signatures` maps format names to their `Format.signature`."""
    with source.open() as file:
        magic = file.read(5)
    if magic[:2] in docbin.ZLIB_HEADERS or source.suffix == ".spacy":
        return "docbin"
    if magic[:2] == b"PK" and magic[2:4] == b"\3\4" and (found := office.kind_of(source)):
        return found
    if magic[:4] == b"\xd0\xcf\x11\xe0":
        raise source.error("this is an old office document, or has a password; save it as .docx or .xlsx")
    if magic[:4] in (b"PAR1", b"ARRO"):
        raise source.error("this is a Parquet or Arrow file; save it as JSON Lines")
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
    if re.match(r'\[?\s*(\{\s*"|\[\s*"(?:[^"\\]|\\.)*+("\s*,\s*[\[{]|\Z))', opening):
        return _json(source, opening)
    if re.match(r"[01]([-.]\d+)?(\t[^\t]*){9}$", first_row):
        return "conllu"
    if conll2012.recognises(lines):
        return "conll2012"
    header = _header(source, lines)
    if _has_tags(source, lines):
        return "csv" if header and _names_the_tags(source, header, lines) else "bio"
    if any(re.match(r"# *(sent_id|newdoc id|global\.\w+) *=", line) for line in lines):
        return "conllu"
    if source.text_column or header:
        return "csv"
    if source.suffix == ".txt" and source.holds(source.path.with_suffix(".ann")):
        hint = "to read its spans, name that file or the folder"
        source.notice(f"there is a .ann file beside this text; {hint}")
    if source.suffix not in _BY_SUFFIX:
        unread.check_prose(source, next(source.pieces()), lines)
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
    first: list[tuple[int, Record]] = []
    with suppress(InputError):  # The reader will report it.
        first.extend(islice(json_rows(source), _RECORDS_SEEN))
    if not first:
        return "jsonl" if '"tokens"' in opening else "records"
    record = first[0][1]
    if isinstance(record.get("data"), dict):
        return "labelstudio"
    tokens = record.get("tokens")
    # Prodigy's records have tokens too, but as objects.
    has_objects = isinstance(tokens, list) and any(isinstance(token, dict) for token in tokens)
    if "tokens" not in record or has_objects or source.fields or source.tag_names:
        return "records"
    if any(_has_native_layers(each) for _, each in first):
        return "jsonl"
    mapping = mapped.infer(replace(source.quietly(), text_column=None), lambda _: iter(first))
    # An empty "spans" or "annotations" says nothing, as the native format has those too.
    layers = [*mapping.all("spans"), *mapping.all("tags")]
    is_foreign = any(
        name not in ("spans", "annotations") or row.get(name) for name in layers for _, row in first
    )
    return "records" if is_foreign else "jsonl"


def _has_native_layers(record: Record) -> bool:
    spans = record.get("spans")
    has_silver = isinstance(spans, list) and any(isinstance(span, list) for span in spans)
    has_judgements = isinstance(record.get("annotations"), dict)
    return has_silver or has_judgements or not record.keys().isdisjoint(_NATIVE_FIELDS)


def _has_tags(source: Source, lines: list[str]) -> bool:
    """A lone "I" or "O" can end a line of prose, so a full tag or a tab has to be there too."""
    if not any(_A_TAG.search(line) for line in lines):
        return False
    is_one_line_of_text = len(lines) == 1 and not re.search("[\t|/]", lines[0]) and source.suffix == ".txt"
    return not is_one_line_of_text and columns.find_layout(source) is not None


def _header(source: Source, lines: list[str]) -> table.Header | None:
    header = table.find_header(source) if len(lines) > 1 else None
    if header is None or not 1 < len(header.names) < 200:
        return None
    is_prose = any(len(name) > 30 and " " in name for name in header.names)
    has_rows = sum(header.delimiter in line for line in lines) > max(0.6 * len(lines), 1)
    return header if has_rows and not is_prose else None


def _names_the_tags(source: Source, header: table.Header, lines: list[str]) -> bool:
    """Whether a file of tagged tokens is a table. Its first lines may also just have the token "word"."""
    if source.fields or source.text_column:
        return True
    if source.level or any(line.startswith((columns.DOCUMENT_START, "# ")) for line in lines):
        return False
    others = [name for name in header.names if name != header.text]
    is_named = any(names.usual(role, others) for role in FIELD_ROLES) or any(
        map(names.is_one_annotators, others)
    )
    # Tags are in capitals, so several other words are the names of columns.
    is_named = is_named or (
        len(others) > 1 and not any(map(str.isupper, others)) and all(map(str.isidentifier, others))
    )
    return is_named and not any(tags.parse(name, tags.Style.PREFIX) for name in others if name)
