"""Label Studio's JSON: a list of Label Studio tasks, whose annotations and predictions hold every layer."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from spans.formats import offsets, unread
from spans.formats.records import Record, json_records
from spans.formats.source import Source
from spans.formats.standoff import DocumentNames, Mark, Marked, to_sentences
from spans.formats.writing import Request
from spans.sentence import Sentence
from spans.span import Span

_SILVER = "TileAttack silver"


def read(source: Source) -> Iterator[Sentence]:
    return to_sentences(source, (offsets.to_code_points(source, marked) for marked in _texts(source)))


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    """A Label Studio annotation covers its whole text, so documents are split where the layers change."""

    def layers(sentence: Sentence) -> object:
        known = (sentence.gold is None, sentence.spans is None)
        return sentence.doc, known, set(sentence.annotations), set(sentence.detectors)

    yield "["
    for number, (_, passage) in enumerate(groupby(sentences, key=layers), start=1):
        record = {"id": number} | _to_record(list(passage), request)
        yield ("\n" if number == 1 else ",\n") + json.dumps(record, ensure_ascii=False)
    yield "\n]\n"


def _to_record(sentences: Sequence[Sentence], request: Request) -> Record:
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
    for line, record in json_records(source):
        data = record.get("data")
        if not isinstance(data, dict):
            raise source.error('this Label Studio task has no "data"', line)
        field = _text_field(source, data, line)
        doc = str(data.get("tileattack_doc") or names.next(record.get("id"), line))
        meta = {name: value for name, value in data.items() if name not in (field, "tileattack_doc")}
        marked = Marked(doc, data[field], line, extra={"meta": meta} if meta else {})
        if _add_annotations(source, marked, record.get("annotations") or record.get("completions")):
            kinds.add(bool(marked.annotations))
        for number, prediction in enumerate(_objects(source, record.get("predictions"), line), start=1):
            name = prediction.get("model_version") or f"model-{number}"
            marks = _marks(source, prediction, line)
            if name == _SILVER:
                marked.silver = marks
            else:
                marked.detectors[str(name)] = marks
        unread.check_text(source, marked, field)
        unread.check_fields(source, meta, line)
        yield marked
    if len(kinds) == 2:
        message = "texts with a single annotator became gold, and the rest judgements; see --as-judgements"
        source.notice(message)


def _text_field(source: Source, data: Record, line: int) -> str:
    strings = [name for name, value in data.items() if isinstance(value, str)]
    wanted = (source.text_column or "text").casefold()
    if field := next((name for name in strings if name.casefold() == wanted), None):
        return field
    for name, value in data.items():
        if isinstance(value, list) and any(isinstance(each, dict) and "text" in each for each in value):
            cause = f'"{name}" is a list of paragraphs, which is not read; export each paragraph as a text'
            raise source.error(cause, line)
    if len(strings) == 1 and not source.text_column:
        return strings[0]
    choices = f"; name one of {', '.join(strings)} with --text-column" if strings else ""
    raise source.error(f'"data" has no "{wanted}"{choices}', line)


def _add_annotations(source: Source, marked: Marked, given: object) -> bool:
    """Store annotations as gold or judgements. Returns whether their number decided which of the two."""
    named = source.as_judgements
    for number, annotation in enumerate(_objects(source, given, marked.line), start=1):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        marks = _marks(source, annotation, marked.line)
        if annotation.get("ground_truth") and marked.gold is None:
            marked.gold = marks
            continue
        # Name annotators by id where possible, because an email address must not be published.
        user = annotation.get("completed_by")
        user = user.get("id", user.get("email")) if isinstance(user, dict) else user
        default_name = f"unnamed-{number}" if user is None else f"annotator-{user}"
        name = str(annotation.get("annotator") or default_name)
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
        if isinstance(value, dict) and (cause := unread.unusable_position(value)):
            raise source.error(cause, line)
        if region.get("type", "labels") != "labels" or not isinstance(value, dict):
            source.notice(f'results of the type "{region.get("type")}" are not read', line)
            continue
        start, end, quote, labels = (value.get(name) for name in ("start", "end", "text", "labels"))
        if type(start) is not int or type(end) is not int or not isinstance(labels, list | None):
            cause = 'a result\'s "value" needs whole numbers for "start" and "end", and a list of "labels"'
            raise source.error(cause, line)
        score = float(score) if isinstance(score, int | float) and 0 <= score <= 1 else 1.0
        quote = quote if isinstance(quote, str) else None
        marks += [Mark(start, end, str(label), line, quote, score) for label in labels or [""]]
    return marks


def _objects(source: Source, given: object, line: int) -> list[Record]:
    """The JSON objects in a list. Other entries are skipped: an export lists some predictions by id only."""
    if not isinstance(given, list | None):
        raise source.error("annotations, predictions and results must be lists", line)
    return [each for each in given or () if isinstance(each, dict)]
