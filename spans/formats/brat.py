"""brat standoff: NAME.txt, with its spans in NAME.ann."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from spans.formats import limits, offsets
from spans.formats.source import Source
from spans.formats.standoff import Mark, Marked, to_sentences
from spans.formats.writing import FileStems, Request, quote_label, unquote_label
from spans.segmentation import looks_tokenised
from spans.sentence import Document, Sentence

SPAN_LINE = re.compile(r"T\w*\s+(\S+) ([0-9]{1,12} [0-9]{1,12}(?:;[0-9]{1,12} [0-9]{1,12})*)(?:\s(.*))?")

# brat requires a type on every span, so this stands for an empty label.
_NO_LABEL = "_"


def read(source: Source) -> Iterator[Sentence]:
    if source.suffix == ".txt" and source.holds(source.path.with_suffix(".ann")):
        source = source.beside(source.path.with_suffix(".ann"))
    marked = Marked(source.stem, text_of(source))
    marked.gold = _marks(source, marked.text) or None
    if source.pretokenised is None and looks_tokenised(marked.text):
        source.notice("the text looks tokenised, so it is split at spaces; see --no-pretokenised")
        source = replace(source, pretokenised=True)
    return to_sentences(source, [marked])


def text_of(source: Source) -> str:
    path = source.path.with_suffix(".txt")
    if not source.holds(path):
        raise source.error(f"its text, {path.name}, is missing; the two files go together")
    file, pieces, length = source.beside(path), [], 0
    for piece in file.pieces():
        pieces.append(piece)
        if (length := length + len(piece)) > limits.RECORD_CHARACTERS:
            raise file.too_long("text")
    return "".join(pieces)


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[tuple[str, str]]:
    stems, types = FileStems(), set()
    for document in Document.group(sentences):
        lines = []
        marks = request.marks(document.sentences, map(request.spans_of, document.sentences))
        for number, mark in enumerate(marks, start=1):
            types.add(label := quote_label(mark.label).replace("_", "%5F", mark.label == "_") or _NO_LABEL)
            lines.append(span_line(number, label, mark.start, mark.quote or ""))
        stem = stems.of(document.name)
        yield f"{stem}.ann", "".join(lines)
        yield f"{stem}.txt", document.text
    allow_overlap = "<OVERLAP> Arg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    lines = ["[entities]", *sorted(types), "[relations]", allow_overlap, "[events]", "[attributes]", ""]
    yield "annotation.conf", "\n".join(lines)


def span_line(number: int, label: str, start: int, quote: str) -> str:
    """One line of a .ann file. Like brat, it splits the span into fragments at line breaks."""
    inner = "".join(f" {start + gap.start()};{start + gap.end()}" for gap in re.finditer(r"[\r\n]+", quote))
    return f"T{number}\t{label} {start}{inner} {start + len(quote)}\t{on_one_line(quote)}\n"


def on_one_line(text: str) -> str:
    return re.sub("[\r\n]+|[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text)


def _marks(source: Source, text: str) -> list[Mark]:
    firsts, fragments = [], []
    for number, line in source.lines():
        if found := SPAN_LINE.fullmatch(line.rstrip("\r\n").lstrip()):
            label = "" if found[1] == _NO_LABEL else unquote_label(found[1])
            bounds = [int(bound) for bound in re.split("[ ;]", found[2])]
            parts = sorted(zip(bounds[::2], bounds[1::2], strict=True))
            # The quote joins the fragments with spaces, so only an unfragmented span is checked.
            quote = found[3] or None
            firsts.append(Mark(*parts[0], label, number, quote if len(parts) == 1 else None))
            fragments.append([Mark(*part, label, number) for part in parts[1:]])
        elif re.match(r"[REAMN#*]\w*\s", line):
            source.notice("relations, events, attributes and notes are not read", number)
        elif line.strip():
            raise source.error('this is not a brat line, such as "T1<tab>PER 0 5<tab>Alice"', number)
    # Passing the lists as layers converts all their offsets in place, in the same unit.
    layers = {str(index): marks for index, marks in enumerate([firsts, *fragments])}
    offsets.to_code_points(source, Marked("", text, annotations=layers))
    spans = zip(firsts, fragments, strict=True)
    return [mark for first, rest in spans for mark in _join_fragments(source, text, first, rest)]


def _join_fragments(source: Source, text: str, first: Mark, rest: list[Mark]) -> list[Mark]:
    marks = [first]
    for fragment in rest:
        if text[marks[-1].end : fragment.start].strip():
            marks.append(fragment)
        else:
            marks[-1] = marks[-1]._replace(end=max(marks[-1].end, fragment.end))
    if len(marks) > 1:
        source.notice("each part of a discontinuous span is kept as a span of its own", first.line)
    return marks
