"""Aggregate a table of marks with character offsets, such as a pandas DataFrame. pandas is never imported."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from itertools import pairwise
from numbers import Real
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
    if unknown := sorted(set(columns or ()) - set(COLUMNS)):
        raise InputError(f'"{unknown[0]}" in columns is not one of {", ".join(COLUMNS)}')
    name = {each: each for each in COLUMNS} | dict(columns or {})
    is_frame = hasattr(table, "to_dict")
    rows = table.astype(object).where(table.notna(), None).to_dict("records") if is_frame else table
    known = {} if texts is None else dict(texts)
    marks: dict[Hashable, _Marks] = defaultdict(lambda: defaultdict(list))
    for number, row in enumerate(rows):
        try:
            _add(row, name, known, marks, reads_text=texts is None)
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None

    judged = {task: _sentence(task, known[task], each) for task, each in marks.items() if known[task].strip()}
    _, silver = SpanModel.fit_predict(judged.values(), overlap=overlap, experts=map(str, experts))
    header = [name.get(each, each) for each in _RESULT]
    found = [
        (
            task,
            each.offsets[span.start][0],
            each.offsets[span.end - 1][1],
            span.label,
            each.text_of(span),
            kept[span],
        )
        for (task, each), kept in zip(judged.items(), silver.spans, strict=True)
        for span in in_order(kept)
    ]
    return (
        type(table)(found, columns=header)
        if is_frame
        else [dict(zip(header, row, strict=True)) for row in found]
    )


def _add(
    row: Mapping[str, Any],
    name: dict[str, str],
    texts: dict[Any, str],
    marks: dict[Hashable, _Marks],
    reads_text: bool,
) -> None:
    task, worker, start, end, label, text = (row.get(name[column]) for column in COLUMNS)
    for column, value in ("task", task), ("worker", worker):
        if value is None:
            raise InputError(
                f'"{name[column]}" is missing; if the column has another name, give it in columns'
            )
    if reads_text and text is not None and texts.setdefault(task, text) != text:
        raise InputError(
            f'the text {task!r} differs from an earlier row\'s; "{name["text"]}" must be the whole text'
        )
    if not isinstance(text := texts.get(task), str):
        raise InputError(f'there is no text for {task!r}; give it in texts, or in a column "{name["text"]}"')
    own = marks[task][str(worker)]
    if start is None and end is None:
        if label:
            raise InputError(f'the label {label!r} has no "{name["start"]}" and "{name["end"]}"')
        return
    if not all(isinstance(each, Real) and float(each).is_integer() for each in (start, end)):
        raise InputError(f"the offsets {start!r} and {end!r} must both be whole numbers")
    first, after = int(start or 0), int(end or 0)
    if not 0 <= first < after <= len(text) or text[first:after].isspace():
        raise InputError(
            f"{first} to {after} covers none of, or runs past, the {len(text)} characters of {task!r}"
        )
    own.append((first, after, "" if label is None else str(label)))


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
