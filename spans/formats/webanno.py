"""WebAnno TSV 3, which INCEpTION also writes: one token per line, with columns for each layer."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spans.chains import joined
from spans.formats import names
from spans.formats.offsets import utf16_positions
from spans.formats.source import Source
from spans.formats.standoff import Mark, Words, to_sentences
from spans.sentence import Sentence, locate

_ROW = re.compile(r"(\d{1,9})-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t")
_BAR_SEPARATED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"((?:\\.|[^\\])*?)(?:\[(\d+)\])?")
_NO_VALUES = re.compile(r"(\*(\[\d+\])?\|?)+")
_TOKEN_LAYERS = frozenset({"Lemma", "MorphologicalFeatures", "POS", "Stem", "SurfaceForm"})
# The other end's token and, where tokens have several spans, the numbers of the spans at both ends.
_RELATION = re.compile(r"([\d.-]+)(?:\[(\d+)_(\d+)\])?")
_FIRST_LAYER_COLUMN = 3
_MAX_GAP = 10_000


class Layer(NamedTuple):
    name: str
    features: dict[str, int]  # The column of each feature that could be the label.
    column: int  # The label's.
    links: int | None = None  # In a chain, the column that says which mention a token is part of.
    coreference: int | None = (
        None  # The column of the relations that link its spans, after that of their types.
    )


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
    for number, chain in enumerate(_chains(source, layer, marks) if layer else (), start=1):
        marks |= {key: marks[key]._replace(entity=str(number)) for key in chain}
    return to_sentences(source, [words.marked(source.stem, list(marks.values()) or None, 1)])


def _chains(source: Source, layer: Layer, marks: dict[object, Mark]) -> list[list[object]]:
    """The keys of each chain's marks. In a chain layer, a key such as "3-2" is the third chain's second."""
    if layer.links:
        links: Iterable[tuple[object, object]] = (
            (key, ("chain", str(key).partition("-")[0])) for key in marks
        )
    else:
        links = _coreferent(source, layer.coreference) if layer.coreference else ()
    chains = ([key for key in chain if key in marks] for chain in joined(links))
    return [chain for chain in chains if len(chain) > 1]


def _coreferent(source: Source, column: int) -> Iterator[tuple[object, object]]:
    rows = [(number, line.rstrip("\r\n").split("\t")) for number, line in source.lines() if _ROW.match(line)]
    line_of = {cells[0]: number for number, cells in rows}
    for line, cells in (row for row in rows if len(row[1]) > column):
        for kind, end in zip(
            _BAR_SEPARATED.findall(cells[column - 1]), cells[column].split("|"), strict=False
        ):
            if (found := _RELATION.fullmatch(end)) and kind.casefold().startswith(("bridg", "split")):
                source.notice("a relation of bridging or to a split antecedent is not read", line)
            elif found:
                token, there, here = found.groups("0")
                yield (line_of.get(token), 0) if there == "0" else there, (line, 0) if here == "0" else here


def _chosen_layer(source: Source) -> Layer | None:
    """`level` names a layer, a feature of the only layer, or both as "Layer.feature"."""
    layers = _declared_layers(source)
    name, _, feature = (source.level or "").partition(".")
    used = _filled_columns(source)
    spans = [each for each in layers.values() if each.name not in _TOKEN_LAYERS]
    # A project declares layers that a document may not use.
    spans = [each for each in spans if each.column in used] or spans
    if name and name not in layers and len(spans) == 1:
        name, feature = spans[0].name, name
    layer = layers.get(name) if name else spans[0] if len(spans) == 1 else None
    if layer is None or (feature and feature not in layer.features):
        if not source.level and not spans:
            return None
        features = f", and the features of {layer.name} are {', '.join(layer.features)}" if layer else ""
        raise source.error(
            f"say with --level which layer holds the spans; they are {', '.join(layers)}{features}"
        )
    filled = [each for each, column in layer.features.items() if used.get(column)]
    usual = [each for each in filled if each == "value"] + names.usual("label", filled)
    # Free text and links to a knowledge base are labels only if nothing else is.
    others = sorted(filled, key=lambda each: bool(re.search("comment|note|identifier", each, re.IGNORECASE)))
    if "value" in layer.features and others == ["identifier"]:
        others = ["value"]
    chosen = feature or next(iter(usual + others), "")
    if len(filled) > 1 and not feature:
        source.notice(f"the labels come from the feature {chosen}, out of {', '.join(filled)}; see --level")
    return layer._replace(column=layer.features.get(chosen, layer.column))


def _declared_layers(source: Source) -> dict[str, Layer]:
    layers: dict[str, Layer] = {}
    column = _FIRST_LAYER_COLUMN
    for number, line in source.lines():
        if line.startswith("#FORMAT=") and "TSV 3" not in line:
            raise source.error("only version 3 of WebAnno TSV is read", number)
        if declared := re.match(r"#T_(SP|CH|RL)=(.*)", line.strip()):
            name, *features = declared[2].rstrip("|").split("|")
            name = name.rpartition(".")[2]
            columns = {feature: column + index for index, feature in enumerate(features)}
            links = columns.pop("referenceRelation", None)
            # A slot takes two columns, "ROLE_..." and its target's type, and links spans to each other.
            labels = {f: at for f, at in columns.items() if not f.startswith("ROLE_") and "." not in f}
            target = layers.get(features[-1].rpartition(".")[2]) if declared[1] == "RL" and features else None
            if target and re.search("coref|anaph", name, re.IGNORECASE) and len(features) > 1:
                layers[target.name] = target._replace(coreference=column + len(features) - 1)
            elif declared[1] == "RL" or len(labels) < len(columns):
                source.notice("relations between spans are not read")
            if declared[1] != "RL":
                layers[name] = Layer(name, labels, next(iter(labels.values()), column), links)
            column += max(len(features), 1)
        elif _ROW.match(line):
            break
    return layers


def _filled_columns(source: Source) -> dict[int, bool]:
    """The columns that have a span somewhere, and whether any of those has a value."""
    used: dict[int, bool] = {}
    for _, line in source.lines():
        if _ROW.match(line):
            for column, cell in enumerate(line.rstrip("\r\n").split("\t")):
                if cell not in ("_", "") and not used.get(column):
                    used[column] = not _NO_VALUES.fullmatch(cell)
    return used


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
        if len(cells) <= max(layer.column, layer.links or 0):
            raise source.error(f"this row has no column for the layer {layer.name}", line)
        if cells[layer.column] == "_":
            continue
        first, last = 0, len(token.text)
        if part:
            within = (min(max(offset - token.start, 0), len(positions) - 1) for offset in (start, end))
            first, last = (positions[offset] or 0 for offset in within)
        links = cells[layer.links].split("|") if layer.links else []
        for index, value in enumerate(_BAR_SEPARATED.findall(cells[layer.column])):
            found = _VALUE.fullmatch(value)
            label, number = found.groups() if found else (value, None)
            key = links[index].rpartition("->")[2] if index < len(links) else number or (line, index)
            yield key, Mark(base + first, base + last, "" if label == "*" else _unescaped(label), line)


def _unescaped(text: str) -> str:
    letters = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
    return re.sub(r"\\([\\\[\]|_;*tnrf]|->)", lambda found: letters.get(found[1], found[1]), text)
