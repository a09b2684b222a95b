"""Expand the paths that the user gave, including folders and zips, into the files to read."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath

from spans.errors import InputError
from spans.formats import brat, doccano
from spans.formats.archive import Archive
from spans.formats.source import Origin, Source

_SYSTEM_FILES = frozenset({"__macosx", "thumbs.db", "desktop.ini"})
_OFFICE = frozenset({".docx", ".ods", ".odt", ".pptx", ".xlsx"})
_MMAX_PARTS = frozenset({".dtd", ".header", ".xml", ".xsl"})


def gather(given: Iterable[Source]) -> list[Source]:
    """List the files in order, without companions such as brat's .txt. Gathering twice changes nothing."""
    found = [file for source in given for file in _files(source)]
    annotated = {file.path.with_suffix("") for file in found if file.suffix == ".ann"}
    projects = {file.path.parent for file in found if file.suffix == ".mmax"}

    def is_companion(file: Source) -> bool:
        if file.suffix == ".txt":
            return file.path.with_suffix("") in annotated
        if file.suffix in _MMAX_PARTS and not projects.isdisjoint(file.path.parents[:2]):
            return True
        return len(found) > 1 and (file.suffix == ".dtd" or (file.suffix == ".conf" and bool(annotated)))

    return _group_by_texts([file for file in found if not is_companion(file)])


def _files(source: Source) -> Iterator[Source]:
    if not source.place.archive and source.path.is_dir():
        paths = (path for path in source.path.rglob("*") if path.is_file())
        for file in _contents(source, paths, Origin()):
            yield from _files(file)
    elif _is_zip(source):
        if source.suffix in _OFFICE:
            raise source.error("this is an office document; save it as plain text or as CSV")
        if source.place.archive:
            raise source.error("this is a zip inside a zip; unpack the outer one")
        try:
            archive = Archive(source.path)
        except InputError as error:
            raise source.error(error) from None
        for file in _contents(source, archive.members, Origin(archive)):
            yield from _files(file)
    else:
        yield source


def _is_zip(source: Source) -> bool:
    with source.open() as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def _contents(source: Source, paths: Iterable[Path], origin: Origin) -> Iterator[Source]:
    relative = (path.relative_to(source.path) for path in paths)
    visible = [path for path in relative if path.parts and not any(map(_is_hidden, path.parts))]
    if not visible:
        raise source.error("there are no files in it")
    for path in sorted(visible, key=_natural_order):
        yield replace(
            source,
            path=source.path / path,
            name=str(PurePath(source.name) / path),
            _place=replace(origin, document=path.with_name(path.stem).as_posix()),
        )


def _is_hidden(name: str) -> bool:
    return name[0] == "." or name.lower() in _SYSTEM_FILES


def _natural_order(path: PurePath) -> list[str]:
    """A sort key that puts chapter2 before chapter10."""
    return [re.sub("[0-9]+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _group_by_texts(files: list[Source]) -> list[Source]:
    """Merge files that are different annotators' work on the same texts into one source."""
    groups: dict[Hashable, list[Source]] = defaultdict(list)
    for file in files:
        key = None if len(files) == 1 or file.place.annotators else _texts_key(file)
        groups[key or file.path].append(file)
    return [first for group in groups.values() for first in _merge(group)]


def _texts_key(file: Source) -> Hashable:
    """A key shared by copies of the same texts: doccano's file per user, or brat's folder per user."""
    try:
        if file.suffix == ".ann":
            return file.path.name, hash(brat.text_of(file))
        if file.suffix == ".jsonl" and (first := doccano.first_example(file)):
            return file.path.parent, first
    except InputError:
        pass  # The reader will report the error.
    return None


def _merge(group: list[Source]) -> list[Source]:
    first = group[0]
    by_name = {f.path.parent.name if f.suffix == ".ann" else f.path.stem: f.path for f in group}
    same_archive = all(file.place.archive == first.place.archive for file in group)
    if len(group) == 1 or len(by_name) < len(group) or not same_archive:
        return group
    document = first.path.stem if first.suffix == ".ann" else first.place.document
    return [replace(first, _place=replace(first.place, annotators=by_name, document=document))]
