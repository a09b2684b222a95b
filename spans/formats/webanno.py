"""WebAnno TSV 3, which INCEpTION also writes: one token per line, with columns for each layer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spans.formats.offsets import utf16_positions
from spans.formats.source import Source
from spans.formats.standoff import Mark, Words, to_sentences
from spans.sentence import Sentence, locate

_ROW = re.compile(r"(\d{1,9})-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t")
_BAR_SEPARATED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"((?:\\.|[^\\])*?)(?:\[(\d+)\])?")
_TOKEN_LAYERS = frozenset({"Lemma", "MorphologicalFeatures", "POS", "Stem", "SurfaceForm"})
_FIRST_LAYER_COLUMN = 3
_MAX_GAP = 10_000


class Layer(NamedTuple):
    name: str
    column: int
    is_chain: bool


class Token(NamedTuple):
    text: str
    start: int  # In UTF-16 units.
    end: int
    cells: list[tuple[int, int, list[str], int]]  # (start, end, cells, line) of it and its subtokens.


def read(source: Source) -> Iterator[Sentence]:
    layer, words = _chosen_layer(source), Words()
    marks: dict[object, Mark] = {}
    before = None
    for stated, tokens in _sentences(source):
        found = locate([token.text for token in tokens], stated)
        for index, token in enumerate(tokens):
            # The file records only the length of the text between sentences.
            size = min(max(token.start - before.end, 0), _MAX_GAP) if before else 0
            gap = " " * size if index or size < 2 else "\n" * size
            words.add(token.text, stated[found[index - 1][1] : found[index][0]] if found and index else gap)
            for key, mark in _marks(source, token, words.offsets[-1][0], layer) if layer else ():
                first = marks.get(key, mark)
                marks[key] = first._replace(start=min(first.start, mark.start), end=max(first.end, mark.end))
            before = token
        words.end_sentence()
    return to_sentences(source, [words.marked(source.stem, list(marks.values()) or None, 1)])


def _chosen_layer(source: Source) -> Layer | None:
    layers, column = {}, _FIRST_LAYER_COLUMN
    for number, line in source.lines():
        if line.startswith("#FORMAT=") and "TSV 3" not in line:
            raise source.error("only version 3 of WebAnno TSV is read", number)
        if declared := re.match(r"#T_(SP|CH|RL)=(.*)", line.strip()):
            name, *features = declared[2].split("|")
            name = name.rpartition(".")[2]
            if declared[1] == "RL":
                source.notice("relations between spans are not read")
            else:
                label_column = column + (features.index("value") if "value" in features else 0)
                layers[name] = Layer(name, label_column, is_chain=declared[1] == "CH")
            column += max(len(features), 1)
        elif _ROW.match(line):
            break
    spans = [name for name in layers if name not in _TOKEN_LAYERS]
    if source.level in layers:
        return layers[source.level]
    if source.level or len(spans) > 1:
        raise source.error(f"say with --level which layer holds the spans; they are {', '.join(layers)}")
    return layers[spans[0]] if spans else None


def _sentences(source: Source) -> Iterator[tuple[str, list[Token]]]:
    stated, tokens, current = list[str](), list[Token](), ""
    for number, line in source.lines():
        line = line.rstrip("\r\n")
        row = _ROW.match(line)
        if tokens and (line.startswith("#Text=") or (row and row[1] != current)):
            yield "\n".join(stated), tokens
            stated, tokens = [], []
        if row:
            cells, start, end, current = line.split("\t"), int(row[3]), int(row[4]), row[1]
            if not row[2] and cells[2]:
                tokens.append(Token(_unescaped(cells[2]), start, end, []))
            if not tokens:
                raise source.error("this part of a token has no token above it", number)
            tokens[-1].cells.append((start, end, cells, number))
        elif line.startswith("#Text="):
            stated.append(_unescaped(line.removeprefix("#Text=")))
        elif line.startswith("#FORMAT=") and current:
            raise source.error("a second document starts here; give each a file of its own", number)
        elif line.strip() and not line.startswith("#"):
            cause = "a token's row starts with its number, its offsets and its text, separated by tabs"
            raise source.error(cause, number)
    if tokens:
        yield "\n".join(stated), tokens


def _marks(source: Source, token: Token, base: int, layer: Layer) -> Iterator[tuple[object, Mark]]:
    """Yield (key, mark) for each span that covers this token. The marks of one span share a key."""
    positions = utf16_positions(token.text)
    for part, (start, end, cells, line) in enumerate(token.cells):
        if len(cells) <= layer.column + layer.is_chain:
            raise source.error(f"this row has no column for the layer {layer.name}", line)
        if cells[layer.column] == "_":
            continue
        first, last = 0, len(token.text)
        if part:
            within = (min(max(offset - token.start, 0), len(positions) - 1) for offset in (start, end))
            first, last = (positions[offset] or 0 for offset in within)
        links = cells[layer.column + 1].split("|") if layer.is_chain else []
        for index, value in enumerate(_BAR_SEPARATED.findall(cells[layer.column])):
            found = _VALUE.fullmatch(value)
            label, number = found.groups() if found else (value, None)
            key = links[index].rpartition("->")[2] if index < len(links) else number or (line, index)
            yield key, Mark(base + first, base + last, "" if label == "*" else _unescaped(label), line)


def _unescaped(text: str) -> str:
    letters = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
    return re.sub(r"\\([\\\[\]|_;*tnrf]|->)", lambda found: letters.get(found[1], found[1]), text)
