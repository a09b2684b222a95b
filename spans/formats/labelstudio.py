"""Label Studio's JSON: tasks with annotations and predictions. It holds every layer that we have."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from spans.formats import offsets
from spans.formats.records import json_records
from spans.formats.source import Source
from spans.formats.standoff import DocumentNames, Mark, Marked, to_sentences
from spans.formats.writing import Request
from spans.sentence import Sentence
from spans.span import Span

_SILVER = "TileAttack silver"

Record = dict[str, Any]


def read(source: Source) -> Iterator[Sentence]:
    return to_sentences(source, (offsets.settle(source, marked) for marked in _texts(source)))


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    """A task for each stretch of a document that the same people judged, as a task has no room for gaps."""

    def layers(sentence: Sentence) -> object:
        known = (sentence.gold is None, sentence.spans is None)
        return sentence.doc, known, set(sentence.annotations), set(sentence.detectors)

    yield "["
    for number, (_, stretch) in enumerate(groupby(sentences, key=layers), start=1):
        task = {"id": number} | _task(list(stretch), request)
        yield ("\n" if number == 1 else ",\n") + json.dumps(task, ensure_ascii=False)
    yield "\n]\n"


def _task(sentences: Sequence[Sentence], request: Request) -> Record:
    def result(layer: Iterable[Iterable[Span] | None], scored: bool = False) -> Record:
        marks = request.marks(sentences, (request.labelled(spans or ()) for spans in layer))
        request.warn_if_unlabelled(marks)
        return {"result": [_region(mark) | ({"score": mark.score} if scored else {}) for mark in marks]}

    first = sentences[0]
    annotations = [{"annotator": n} | result(s.annotations[n] for s in sentences) for n in first.annotations]
    predictions = [
        {"model_version": n} | result((s.detectors[n] for s in sentences), True) for n in first.detectors
    ]
    if first.gold is not None:
        annotations.insert(0, {"ground_truth": True} | result(s.gold for s in sentences))
    if first.spans is not None:
        predictions.insert(0, {"model_version": _SILVER} | result((s.spans for s in sentences), True))
    data = {"text": "".join(sentence.text for sentence in sentences), "tileattack_doc": first.doc}
    return {"data": data, "annotations": annotations, "predictions": predictions}


def _region(mark: Mark) -> Record:
    value = {"start": mark.start, "end": mark.end, "text": mark.quote, "labels": [mark.label]}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}


def _texts(source: Source) -> Iterator[Marked]:
    names, kinds = DocumentNames(source), set()
    for line, task in json_records(source):
        data = task.get("data")
        if not isinstance(data, dict):
            raise source.error('this task has no "data"', line)
        field = _text_field(source, data, line)
        doc = str(data.get("tileattack_doc") or names.next(task.get("id"), line))
        meta = {name: value for name, value in data.items() if name not in (field, "tileattack_doc")}
        marked = Marked(doc, data[field], line, extra={"meta": meta} if meta else {})
        if _add_annotations(source, marked, task.get("annotations") or task.get("completions")):
            kinds.add(bool(marked.annotations))
        for number, prediction in enumerate(_objects(source, task.get("predictions"), line), start=1):
            name, marks = (
                prediction.get("model_version") or f"model-{number}",
                _marks(source, prediction, line),
            )
            if name == _SILVER:
                marked.silver = marks
            else:
                marked.detectors[str(name)] = marks
        yield marked
    if len(kinds) == 2:
        source.notice(
            "texts with a single annotator became gold, and the rest judgements; see --as-judgements"
        )


def _text_field(source: Source, data: Record, line: int) -> str:
    strings = [name for name, value in data.items() if isinstance(value, str)]
    wanted = (source.text_column or "text").casefold()
    if field := next((name for name in strings if name.casefold() == wanted), None):
        return field
    if len(strings) == 1 and not source.text_column:
        return strings[0]
    choices = f"; name one of {', '.join(strings)} with --text-column" if strings else ""
    raise source.error(f'"data" has no "{wanted}"{choices}', line)


def _add_annotations(source: Source, marked: Marked, given: object) -> bool:
    """Returns whether the number of annotators decided between gold and judgements."""
    named = source.as_judgements
    for number, annotation in enumerate(_objects(source, given, marked.line), start=1):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        marks = _marks(source, annotation, marked.line)
        if annotation.get("ground_truth") and marked.gold is None:
            marked.gold = marks
            continue
        # By id, which unlike an email address can be published.
        user = annotation.get("completed_by")
        user = user.get("id", user.get("email")) if isinstance(user, dict) else user
        name = str(
            annotation.get("annotator") or (f"unnamed-{number}" if user is None else f"annotator-{user}")
        )
        if name in marked.annotations:
            source.notice("someone annotated a text twice, and their later answer counts", marked.line)
        marked.annotations[name], named = marks, named or "annotator" in annotation
    if named or marked.gold is not None or not marked.annotations:
        return False
    if len(marked.annotations) == 1:
        marked.gold = marked.annotations.popitem()[1]
    return True


def _marks(source: Source, annotation: Record, line: int) -> list[Mark]:
    marks = []
    for region in _objects(source, annotation.get("result"), line):
        value, score = region.get("value"), region.get("score", annotation.get("score"))
        if region.get("type", "labels") != "labels" or not isinstance(value, dict):
            source.notice(f'results of the type "{region.get("type")}" are not read', line)
            continue
        start, end, quote, labels = (value.get(name) for name in ("start", "end", "text", "labels"))
        if type(start) is not int or type(end) is not int or not isinstance(labels, list | None):
            raise source.error(
                'a result\'s "value" needs whole "start" and "end" and a list of "labels"', line
            )
        score = float(score) if isinstance(score, int | float) and 0 <= score <= 1 else 1.0
        quote = quote if isinstance(quote, str) else None
        marks += [Mark(start, end, str(label), line, quote, score) for label in labels or [""]]
    return marks


def _objects(source: Source, given: object, line: int) -> list[Record]:
    """An export lists some predictions by their id alone, and those say nothing."""
    if not isinstance(given, list | None):
        raise source.error("annotations, predictions and results must be lists", line)
    return [each for each in given or () if isinstance(each, dict)]
