"""From what the user named to the files to read: folders and zips opened, and companions set aside."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath

from spans.errors import InputError
from spans.formats import brat, doccano
from spans.formats.archive import Archive
from spans.formats.source import Place, Source

_LITTER = frozenset({"__macosx", "thumbs.db", "desktop.ini"})
_OFFICE = frozenset({".docx", ".ods", ".odt", ".pptx", ".xlsx"})
_MMAX_PARTS = frozenset({".dtd", ".header", ".xml", ".xsl"})


def gather(given: Iterable[Source]) -> list[Source]:
    """A source for each file that stands for itself, in order. One that has been gathered stays as it is."""
    found = [file for source in given for file in _files(source)]
    annotated = {file.path.with_suffix("") for file in found if file.suffix == ".ann"}
    projects = {file.path.parent for file in found if file.suffix == ".mmax"}

    def is_companion(file: Source) -> bool:
        if file.suffix == ".txt":
            return file.path.with_suffix("") in annotated
        if file.suffix in _MMAX_PARTS and not projects.isdisjoint(file.path.parents[:2]):
            return True
        return len(found) > 1 and (file.suffix == ".dtd" or (file.suffix == ".conf" and bool(annotated)))

    return _with_annotators([file for file in found if not is_companion(file)])


def _files(source: Source) -> Iterator[Source]:
    if not source.place.archive and source.path.is_dir():
        paths = (path for path in source.path.rglob("*") if path.is_file())
        for file in _below(source, paths, Place()):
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
        for file in _below(source, archive.members, Place(archive)):
            yield from _files(file)
    else:
        yield source


def _is_zip(source: Source) -> bool:
    with source.open() as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def _below(source: Source, paths: Iterable[Path], place: Place) -> Iterator[Source]:
    relative = (path.relative_to(source.path) for path in paths)
    visible = [
        r for r in relative if r.parts and not any(p[0] == "." or p.lower() in _LITTER for p in r.parts)
    ]
    if not visible:
        raise source.error("there are no files in it")
    for path in sorted(visible, key=_natural_order):
        yield replace(
            source,
            path=source.path / path,
            name=str(PurePath(source.name) / path),
            _place=replace(place, document=path.with_name(path.stem).as_posix()),
        )


def _natural_order(path: PurePath) -> list[str]:
    """So that chapter2 comes before chapter10."""
    return [re.sub("[0-9]+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _with_annotators(files: list[Source]) -> list[Source]:
    """Join files that are several people's work on the same texts."""
    groups: dict[Hashable, list[Source]] = defaultdict(list)
    for file in files:
        key = None if len(files) == 1 or file.place.annotators else _shared_texts(file)
        groups[key or file.path].append(file)
    return [first for group in groups.values() for first in _joined(group)]


def _shared_texts(file: Source) -> Hashable:
    """doccano exports a file for each user. With brat, each works on a copy of the folder."""
    try:
        if file.suffix == ".ann":
            return file.path.name, hash(brat.text_of(file))
        if file.suffix == ".jsonl" and (first := doccano.first_example(file)):
            return file.path.parent, first
    except InputError:
        pass  # Reading it will say what is wrong.
    return None


def _joined(group: list[Source]) -> list[Source]:
    first = group[0]
    by_name = {
        file.path.parent.name if file.suffix == ".ann" else file.path.stem: file.path for file in group
    }
    if (
        len(group) == 1
        or len(by_name) < len(group)
        or any(f.place.archive != first.place.archive for f in group)
    ):
        return group
    document = first.path.stem if first.suffix == ".ann" else first.place.document
    return [replace(first, _place=replace(first.place, annotators=by_name, document=document))]
