"""A sample of a file's records, and what the values of each field look like."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import Any

from spans.errors import InputError
from spans.formats import names, tags, unread
from spans.formats.mapped.values import SpanFinder, whole_number
from spans.formats.records import Cells, Record, structured
from spans.formats.tags import Style

_FIRST_ROWS, _EXAMPLES, _MOST_FIELDS = 200, 50, 500
_DEEPEST_NAME = 3


def flattened(record: Record, prefix: str = "") -> Record:
    """The record with the fields of its inner objects as fields of its own, such as "fields.text"."""
    if isinstance(record, Cells):
        return record
    flat: Record = {}
    for name, value in record.items():
        opens = isinstance(value, dict) and prefix.count(".") < _DEEPEST_NAME
        if opens and not (names.usual("spans", [name]) or names.usual("annotator", [name])):
            flat |= flattened(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return _with_whole_responses(flat)


def _with_whole_responses(flat: Record) -> Record:
    """Argilla's flat export has a list of answers, and lists of their users and statuses beside it."""
    for name in [each.removesuffix(".users") for each in flat if each.endswith(".responses.users")]:
        values, users = flat.get(name), flat[f"{name}.users"]
        if isinstance(values, list) and isinstance(users, list) and len(values) == len(users):
            del flat[f"{name}.users"]
            statuses = chain(as_list(flat.pop(f"{name}.status", None)) or (), repeat(None))
            answers = zip(users, statuses, values, strict=False)
            flat[name] = [
                {"user_id": user, "status": status, "value": spans} for user, status, spans in answers
            ]
    return flat


def as_list(value: object) -> list[Any] | None:
    """The value if it is a list, which a table holds as text."""
    value = structured(value)
    return value if isinstance(value, list) else None


def tag_cell(value: object) -> str:
    """One token's tags, as `tags.parse` takes them."""
    if isinstance(value, list):
        return "|".join(map(str, value))
    return "" if value is None else str(value).strip()


def tag_cells(value: object) -> list[str]:
    """A sentence's tags, given as a list or with spaces or commas between them."""
    listed = as_list(value)
    if listed is None:
        text = tag_cell(value).replace(", ", ",")
        listed = text.split() if " " in text or not text else text.split(",")
    return list(map(tag_cell, listed))


def is_one_word(value: object) -> bool:
    return not isinstance(value, list | dict) and len(str(value).split()) < 2


def is_nested(value: object) -> bool:
    """Whether the value is an object, or a list that holds lists or objects."""
    value = structured(value)
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(each, list | dict) for each in value)
    )


class Sample:
    """The first rows, and later ones that fill a field for which there are few examples yet."""

    def __init__(self, rows: Iterable[tuple[int, Record]]) -> None:
        self.rows: list[Record] = []
        self.lines: list[int] = []
        examples = Counter[str]()
        for line, record in rows:
            flat = flattened(record)
            filled = [name for name, value in flat.items() if value and value != "O"]
            is_rare = len(examples) < _MOST_FIELDS and any(examples[name] < _EXAMPLES for name in filled)
            if flat and (len(self.rows) < _FIRST_ROWS or is_rare):
                self.rows.append(flat)
                self.lines.append(line)
                examples.update(filled)
        self.fields = list(dict.fromkeys(name for row in self.rows for name in row if name))
        self.is_table = any(isinstance(row, Cells) for row in self.rows)

    def usual(self, *roles: str) -> list[str]:
        return [name for role in roles for name in names.usual(role, self.fields)]

    def values(self, name: str) -> list[Any]:
        return [row[name] for row in self.rows if row.get(name) not in (None, "", [], {})]

    def mostly(self, name: str, test: Callable[[Any], object]) -> bool:
        values = self.values(name)
        return 2 * sum(bool(test(value)) for value in values) > len(values)

    def is_within(self, name: str, other: str) -> bool:
        """Whether the field's values, or the items of its lists, are mostly part of the other field's."""
        pairs = [
            (part, str(row[other]))
            for row in self.rows
            if row.get(name) and row.get(other)
            for part in ([row[name]] if as_list(row[name]) is None else structured(row[name]))
        ]
        within = sum(
            isinstance(part, str) and part.strip() in whole and part != whole for part, whole in pairs
        )
        return 2 * within > len(pairs)

    def could_be_offsets(self, start: str, end: str, text: str) -> bool:
        """Whether the two fields mostly hold the edges of a whole word or phrase in the field `text`."""
        fits = []
        for row in (each for each in self.rows if each.get(start) not in (None, "")):
            first, last, words = whole_number(row[start]), whole_number(row.get(end)), f" {row.get(text)} "
            if first is None or last is None or not 0 <= first < last <= len(words) - 2:
                return False
            fits.append(not words[first].isalnum() and not words[last + 1].isalnum())
        return 2 * sum(fits) > len(fits)

    def tag_style(self, name: str, *, per_token: bool, may_be_bare: bool = False) -> Style | None:
        """`per_token` says that each row is a token. Otherwise a value is a sentence's tags."""
        cells = self.tag_cells(name, per_token=per_token)
        style = tags.style_of(cells, may_be_bare=may_be_bare and not tags.OUTSIDE.isdisjoint(cells))
        return style if style and ("O" in cells or tags.labels_in(cells, style)) else None

    def tag_cells(self, name: str, *, per_token: bool) -> list[str]:
        values = [row.get(name) for row in self.rows]
        return list(map(tag_cell, values)) if per_token else [c for value in values for c in tag_cells(value)]

    def has_numbers(self, name: str, *, per_token: bool) -> bool:
        cells = list(filter(None, self.tag_cells(name, per_token=per_token)))
        return bool(cells) and all(whole_number(cell) is not None for cell in cells)

    def holds_spans(self, name: str, text: str, finder: SpanFinder) -> bool:
        """Whether most of the field's values are spans: with offsets, or with words from the field `text`."""
        right = wrong = 0
        for row in self.rows:
            if not is_nested(value := structured(row.get(name))):
                continue
            if isinstance(value, list) and isinstance(value[0], dict) and unread.unusable_position(value[0]):
                return True  # The reader will say why they cannot be used.
            words = str(row.get(text, ""))
            try:
                spans = [span for each in finder.answers(value, words).values() for span in each]
            except InputError:
                wrong += 1
            else:
                right += any(
                    s.bounds or (s.label and s.quote and s.quote.lower() in words.lower()) for s in spans
                )
        return right > wrong
