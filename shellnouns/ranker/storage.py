"""A saved ranker: a folder with `ranker.json`. Never a pickle.

The file holds `format`, `learned_from`, and the `cataphoric`, `anaphoric` and `reading` weights by name.
A change to what a feature's name means needs a new format number.
"""

import json
import math
import uuid
from pathlib import Path
from typing import Any

from detectors.storage import Format
from spans import InputError

FORMAT = Format("ranker", "ranker.json", version=1)
TABLES = ("cataphoric", "anaphoric", "reading", "learned_from")


def check_writable(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, but a ranker is saved as a folder")


def write(folder: Path, tables: dict[str, Any]) -> None:
    """Replace the file atomically, so that another process never loads a partly written one."""
    check_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{FORMAT.file}.{uuid.uuid4().hex}"
    text = json.dumps({"format": FORMAT.version} | tables, indent=1, sort_keys=True)
    try:
        draft.write_text(text + "\n", "utf-8")
        draft.replace(folder / FORMAT.file)
    finally:
        draft.unlink(missing_ok=True)


def read(folder: Path) -> dict[str, Any]:
    saved = FORMAT.read(folder)
    for name in TABLES:
        table = saved.get(name)
        if not isinstance(table, dict) or not all(map(_is_number, table.values())):
            raise FORMAT.damaged(folder, f'"{name}" is not a table of numbers')
    return {name: saved[name] for name in TABLES}


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and -math.inf < value < math.inf
