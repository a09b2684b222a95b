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
from pathlib import Path
from typing import Any

from spans import InputError

FORMAT = 1
DESCRIPTION = "detector.json"


def check_writable(folder: Path) -> None:
    """Raise `InputError` if saving here would destroy something other than a model."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, but a model is saved as a folder")
    try:
        ours = {DESCRIPTION, *json.loads((folder / DESCRIPTION).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    if others := {path.name for path in folder.iterdir()} - ours:
        raise InputError(f"{folder} holds {min(others)}, which is no part of a model; choose an empty folder")


@contextmanager
def writing(folder: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """A draft folder and a description to fill in. On success they take the folder's place."""
    check_writable(folder)
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}")
    draft.mkdir(parents=True)
    try:
        description: dict[str, Any] = {"format": FORMAT}
        yield draft, description
        description["files"] = {path.name: _digest(path) for path in sorted(draft.iterdir())}
        (draft / DESCRIPTION).write_text(json.dumps(description, indent=1) + "\n", encoding="utf-8")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def read(folder: Path) -> dict[str, Any]:
    """The description, once every file has been found whole."""
    if not (folder / DESCRIPTION).is_file():
        raise InputError(f"{folder} is not a saved detector: it has no {DESCRIPTION}")
    try:
        description: dict[str, Any] = json.loads((folder / DESCRIPTION).read_bytes())
        version, files = description["format"], dict(description["files"])
    except (ValueError, KeyError, TypeError):
        raise damaged(folder, f"{DESCRIPTION} cannot be read") from None
    if version != FORMAT:
        raise InputError(
            f"{folder} is in model format {version}, and this release reads {FORMAT}; upgrade it"
        )
    for name, digest in files.items():
        file = folder / Path(name).name
        if not file.is_file():
            raise damaged(folder, f"{name} is missing")
        if _digest(file) != digest:
            raise damaged(folder, f"{name} has changed since it was saved")
    return description


def damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"the detector in {folder} is damaged: {cause}; copy or train it again")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
