"""Describe how the fields of an upload's records or table are read, for the preview."""

from contextlib import suppress
from typing import Any

from spans import InputError, formats
from spans.formats import Source, mapped, table
from spans.formats.gathering import gather
from spans.formats.mapped.sample import flattened

_MOST_FILES, _MOST_FIELDS, _EXAMPLE_CHARACTERS = 20, 60, 60


def described(upload: Source) -> dict[str, Any] | None:
    """The first file that has fields: its name, and each field with its role and first value."""
    with suppress(InputError):  # The reader will report it.
        for file in gather([upload.quietly()])[:_MOST_FILES]:
            if rows := formats.FORMATS[formats.format_of(file)].rows:
                return {"file": file.name, "fields": _fields(file, rows)}
    return None


def _fields(file: Source, rows: mapped.Rows) -> list[tuple[str, str, str]]:
    try:
        mapping = mapped.infer(file, rows)
    except table.NoHeader as error:
        return [(name, "", "") for name in error.names[:_MOST_FIELDS]]
    roles = {name: role for role, names in mapping.roles.items() for name in names}
    roles |= dict.fromkeys(mapping.own_fields, "annotator")
    first = flattened(next((row for _, row in rows(file) if row), {}))
    shown = sorted(mapping.fields, key=lambda name: name not in roles)[:_MOST_FIELDS]
    return [
        (name, roles.get(name, ""), str(first.get(name, ""))[:_EXAMPLE_CHARACTERS])
        for name in mapping.fields
        if name in shown
    ]
