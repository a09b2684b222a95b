"""Expand the paths that the user gave, including folders and zips, into the files to read."""

import mimetypes
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePath

from spans.errors import InputError
from spans.formats import office
from spans.formats.archive import Archive
from spans.formats.copies import group_copies
from spans.formats.source import Origin, Source

_STRAY = re.compile(r"desktop\.ini|icon\r?|[.~].*|.*(~|\.(bak|db|lnk|pyc|ser|swp|tmp))", re.IGNORECASE)
_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e)(\.(md|rst|txt))?", re.IGNORECASE)
# What an INCEpTION or WebAnno project export holds beside "annotation" and "curation".
_PROJECT_PARTS = re.compile(r"exportedproject\d*\.json|(annotation|curation)_ser|source|log|kb|META-INF")
_OFFICE = frozenset({".docx", ".xlsx", ".xlsm"})
_OTHER_OFFICE = frozenset({".ods", ".odt", ".pptx"})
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

    return group_copies([file for file in found if not is_companion(file)])


def _files(source: Source) -> Iterator[Source]:
    if not source.place.archive and source.path.is_dir():
        paths = (path for path in source.path.rglob("*") if path.is_file())
        for file in _contents(source, paths, Origin()):
            yield from _files(file)
    elif _is_zip(source) and source.suffix not in _OFFICE and not office.kind_of(source):
        if source.suffix in _OTHER_OFFICE:
            raise source.error("this kind of office document is not read; save it as .docx or .xlsx")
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
    visible = sorted((path for path in relative if path.parts and not _is_hidden(path)), key=_natural_order)
    strays = _strays(visible)
    for path in strays:
        source.notices.add(
            "a file that is not part of the corpus is skipped", str(PurePath(source.name) / path)
        )
    if len(strays) == len(visible):
        raise source.error("none of its files holds text" if visible else "there are no files in it")
    for path in (path for path in visible if path not in strays):
        yield replace(
            source,
            path=source.path / path,
            name=str(PurePath(source.name) / path),
            _place=replace(origin, document=path.with_name(path.stem).as_posix()),
        )


def _is_hidden(path: PurePath) -> bool:
    """Whether the file is in a hidden folder such as ".git", or is macOS's shadow of another file."""
    return path.name.startswith("._") or any(
        part[0] == "." or part.lower() == "__macosx" for part in path.parent.parts
    )


def _strays(paths: list[Path]) -> dict[Path, None]:
    """The files that systems and tools leave beside a corpus, in order."""
    projects = {path.parent for path in paths if re.fullmatch(r"exportedproject\d*\.json", path.name)}
    projects |= {
        path.parents[2] for path in paths if path.parts[-3:-2] == ("annotation",) and path.parent.suffix
    }
    annotated = {
        path.parent.name
        for path in paths
        if path.parts[-3:-2] == ("annotation",) and path.stem != "INITIAL_CAS"
    }
    brat_texts = {path.with_suffix(".txt") for path in paths if path.suffix == ".ann"}

    def is_stray(path: Path) -> bool:
        if project := next((each for each in projects if each in path.parents), None):
            part = path.relative_to(project).parts[0]
            if path.stem == "INITIAL_CAS" or _PROJECT_PARTS.fullmatch(part):
                return part != "source" or path.name in annotated
        media = mimetypes.types_map.get(path.suffix.lower(), "").startswith(("image/", "audio/", "video/"))
        is_about = len(paths) > 1 and path not in brat_texts and _ABOUT_THE_DATA.fullmatch(path.name)
        return bool(media or is_about or _STRAY.fullmatch(path.name))

    return dict.fromkeys(filter(is_stray, paths))


def _natural_order(path: PurePath) -> list[str]:
    """A sort key that puts chapter2 before chapter10."""
    return [re.sub("[0-9]+", lambda digits: digits[0].zfill(20), part) for part in path.parts]
