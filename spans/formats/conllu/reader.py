"""Read CoNLL-U. Tokens are the words; empty nodes are skipped; mentions become gold."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

from spans import entity_ids
from spans.errors import InputError
from spans.formats import tags
from spans.formats.conllu import misc, tagged
from spans.formats.source import Source
from spans.parse import Parse
from spans.sentence import Offsets, Sentence, join_tokens, locate
from spans.span import Span, in_order

_BRACKETS = re.compile(r"global\.Entity|Entity=[^|\s]*[()]|Entity=(?![BIELMSUO]\b)")
_NEW_DOCUMENT = re.compile(r"\s*#\s*newdoc( id)?\s*(=|$)")
_OPENED = re.compile(r"\(([^-()[\s]+)")
_ID = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})|(\.[0-9]+))?")


class Row(NamedTuple):
    line: int
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: str
    deprel: str
    misc: dict[str, str]


@dataclass
class Block:
    """The lines of one sentence."""

    line: int
    comments: dict[str, str] = field(default_factory=dict)
    words: list[Row] = field(default_factory=list)
    # Surface tokens, each with its number of words: more than one for a multiword token.
    surface: list[tuple[Row, int]] = field(default_factory=list)
    covered: int = 0  # How many words the surface tokens account for so far.
    # Words and empty nodes, each with its half-open range of tokens.
    nodes: list[tuple[Row, int, int]] = field(default_factory=list)

    def opens(self, unit: str) -> bool:
        return unit in self.comments or f"{unit} id" in self.comments


def read(source: Source) -> Iterator[Sentence]:
    mentions = Mentions(source)
    has_brackets = any(_BRACKETS.search(line) for _, line in source.lines() if "Entity" in line)
    tagging = tagged.choose(source, has_brackets)
    annotated = has_brackets or tagging is not None
    counts = _mentions_of_each_entity(source) if has_brackets else Counter()
    doc, number, documents = source.stem, 0, 0
    for block, following in pairwise(chain(_blocks(source), [None])):
        assert block is not None
        if block.opens("newdoc"):
            documents += 1
            doc, number = block.comments.get("newdoc id") or f"{source.stem}-{documents}", 0
        ends_document = following is None or following.opens("newdoc")
        ends_paragraph = following is not None and following.opens("newpar")
        final_gap = "" if ends_document else misc.PARAGRAPH_GAP if ends_paragraph else " "
        text, offsets = _layout(block, final_gap)
        entities = mentions.entities_in(block) if tagging is None else {}
        gold = in_order(entities) if tagging is None else _tagged_spans(block, tagging, source)
        ids = {span: entity for span, entity in entities.items() if counts[documents, entity] > 1}
        if ends_document:
            mentions.end_document()
        own_id = block.comments.get("sent_id")
        extra = {"sent_id": own_id} if own_id and own_id != misc.usual_id(doc, number) else {}
        yield Sentence(
            tokens=[row.form for row in block.words],
            text=text,
            offsets=offsets,
            doc=doc,
            number=number,
            parse=_parse(block, source),
            gold=gold if annotated and block.comments.get("annotated") != "no" else None,
            extra=extra | entity_ids.as_field(ids),
            line=block.line,
        )
        number += 1


def _mentions_of_each_entity(source: Source) -> Counter[tuple[int, str]]:
    """By the document's number and the entity's id."""
    counts, documents = Counter[tuple[int, str]](), 0
    for _, line in source.lines():
        documents += bool(_NEW_DOCUMENT.match(line))
        if not line.startswith("#") and (value := line.partition("Entity=")[2]):
            counts.update((documents, entity) for entity in _OPENED.findall(value.partition("|")[0]))
    return counts


class Mentions:
    """Matches the opening and closing brackets of `Entity=` across a document."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._fields: Sequence[str] = misc.ENTITY_FIELDS
        self._open: dict[str, list[tuple[Block, int, str, int]]] = defaultdict(list)

    def entities_in(self, block: Block) -> dict[Span, str]:
        """Each mention with its entity. Of a discontinuous mention, only the first part has one."""
        if declared := block.comments.get("global.Entity"):
            self._fields = declared.split("-")
        spans: list[tuple[Span, str]] = []
        for row, start, end in block.nodes:
            if "Entity" not in row.misc:
                continue
            try:
                for bracket in misc.brackets(row.misc["Entity"], self._fields):
                    if bracket.opens:
                        self._open[bracket.entity].append((block, start, bracket.label, row.line))
                    if bracket.closes:
                        entity = bracket.entity.partition("[1/")[0]
                        spans += ((span, entity) for span in self._close(bracket.entity, block, end))
            except InputError as error:
                raise self._source.error(error, row.line) from None
        distinct = dict(spans)
        for _ in range(len(spans) - len(distinct)):
            self._source.notice("a mention that was given twice is kept once", block.line)
        return distinct

    def end_document(self) -> None:
        for entity, opened in self._open.items():
            if opened:
                raise self._source.error(f"the mention of {entity} is never closed", opened[0][3])
        self._open.clear()

    def _close(self, entity: str, block: Block, end: int) -> list[Span]:
        if not self._open[entity]:
            raise InputError(f"a mention of {entity} is closed but was never opened")
        opened_in, start, label, line = self._open[entity].pop()
        if opened_in is not block:
            self._source.notice("a mention that runs over a sentence end is left out", line)
            return []
        if start == end:
            self._source.notice("a mention with no words (an empty node) is left out", line)
            return []
        if entity.endswith("]"):
            self._source.notice("a part of a discontinuous mention is kept as a span of its own", line)
        return [Span(start, end, label)]


