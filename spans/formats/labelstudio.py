"""Label Studio's JSON: a list of Label Studio tasks, whose annotations and predictions hold every layer."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise

from spans.formats import markup, offsets, unread
from spans.formats.records import Record, json_records
from spans.formats.source import Source
from spans.formats.standoff import DocumentNames, Mark, Marked, to_sentences
from spans.formats.writing import USUAL_LABEL, Request
from spans.sentence import Sentence
from spans.span import Span

_SILVER = "TileAttack silver"
_NO_SILVER = 0  # The score of a silver prediction that is there only to be the last.
_REJECTED = "rejected"  # A detector's spans below 0.5, which Label Studio would show if they were results.
_DOC = "tileattack_doc"
# Label Studio gives every imported annotation to the user who imports it. It keeps a task's data, and each
# annotation's id as "import_id". So this field of the data lists the annotators, and the ids count them.
_ANNOTATORS = "tileattack_annotators"


def read(source: Source) -> Iterator[Sentence]:
    return to_sentences(source, (offsets.to_code_points(source, marked) for marked in _texts(source)))


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    """A Label Studio annotation covers its whole text, so documents are split where the layers change."""

    def layers(sentence: Sentence) -> object:
        known = (sentence.gold is None, sentence.spans is None)
        return sentence.doc, known, set(sentence.annotations), set(sentence.detectors)

    labels, has_silver = set[str](), False
    passages = (list(passage) for _, passage in groupby(sentences, key=layers))
    yield "["
    for number, (passage, following) in enumerate(pairwise(chain(passages, [None])), start=1):
        assert passage is not None
        record: Record = {"id": number} | _to_record(passage, request, labels)
        # Label Studio shows the predictions of one model: that of the file's very last prediction.
        if has_silver and following is None and passage[0].spans is None:
            record["predictions"].append({"model_version": _SILVER, "result": [], "score": _NO_SILVER})
        has_silver = has_silver or passage[0].spans is not None
        yield ("\n" if number == 1 else ",\n") + json.dumps(record, ensure_ascii=False)
    yield "\n]\n"
    request.notices.add(f"give the Label Studio project this labelling config: {_config(labels)}")


def _config(labels: set[str]) -> str:
    named = sorted(labels - {""}) or [USUAL_LABEL]
    choices = "".join(f"<Label{markup.attribute('value', label)}/>" for label in named)
    empty = ' allowEmpty="true"' if "" in labels else ""
    return (
        f'<View><Labels name="label" toName="text"{empty}>{choices}</Labels>'
        '<Text name="text" value="$text"/></View>'
    )


def _to_record(sentences: Sequence[Sentence], request: Request, labels: set[str]) -> Record:
    """Also adds the labels that it writes to `labels`."""

    def regions(
        layer: Iterable[Iterable[Span] | None], *, scored: bool = False, **more: object
    ) -> list[Record]:
        marks = request.marks(sentences, (request.labelled(spans or ()) for spans in layer))
        request.warn_if_unlabelled(marks)
        labels.update(mark.label for mark in marks)
        return [_region(mark) | more | ({"score": mark.score} if scored else {}) for mark in marks]

    for sentence in sentences:
        request.warn_of_chains(sentence)
    first, annotations, predictions = sentences[0], list[Record](), list[Record]()
    data: Record = {"text": "".join(sentence.text for sentence in sentences), _DOC: first.doc}
    if first.gold is not None:
        annotations.append({"ground_truth": True, "result": regions(s.gold for s in sentences)})
    for number, name in enumerate(first.annotations, start=1):
        result = regions((s.annotations[name] for s in sentences), meta={"text": [name]})
        annotations.append({"id": number, "annotator": name, "ground_truth": False, "result": result})
        data.setdefault(_ANNOTATORS, []).append(name)
    for name in first.detectors:
        found = regions((s.detectors[name] for s in sentences), scored=True)
        predictions.append(
            {"model_version": name, "result": [each for each in found if each["score"] >= 0.5]}
        )
        if rejected := [each for each in found if each["score"] < 0.5]:
            predictions[-1][_REJECTED] = rejected
    if first.spans is not None:
        silver = regions((s.spans for s in sentences), scored=True)
        predictions.append({"model_version": _SILVER, "result": silver})
    return {"data": data, "annotations": annotations, "predictions": predictions}


def _region(mark: Mark) -> Record:
    labels = [mark.label] if mark.label else []
    value = {"start": mark.start, "end": mark.end, "text": mark.quote, "labels": labels}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}


def _texts(source: Source) -> Iterator[Marked]:
    names, kinds = DocumentNames(source), set()
    for line, record in json_records(source):
        data = record.get("data")
        if not isinstance(data, dict):
            raise source.error('this Label Studio task has no "data"', line)
        field = _text_field(source, data, line)
        doc = str(data.get(_DOC) or names.next(record.get("id"), line))
        meta = {name: value for name, value in data.items() if name not in (field, _DOC, _ANNOTATORS)}
        marked = Marked(doc, data[field], line, extra={"meta": meta} if meta else {})
        annotations = _objects(source, record.get("annotations") or record.get("completions"), line)
        if _add_annotations(source, marked, _with_our_names(annotations, data.get(_ANNOTATORS))):
            kinds.add(bool(marked.annotations))
        for number, prediction in enumerate(_objects(source, record.get("predictions"), line), start=1):
            name = prediction.get("model_version") or f"model-{number}"
            marks = _marks(source, prediction, line)
            if name == _SILVER:
                marked.silver = marks if marks or prediction.get("score") != _NO_SILVER else None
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


def _with_our_names(annotations: list[Record], listed: object) -> list[Record]:
    """Name the annotators again, in a file of ours that has been through Label Studio."""
    names = dict(enumerate(listed, start=1)) if isinstance(listed, list) else {}
    return [
        {"annotator": names[number]} | each
        if type(number := each.get("import_id")) is int and number in names
        else each
        for each in annotations
    ]


def _add_annotations(source: Source, marked: Marked, annotations: list[Record]) -> bool:
    """Store annotations as gold or judgements. Returns whether their number decided which of the two."""
    named = source.as_judgements
    for number, annotation in enumerate(annotations, start=1):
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
    for region in chain(*(_objects(source, annotation.get(name), line) for name in ("result", _REJECTED))):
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
