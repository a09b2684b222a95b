"""doccano's JSON Lines: one document per line, with character offsets. Similar formats are read too."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest
from typing import Any

from spans.formats import offsets
from spans.formats.jsonl import as_line
from spans.formats.records import Record, json_records
from spans.formats.source import Source
from spans.formats.standoff import DocumentNames, Mark, Marked, to_sentences
from spans.formats.writing import Request
from spans.sentence import Document, Sentence

SPAN_FIELDS = ("label", "labels", "entities", "spans", "annotations")


def read(source: Source) -> Iterator[Sentence]:
    texts = _merge_annotator_files(source) if source.place.annotators else _texts(source)
    return to_sentences(source, (offsets.to_code_points(source, marked) for marked in texts))


def first_example(source: Source) -> tuple[str, str] | None:
    """The first record's id and text, which are the same in every user's file of one export."""
    _, record = next(json_records(source), (0, {}))
    is_doccano = "id" in record and isinstance(record.get("text"), str) and "tokens" not in record
    return (str(record["id"]), record["text"]) if is_doccano else None


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    for document in Document.group(sentences):
        marks = request.marks(document.sentences, map(request.spans_of, document.sentences))
        request.warn_if_unlabelled(marks)
        record = {"id": document.name, "text": document.text, "label": [mark[:3] for mark in marks]}
        meta = document.sentences[0].extra.get("meta")
        yield as_line(record | ({"meta": meta} if meta else {}))


def _texts(source: Source) -> Iterator[Marked]:
    names = DocumentNames(source)
    # A file without a single span is text that nobody has marked yet.
    is_marked = any(record.get(name) for _, record in json_records(source) for name in SPAN_FIELDS)
    for _, copies in groupby(json_records(source), key=_group_key):
        (line, record), *others = copies
        marked = Marked(names.next(record.get("id"), line), _text(source, record, line), line)
        for at, copy in [(line, record), *others]:
            if "annotator" in copy:
                marked.annotations[f"annotator-{copy['annotator']}"] = []
            for user, mark in _marks(source, copy, at):
                marked.annotations.setdefault(user, []).append(mark)
        if len(marked.annotations) < 2 and not (source.as_judgements and any(marked.annotations)):
            marked.gold = next(iter(marked.annotations.values()), [] if is_marked else None)
            marked.annotations = {}
        if record.get("relations"):
            source.notice("relations between spans are not read", line)
        meta = {k: v for k, v in record.items() if k not in ("id", "text", "relations", *SPAN_FIELDS) and v}
        marked.extra = {"meta": meta["meta"] if list(meta) == ["meta"] else meta} if meta else {}
        yield marked


def _group_key(found: tuple[int, Record]) -> object:
    """Label Studio's JSON-MIN export repeats a record for each annotator. No other records are grouped."""
    _, record = found
    return (record.get("id"), record.get("text")) if "annotator" in record else object()


def _merge_annotator_files(source: Source) -> Iterator[Marked]:
    files = {name: source.beside(path) for name, path in source.place.annotators.items()}
    names = ", ".join(files)
    source.notice(f"the files of {names} hold the same texts, so each is one annotator's judgements")
    for copies in zip_longest(*map(_texts, files.values())):
        first = next(filter(None, copies))
        merged = Marked(first.doc, first.text, first.line, extra=first.extra)
        for (name, file), copy in zip(files.items(), copies, strict=True):
            if copy is None or copy.text != first.text:
                cause = "the annotators' files stop holding the same texts here; read them one at a time"
                raise file.error(cause, first.line)
            if copy.gold:
                merged.annotations[name] = copy.gold
            else:
                file.notice("a text without spans is taken as one that this annotator did not see", copy.line)
        yield merged


def _text(source: Source, record: Record, line: int) -> str:
    field = source.text_column or ("text" if "text" in record or "data" not in record else "data")
    if field not in record:
        raise source.error(f'this record has no "{field}"', line)
    if not isinstance(record[field], str):
        raise source.error(f'"{field}" must be a string', line)
    return str(record.pop(field))


def _marks(source: Source, record: Record, line: int) -> Iterator[tuple[str, Mark]]:
    """Yield (annotator, mark) pairs. The annotator is empty if the record names none."""
    for field in SPAN_FIELDS:
        rows = record.get(field) or []
        if isinstance(rows, str) or (isinstance(rows, list) and rows and all(type(r) is str for r in rows)):
            source.notice("labels for a whole text are not read", line)
            continue
        for row in rows if isinstance(rows, list) else [None]:
            user = record.get("annotator", row.get("user") if isinstance(row, dict) else None)
            for start, end, label in _bounds(row):
                if not _is_integer(start) or not _is_integer(end) or type(label) not in (str, int):
                    shown = json.dumps(rows if row is None else row, ensure_ascii=False)
                    raise source.error(f'{shown:.60} in "{field}" is not [start, end, label]', line)
                annotator = "" if user is None else f"annotator-{user}"
                yield annotator, Mark(int(start), int(end), str(label), line)


def _bounds(row: object) -> list[Any]:
    if isinstance(row, dict):
        start, end = (row.get(f"{edge}_offset", row.get(edge)) for edge in ("start", "end"))
        labels = row.get("labels") or row.get("label", "")
        labels = labels if isinstance(labels, list) and labels else [labels]
        return [(start, end, label) for label in labels]
    return [(*row, "")[:3] if isinstance(row, list) and len(row) in (2, 3) else (None,) * 3]


def _is_integer(number: object) -> bool:
    """Floats count too, because pandas writes 3 as 3.0."""
    return type(number) is int or (type(number) is float and number.is_integer())
