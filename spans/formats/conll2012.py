"""CoNLL-2012: one token per line, with mentions as numbered brackets in the last column.

The format has no labels. We write them one column earlier, as `7=PER`, where scorers do not look.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from spans.entity_ids import EntityNumbers
from spans.formats.source import Source
from spans.formats.standoff import Mark, Marked, Words, to_sentences
from spans.formats.writing import Request, quote_label, unquote_label
from spans.sentence import Sentence

_BEGIN = re.compile(r"# ?begin document *\(?(.*?)\)?(?:; *(?:part +0*(\d+))?)?")
_BRACKET = re.compile(r"\(([^()|]+)(\))?|(?<![^()|])([^()|]+)\)")
_PART = re.compile(r"(.*), part ([1-9][0-9]*)", re.DOTALL)
# Scorers pair documents by the whole of their first line. A sentence keeps it here if we would write another.
_HEADER = "conll_header"
_WORD, _NAMES = 3, 10  # Column indices of the word and the named entities.


def recognises(lines: list[str]) -> bool:
    rows = [_split(line) for line in lines[:50] if line[0] != "#"]
    numbered = bool(rows) and all(len(row) > 4 and row[1].isdigit() and row[2].isdigit() for row in rows)
    bracketed = all(row[-1] in "-_*" or "(" in row[-1] or ")" in row[-1] for row in rows)
    return any(_BEGIN.match(line) for line in lines[:20]) or (numbered and bracketed)


def read(source: Source) -> Iterator[Sentence]:
    if source.level not in (None, "coref", "names"):
        raise source.error("--level must be coref or names")
    return to_sentences(source, _texts(source))


def write(sentences: Iterable[Sentence], request: Request) -> Iterator[str]:
    for doc, group in groupby(sentences, key=lambda sentence: sentence.doc):
        (name, part), numbers = _name_and_part(doc), EntityNumbers(0)
        for position, sentence in enumerate(group):
            if position == 0:
                kept = sentence.extra.get(_HEADER)
                is_valid = isinstance(kept, str) and kept.isprintable() and _BEGIN.fullmatch(kept)
                yield f"{kept if is_valid else _header(doc)}\n"
            opening, single, closing, labels = (defaultdict[int, list[str]](list) for _ in range(4))
            for span, number in numbers.of(sentence, request.spans_of(sentence)).items():
                if span.width == 1:
                    single[span.start].append(f"({number})")
                else:
                    opening[span.start].append(f"({number}")
                    closing[span.end - 1].insert(0, f"{number})")
                if span.label:
                    labels[span.start].append(f"{number}={quote_label(span.label, '|()')}")
            for index, token in enumerate(request.bare_tokens(sentence)):
                brackets = opening[index] + single[index] + closing[index]
                row = [name, part, str(index), token, "-", "*", "-", "-", "-", "-", "*"]
                row += ["|".join(cell) or "-" for cell in (labels[index], brackets)]
                yield "\t".join(row) + "\n"
            yield "\n"
        yield "#end document\n"


def _name_and_part(doc: str) -> tuple[str, str]:
    """The reverse of `_name`, with a name that fits in a column."""
    name, part = found.groups() if (found := _PART.fullmatch(doc)) else (doc, "0")
    return re.sub(r"[\s();#]", "_", name) or "document", part


def _header(doc: str) -> str:
    name, part = _name_and_part(doc)
    return f"#begin document ({name}); part {part:0>3}"


def _split(line: str) -> list[str]:
    """Split on tabs if there are any: some files have an empty last column, or spaces inside a cell."""
    line = line.strip(" \r\n")
    return [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else re.split(" +", line)


class _Passage:
    """Collects the rows of one sentence, or of several if a mention crosses a sentence boundary."""

    def __init__(self, source: Source, doc: str, line: int, header: str, counts: Counter[str]) -> None:
        """`header` is the line that begins the document, if this passage is its first.

        `counts` has the number of mentions of each entity in the document.
        """
        self._source, self.doc, self._line, self._counts = source, doc, line, counts
        self._extra = {_HEADER: header} if header and header != _header(doc) else {}
        self.words, self._gold = Words(), list[Mark]()
        self._open: dict[str, list[tuple[int, str, int]]] = defaultdict(list)

    @property
    def is_closed(self) -> bool:
        return not any(self._open.values())

    def add(self, row: list[str], line: int) -> None:
        word = row[_WORD if len(row) > _WORD + 1 else -2] if len(row) > 1 else ""
        if not word:
            cause = "a row needs its word in the fourth column and its mentions in the last"
            raise self._source.error(cause, line)
        self.words.add(word)
        here, cell = len(self.words.offsets) - 1, row[-1]
        labels = dict(re.findall(r"(?:^|\|)(\d+)=([^|]+)", row[-2])) if len(row) > _NAMES + 2 else {}
        if self._source.level == "names":
            names = row[_NAMES] if len(row) > _NAMES + 1 else ""
            labels = {"0": names.strip("(*)")}
            opens, closes = names.startswith("("), names.endswith(")")
            cell = "(0)" if opens and closes else "(0" if opens else "0)" if closes else ""
        elif len(row) > _NAMES + 1 and row[_NAMES].startswith("("):
            self._source.notice("the column of names is not read; see --level names", line)
        if _BRACKET.sub("", cell).strip("|-_*"):
            raise self._source.error(f'"{cell:.40}" is not a series of brackets such as (1|(2) or 1)', line)
        for opening, single, closing in _BRACKET.findall(cell):
            if opening:
                self._open[opening].append((here, unquote_label(labels.get(opening, "")), line))
            if single or closing:
                if not self._open[opening or closing]:
                    raise self._source.error(f"a mention of {closing} is closed but was never opened", line)
                first, label, opened = self._open[entity := opening or closing].pop()
                mark = self.words.mark(first, here, label, opened)
                self._gold.append(mark._replace(entity=entity if self._counts[entity] > 1 else ""))

    def finish(self, is_marked: bool, ending: str) -> Marked:
        for entity, opened in self._open.items():
            if opened:
                raise self._source.error(f"the mention of {entity} is never closed", opened[0][2])
        marked = self.words.marked(self.doc, self._gold if is_marked else None, self._line, ending)
        return replace(marked, extra=self._extra)


def _mentions_of_each_entity(source: Source) -> list[Counter[str]]:
    """Before the first line that begins a document, and after each one."""
    counted = [Counter[str]()]
    for _, line in source.lines():
        if _BEGIN.fullmatch(line.strip()):
            counted.append(Counter())
        elif line[:1] != "#" and "(" in line:
            counted[-1].update(opening for opening, *_ in _BRACKET.findall(_split(line)[-1]) if opening)
    return counted


def _texts(source: Source) -> Iterator[Marked]:
    counted = [Counter[str]()] if source.level == "names" else _mentions_of_each_entity(source)
    is_marked = bool(source.level) or any(counted)
    later_counts, counts = iter(counted[1:]), counted[0]
    passage, declared, header, after_gap, width = None, "", "", False, 0
    for number, line in chain(source.lines(), [(0, "#end document")]):
        begin = _BEGIN.fullmatch(line.strip())
        if begin or re.match("# ?end document", line):
            if passage:
                yield passage.finish(is_marked, "")
            passage, declared = None, _name(begin[1] or source.stem, begin[2]) if begin else ""
            header, counts = (begin[0], next(later_counts, counts)) if begin else ("", counts)
        elif not line.strip():
            after_gap = True
        elif not line.startswith("#"):
            row = _split(line)
            if passage and not after_gap and len(row) != width:
                raise source.error(f"this row has {len(row)} columns, and the one before it {width}", number)
            doc = declared or (_name(row[0], row[1].lstrip("0")) if len(row) > _WORD + 1 else source.stem)
            if passage and after_gap:
                passage.words.end_sentence()
                if passage.is_closed or doc != passage.doc:
                    yield passage.finish(is_marked, " " if doc == passage.doc else "")
                    passage = None
            passage = passage or _Passage(source, doc, number, header, counts)
            header, after_gap, width = "", False, len(row)
            passage.add(row, number)


def _name(document: str, part: str | None) -> str:
    return document if part in (None, "", "0") else f"{document}, part {part}"
