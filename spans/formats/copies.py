"""Find the files that are different annotators' work on the same texts."""

from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

from spans.errors import InputError
from spans.formats import brat, mapped, table
from spans.formats.annotators import CURATOR
from spans.formats.records import json_rows
from spans.formats.source import Source

_ROWS: dict[str, mapped.Rows] = {".jsonl": json_rows, ".json": json_rows, ".csv": table.rows}


def group_copies(files: list[Source]) -> list[Source]:
    """Make one source of each set of copies. It lists them in `Origin.annotators`."""
    groups: dict[Hashable, list[Source]] = defaultdict(list)
    named: set[str] = set()
    for file in files:
        key = None
        if len(files) > 1 and not file.place.annotators:
            with suppress(InputError):  # The reader will report it.
                key = _texts_key(file, named)
        groups[key or file.path].append(file)
    is_project = len({_file_owner(file) for file in files if _is_in_project(file)}) > 1
    merged = [first for group in groups.values() for first in _merge(group, is_project)]
    # Each file may name only one annotator, while together they are several people's work.
    return [
        replace(file, as_judgements=True) if len(named) > 1 and file.suffix in _ROWS else file
        for file in merged
    ]


def _is_in_project(file: Source) -> bool:
    """INCEpTION and WebAnno export "annotation/DOCUMENT/USER.tsv", and the like under "curation"."""
    is_named_after_a_file = bool(file.path.parent.suffix) or file.suffix == ".tsv"
    return file.path.parent.parent.name in ("annotation", "curation") and is_named_after_a_file


def _texts_key(file: Source, annotators: set[str]) -> Hashable:
    """A key that the copies of a text share. Adds anyone whom the first record names to `annotators`."""
    if file.suffix == ".ann":
        return file.path.name, hash(brat.text_of(file))
    if _is_in_project(file):
        return file.path.parents[2], file.path.parent.name
    if file.suffix == ".tsv" and next(file.quietly().pieces(), "").lstrip().startswith("#FORMAT=WebAnno"):
        return hash(tuple(line.strip() for _, line in file.quietly().lines() if line.startswith("#Text=")))
    if file.suffix in _ROWS and (first := mapped.first_entry(file, _ROWS[file.suffix])):
        annotators.update(filter(None, first.annotators))
        if file.suffix == ".jsonl" and first.doc and first.tokens is None:  # doccano's file for each user.
            return file.path.parent, first.doc, first.text
    return None


def _merge(group: list[Source], is_project: bool) -> list[Source]:
    """Annotators are named after their files, or if those have one name after their folders."""
    first = group[0]
    by_file = _is_in_project(first) or len({file.path.stem for file in group}) > 1
    by_name = {_file_owner(file) if by_file else file.path.parent.name: file.path for file in group}
    same_archive = all(file.place.archive == first.place.archive for file in group)
    # In a project that several people worked on, a document that only one of them did is a judgement too.
    is_shared = len(group) > 1 or (is_project and _is_in_project(first) and not first.place.annotators)
    if not is_shared or len(by_name) < len(group) or not same_archive:
        return group
    document = first.place.document if by_file else first.path.stem
    if _is_in_project(first):
        document = first.path.parent.stem
    return [replace(first, _place=replace(first.place, annotators=by_name, document=document))]


def _file_owner(file: Source) -> str:
    return CURATOR if _is_in_project(file) and file.path.parent.parent.name == "curation" else file.path.stem
