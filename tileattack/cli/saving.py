"""Write a corpus to `--output`: a file, or for a multi-file format or a split a folder or a zip."""

import filecmp
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from spans import InputError, Sentence, formats
from spans.formats import Format
from spans.formats.writing import Request
from tileattack.cli import terminal


def save(
    sentences: Iterable[Sentence],
    request: Request,
    output: Path | None,
    among: Mapping[str, Format] = formats.WRITABLE,
) -> None:
    format = among[request.format]
    has_files = format.write_files or request.split
    if output is None and sys.stdout.isatty() and (has_files or format.is_binary):
        what = "a split" if request.split else format.title
        raise InputError(f"{what} cannot be shown on a terminal; give a path with --output")
    if output is None or not has_files or output.suffix.lower() == ".zip":
        terminal.deliver(formats.write_as(sentences, request, among), output)
    elif not output.name.endswith(format.suffix) or output.is_dir():
        write_folder(formats.write_files(sentences, request, format), output)
    elif request.split:
        raise InputError(f"{output} names one file, and a split makes several; name a folder or a .zip")
    else:
        files = formats.write_files(_only_document(sentences, output), request, format)
        write_folder(files, output.parent, output)


def _only_document(sentences: Iterable[Sentence], output: Path) -> Iterator[Sentence]:
    first = None
    for sentence in sentences:
        if sentence.doc != (first := sentence.doc if first is None else first):
            raise InputError(f"{output} holds one document, and there are more; name a folder or a .zip")
        yield replace(sentence, doc=output.stem)


def write_folder(
    files: Iterable[tuple[str, str | Iterable[bytes]]], folder: Path, named: Path | None = None
) -> None:
    """Write the files into a folder. Only `named` may be overwritten, as other files may be source data."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but this output needs a folder or a .zip")
    with tempfile.TemporaryDirectory() as draft:
        stem = None
        for name, content in files:
            # The document's files take the exact name given in --output, not a sanitised one.
            stem = stem or Path(name).stem
            if named and Path(name).stem == stem:
                name = named.with_suffix(Path(name).suffix).name
            present, new = folder / name, Path(draft, name)
            new.parent.mkdir(parents=True, exist_ok=True)
            with new.open("wb") as written:
                written.writelines([content.encode()] if isinstance(content, str) else content)
            if present != named and present.exists() and not filecmp.cmp(present, new, shallow=False):
                if new.suffix != ".conf":
                    raise InputError(f"{present} exists and would be changed; choose an empty folder")
                new.unlink()  # The user's own configuration of brat stays.
        for file in (path for path in Path(draft).rglob("*") if path.is_file()):
            target = folder / file.relative_to(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
