"""A saved detector: a folder with `detector.json` and, for neural kinds, safetensors. Never a pickle.

`detector.json` holds `format`, `kind`, `language`, `scheme`, `thresholds`, `dev_f1`, `trained_on`, the
kind's own `model` data, and under `files` the SHA-256 of each file beside it.
"""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spans import InputError


@dataclass(frozen=True)
class Format:
    """A folder that is described by a JSON file with a `format` version. Saved rankers have one too."""

    noun: str
    file: str
    version: int

    def read(self, folder: Path) -> dict[str, Any]:
        """Parse the JSON file. Raise `InputError` if it is missing, damaged or in another version."""
        if not (folder / self.file).is_file():
            raise InputError(f"{folder} is not a saved {self.noun}: it has no {self.file}")
        try:
            saved: dict[str, Any] = json.loads((folder / self.file).read_bytes())
            version = saved["format"]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise self.damaged(folder, f"{self.file} cannot be read") from None
        if version != self.version:
            supported = f"this release reads {self.version}; upgrade it"
            raise InputError(f"{folder} is in {self.noun} format {version}, and {supported}")
        return saved

    def damaged(self, folder: Path, cause: str) -> InputError:
        return InputError(f"the {self.noun} in {folder} is damaged: {cause}; copy or train it again")


FORMAT = Format("detector", "detector.json", version=1)


def check_writable(folder: Path) -> None:
    """Raise `InputError` if saving here would destroy something other than a model."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, but a model is saved as a folder")
    try:
        ours = {FORMAT.file, *json.loads((folder / FORMAT.file).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    if others := {path.name for path in folder.iterdir()} - ours:
        raise InputError(f"{folder} holds {min(others)}, which is no part of a model; choose an empty folder")


@contextmanager
def writing(folder: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield a temporary folder and a dict for `detector.json`. On success, they replace `folder`."""
    check_writable(folder)
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}")
    draft.mkdir(parents=True)
    try:
        description: dict[str, Any] = {"format": FORMAT.version}
        yield draft, description
        description["files"] = {path.name: _digest(path) for path in sorted(draft.iterdir())}
        (draft / FORMAT.file).write_text(json.dumps(description, indent=1) + "\n", encoding="utf-8")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read(folder: Path) -> dict[str, Any]:
    """Return the contents of `detector.json`, after verifying the checksum of every file that it lists."""
    description = FORMAT.read(folder)
    if not isinstance(files := description.get("files"), dict):
        raise FORMAT.damaged(folder, f"{FORMAT.file} cannot be read")
    for name, digest in files.items():
        file = folder / Path(name).name
        if not file.is_file():
            raise FORMAT.damaged(folder, f"{name} is missing")
        if _digest(file) != digest:
            raise FORMAT.damaged(folder, f"{name} has changed since it was saved")
    return description


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
