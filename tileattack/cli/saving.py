"""Write a corpus to `--output`: a file, or for a multi-file format a folder or a zip."""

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
    if output is None and sys.stdout.isatty() and (format.write_files or format.is_binary):
        raise InputError(f"{format.title} cannot be shown on a terminal; give a path with --output")
    if output is None or format.write_files is None or output.suffix.lower() == ".zip":
        terminal.deliver(formats.write_as(sentences, request, among), output)
    elif output.suffix == format.suffix and not output.is_dir():
        write_folder(format.write_files(_only_document(sentences, output), request), output.parent, output)
    else:
        write_folder(format.write_files(sentences, request), output)


def _only_document(sentences: Iterable[Sentence], output: Path) -> Iterator[Sentence]:
    first = None
    for sentence in sentences:
        if sentence.doc != (first := sentence.doc if first is None else first):
            raise InputError(f"{output} holds one document, and there are more; name a folder or a .zip")
        yield replace(sentence, doc=output.stem)


def write_folder(files: Iterable[tuple[str, str]], folder: Path, named: Path | None = None) -> None:
    """Write the files into a folder. Only `named` may be overwritten, as other files may be source data."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but this format needs a folder or a .zip")
    with tempfile.TemporaryDirectory() as draft:
        stem = None
        for name, text in files:
            # The document's files take the exact name given in --output, not a sanitised one.
            stem = stem or Path(name).stem
            if named and Path(name).stem == stem:
                name = named.with_suffix(Path(name).suffix).name
            present = folder / name
            if present != named and present.exists() and present.read_bytes() != text.encode():
                if name == "annotation.conf":
                    continue
                raise InputError(f"{present} exists and would be changed; choose an empty folder")
            Path(draft, name).parent.mkdir(exist_ok=True)
            Path(draft, name).write_bytes(text.encode())
        for file in (path for path in Path(draft).rglob("*") if path.is_file()):
            target = folder / file.relative_to(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
