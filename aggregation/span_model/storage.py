"""A fitted model as a file: a NumPy archive of its arrays, with the rest as JSON. Nothing is pickled."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar, get_args, get_origin, get_type_hints
from zipfile import BadZipFile

import numpy as np

from spans import InputError

VERSION = 1

File: TypeAlias = str | Path | IO[bytes]
Model = TypeVar("Model")


def save(model: object, file: File) -> None:
    """`model` is a dataclass of arrays, JSON values, other such dataclasses and lists of them."""
    if isinstance(file, str | Path):
        with Path(file).open("wb") as opened:  # Given a name, NumPy would add a suffix to it.
            return save(model, opened)
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        arrays[name := str(len(arrays))] = value
        return name

    outline = json.dumps({"version": VERSION, "model": model}, default=encode)
    np.savez(file, outline=np.frombuffer(outline.encode(), dtype=np.uint8), **arrays)
    return None


def load(kind: type[Model], file: File) -> Model:
    def decode(hint: Any, value: Any) -> Any:
        if isinstance(hint, type) and is_dataclass(hint):
            return hint(**{name: decode(each, value[name]) for name, each in get_type_hints(hint).items()})
        if get_origin(hint) is list:
            return [decode(get_args(hint)[0], each) for each in value]
        return arrays[value] if isinstance(value, str) and hint not in (str, str | None) else value

    try:
        with np.load(file) as arrays:
            outline = json.loads(arrays["outline"].tobytes())
            if outline["version"] == VERSION:
                model: Model = decode(kind, outline["model"])
                return model
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
        raise InputError("the file is not a saved span model, or is damaged") from None
    raise InputError(
        f"the span model was saved in format {outline['version']}, and this is {VERSION}; fit it again"
    )