def _tagged_spans(block: Block, tagging: tagged.Tagging, source: Source) -> list[Span]:
    cells = [tagged.cell(tagging.name, row.xpos, row.misc) for row in block.words]
    for cell, row in zip(cells, block.words, strict=True):
        if not tags.parse(cell, tagging.style):
            raise source.error(f'"{cell:.40}" is not a tag like the others, such as B-PER or O', row.line)
    return in_order(tags.decode(cells, tagging.style))


def _blocks(source: Source) -> Iterator[Block]:
    block = None
    for number, line in chain(source.lines(), [(0, "")]):
        line = line.strip(" \t\r\n")
        if line.startswith("#"):
            block = block or Block(number)
            if block.words:
                raise source.error("a comment stands inside a sentence; is a blank line missing?", number)
            name, _, value = line[1:].partition("=")
            block.comments[name.strip()] = value.strip()
        elif line:
            block = block or Block(number)
            try:
                _add_row(block, line.split("\t"), number)
            except InputError as error:
                raise source.error(error, number) from None
        elif block and block.surface:
            if block.covered != len(block.words):
                raise source.error("this multiword token runs past the sentence", block.surface[-1][0].line)
            yield block
            block = None


def _add_row(block: Block, columns: list[str], line: int) -> None:
    if len(columns) != 10:
        raise InputError(f"a CoNLL-U row has 10 columns separated by tabs, but this one has {len(columns)}")
    row_id, form, lemma, upos, xpos, feats, head, deprel, _, last = columns
    found = _ID.fullmatch(row_id)
    if not found:
        raise InputError(f'"{row_id}" is not a word number')
    attributes = misc.attributes(last)
    form = misc.unescape(attributes.get("ExactForm", "")) or form
    if not form:
        raise InputError("the FORM column is empty")
    row = Row(line, form, lemma, upos, xpos, feats, head, deprel, attributes)
    index = len(block.words)
    if found[3]:
        block.nodes.append((row, index, index))
        return
    if int(found[1]) != index + 1:
        hint = "; is a blank line missing before it?" if found[1] == "1" else ""
        raise InputError(f"word {index + 1} should come next, not {row_id}{hint}")
    if found[2] and (int(found[2]) <= index or block.covered > index):
        raise InputError(f"the range {row_id} is empty or overlaps the one before")
    if block.covered == index:
        block.covered = int(found[2] or found[1])
        block.surface.append((row, block.covered - index))
    if not found[2]:
        block.words.append(row)
        block.nodes.append((row, index, index + 1))


def _layout(block: Block, final_gap: str) -> tuple[str, Offsets]:
    rows = [row for row, _ in block.surface]
    forms = [row.form for row in rows]
    gaps = [" "] * (len(rows) - 1) + [final_gap]
    for index, row in enumerate(rows):
        if row.misc.get("SpaceAfter") == "No" and gaps[index] == " ":
            gaps[index] = ""
    # Where `# text` agrees with the forms, its spacing is more reliable than SpaceAfter.
    stated = "" if any("ExactForm" in row.misc for row in rows) else block.comments.get("text", "")
    for index, ((_, end), (start, _)) in enumerate(pairwise(locate(forms, stated) or [])):
        gaps[index] = stated[end:start]
    for index, row in enumerate(rows):
        if "SpacesAfter" in row.misc:
            gaps[index] = misc.unescape(row.misc["SpacesAfter"])
    text, ranges = join_tokens(forms, gaps, misc.unescape(rows[0].misc.get("SpacesBefore", "")))

    offsets: Offsets = []
    for (row, count), (start, end) in zip(block.surface, ranges, strict=True):
        words = [word.form for word in block.words[len(offsets) : len(offsets) + count]]
        parts = locate(words, row.form) if count > 1 else None
        offsets += [(start + a, start + b) for a, b in parts] if parts else [(start, end)] * count
    return text, offsets


def _parse(block: Block, source: Source) -> Parse | None:
    words = block.words
    if any(row.head == "_" for row in words):
        if any(row.head != "_" for row in words):
            source.notice("a tree with missing heads is left out", block.line)
        return None
    for row in words:
        if not re.fullmatch("[0-9]{1,9}", row.head) or int(row.head) > len(words):
            raise source.error(f'the head "{row.head}" is not one of this sentence\'s words', row.line)

    def optional(column: list[str]) -> list[str]:
        return column if any(value != "_" for value in column) else []

    parse = Parse(
        heads=[int(row.head) - 1 for row in words],
        deps=[row.deprel for row in words],
        pos=[row.upos for row in words],
        tags=optional([row.xpos for row in words]),
        lemmas=optional([row.lemma for row in words]),
        feats=optional([row.feats for row in words]),
        parser=block.comments.get("parser", ""),
    )
    try:
        parse.check(len(words))
    except InputError as error:
        raise source.error(error, words[0].line) from None
    return parse
