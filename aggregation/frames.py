"""Aggregate a table of marks with character offsets, such as a pandas DataFrame. pandas is never imported."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from itertools import count, pairwise
from math import isnan
from numbers import Integral, Real
from typing import Any

import regex

from aggregation.span_model import SpanModel
from spans import InputError, Sentence, Span
from spans.span import in_order

COLUMNS = ("task", "worker", "start", "end", "label", "text")
_RESULT = ("task", "start", "end", "label", "text", "probability")
# A character of a script without spaces, a word, or any other character.
_TOKEN = regex.compile(r"(?V1)[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+|\S")

_Marks = dict[str, list[tuple[int, int, str]]]  # Each worker's marks on one text, in characters.


def aggregate_table(
    table: Any,
    texts: Mapping[Any, str] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    overlap: str | None = None,
    experts: Collection[Hashable] = (),
) -> Any:
    """Aggregate a DataFrame, or a list of dicts, with a row for each mark. Returns a table of the same kind.

    The columns are `task` (a text's id), `worker`, `start`, `end` and, optionally, `label`. A row without
    `start` and `end` says that the worker saw the text. `texts` gives each id's text, unless a column `text`
    does. `columns` maps any of these names to the table's own. The rest is as for `aggregate`.
    """
    name = {each: each for each in COLUMNS} | dict(columns or {})
    if unknown := sorted(name.keys() - COLUMNS):
        raise InputError(f'"{unknown[0]}" in columns is not one of {", ".join(COLUMNS)}')
    is_frame = hasattr(table, "to_dict")
    rows = table.astype(object).where(table.notna(), None).to_dict("records") if is_frame else list(table)
    present = {column for row in rows for column in row}
    for column in ["task", "worker", "start", "end", *(columns or ())] if rows else ():
        if name[column] not in present:
            raise InputError(
                f'the table has no column "{name[column]}"; give its name as "{column}" in columns'
            )

    reader = _Reader(name, texts)
    for index, row in zip(table.index if is_frame else count(), rows, strict=False):
        try:
            reader.add([_plain(row.get(name[column])) for column in COLUMNS])
        except InputError as error:
            raise InputError(f"row {index}: {error}") from None
    judged = reader.sentences()
    _, silver = SpanModel.fit_predict(judged.values(), overlap=overlap, experts=reader.workers_named(experts))

    found = []
    for (task, sentence), kept in zip(judged.items(), silver.spans, strict=True):
        for span in in_order(kept):
            start, end = sentence.offsets[span.start][0], sentence.offsets[span.end - 1][1]
            found.append((task, start, end, reader.labels[span.label], sentence.text[start:end], kept[span]))
    header = [name.get(each, each) for each in _RESULT]
    if is_frame:
        return type(table)(found, columns=header)
    return [dict(zip(header, row, strict=True)) for row in found]


class _Reader:
    """Checks the rows, and gathers each text's marks."""

    def __init__(self, name: dict[str, str], texts: Mapping[Any, str] | None) -> None:
        if texts is not None and not hasattr(texts, "items"):
            raise InputError("texts must map each text's id to the text, as a dict or a Series does")
        self._name, self._reads_texts = name, texts is None
        self._texts = {} if texts is None else dict(texts.items())
        self._marks: dict[Hashable, _Marks] = defaultdict(lambda: defaultdict(list))
        self.labels: dict[str, Any] = {"": ""}  # Each label as the table has it, which may be a number.

    def add(self, values: list[Any]) -> None:
        task, worker, start, end, label, text = values
        if values.count(None) == len(values):
            return
        if task is None or worker is None:
            raise InputError(f'"{self._name["task" if task is None else "worker"]}" is empty')
        length = len(text := self._text_of(task, text))
        own = self._marks[task][str(worker)]
        if start is None and end is None:
            if label is not None:
                raise InputError(
                    f'the label {label!r} has no "{self._name["start"]}" and "{self._name["end"]}"'
                )
            return
        if not (str(start).isdecimal() and str(end).isdecimal()):
            raise InputError(f"the offsets {start!r} and {end!r} must both be whole numbers, from 0")
        start, end = int(start), int(end)
        if end > length or not text[start:end].strip():
            raise InputError(
                f"{start} to {end} covers none of, or runs past, the {length} characters of {task!r}"
            )
        label = "" if label is None else label
        self.labels[str(label)] = label
        own.append((start, end, str(label)))

    def sentences(self) -> dict[Hashable, Sentence]:
        texts = {task: self._texts[task] for task in self._marks}
        return {
            task: _sentence(task, text, self._marks[task]) for task, text in texts.items() if text.strip()
        }

    def workers_named(self, experts: Collection[Hashable]) -> list[str]:
        names = [experts] if isinstance(experts, str) else [str(_plain(each)) for each in experts]
        if unknown := set(names).difference(*self._marks.values()):
            raise InputError(f'the expert "{min(unknown)}" is not among the table\'s workers')
        return names

    def _text_of(self, task: Hashable, given: Any) -> str:
        column = self._name["text"]
        if self._reads_texts and given is not None and self._texts.setdefault(task, given) != given:
            raise InputError(
                f'the text {task!r} differs from an earlier row\'s; "{column}" must be the whole text'
            )
        if not isinstance(text := self._texts.get(task), str):
            raise InputError(f'there is no text for {task!r}; give it in texts, or in a column "{column}"')
        return text


def _plain(value: Any) -> Any:
    """An empty cell becomes `None`. It turns a column of whole numbers into floats, so that is undone."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return None if isnan(value) else int(float(value)) if float(value).is_integer() else value
    return None if isinstance(value, str) and not value else value


def _sentence(task: Hashable, text: str, marks: _Marks) -> Sentence:
    """Tokens are also cut wherever a mark starts or ends, so that every mark keeps its characters."""
    cuts = sorted({edge for own in marks.values() for start, end, _ in own for edge in (start, end)})

    def pieces(start: int, end: int) -> Iterator[tuple[int, int]]:
        return pairwise([start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end])

    offsets = [piece for token in _TOKEN.finditer(text) for piece in pieces(*token.span())]
    starts = [start for start, _ in offsets]
    annotations = {
        worker: in_order(
            Span(bisect_left(starts, start), bisect_left(starts, end), label) for start, end, label in own
        )
        for worker, own in marks.items()
    }
    return Sentence([text[a:b] for a, b in offsets], text, offsets, doc=str(task), annotations=annotations)
