"""brat standoff: NAME.txt, with its spans in NAME.ann."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from spans.formats import limits, offsets
from spans.formats.source import Source
from spans.formats.standoff import Mark, Marked, to_sentences
from spans.formats.writing import FileStems, Request, unquote_label
from spans.segmentation import looks_tokenised
from spans.sentence import Document, Sentence

SPAN_LINE = re.compile(r"T\w*\s+(\S+) ([0-9]{1,12} [0-9]{1,12}(?:;[0-9]{1,12} [0-9]{1,12})*)(?:\s(.*))?")

# brat requires a type on every span, so this stands for an empty label.
_NO_LABEL = "_"
# A type may hold only [a-zA-Z0-9_-], and a row of hyphens is a divider. We spell a space as _x0020_.
_NOT_IN_A_TYPE = re.compile(r"[^a-zA-Z0-9_-]|_(?=x[0-9A-F]{4})|\A_\Z|\A-(?=-*\Z)")
_ESCAPED = re.compile(r"_x((?!0000|D[89A-F])[0-9A-F]{4}|(?:[1-9A-F]|10)[0-9A-F]{4})_")
# These have a meaning in visual.conf, so characters that look like them are shown.
_LOOK_ALIKES = str.maketrans("<>|!", "\u2039\u203a\u00a6\u01c3")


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
    stems, types = FileStems(), dict[str, str]()
    for document in Document.group(sentences):
        lines = []
        marks = request.marks(document.sentences, map(request.spans_of, document.sentences))
        for number, mark in enumerate(marks, start=1):
            types[name := _type_for(mark.label)] = mark.label
            lines.append(span_line(number, name, mark.start, mark.quote or ""))
        stem = stems.of(document.name)
        yield f"{stem}.ann", "".join(lines)
        yield f"{stem}.txt", document.text
    allow_overlap = "<OVERLAP> Arg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    lines = ["[entities]", *sorted(types), "[relations]", allow_overlap, "[events]", "[attributes]", ""]
    yield "annotation.conf", "\n".join(lines)
    if renamed := {name: label for name, label in sorted(types.items()) if label and label != name}:
        name, label = next(iter(renamed.items()))
        request.notices.add(
            f'brat allows few characters in a label, so "{label}" is stored as {name}; '
            "visual.conf shows such labels in their own spelling"
        )
        shown = (
            f"{name} | {' '.join(label.translate(_LOOK_ALIKES).split())}" for name, label in renamed.items()
        )
        yield "visual.conf", "\n".join(["[labels]", *shown, "[drawing]", ""])


def _type_for(label: str) -> str:
    return _NOT_IN_A_TYPE.sub(lambda found: f"_x{ord(found[0]):04X}_", label) or _NO_LABEL


def _label_of(name: str) -> str:
    """Earlier releases percent-encoded their labels."""
    return (
        "" if name == _NO_LABEL else _ESCAPED.sub(lambda found: chr(int(found[1], 16)), unquote_label(name))
    )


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
            label = _label_of(found[1])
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
