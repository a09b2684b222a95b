"""PubTator: each article's title and abstract on a line, and then a line for each mention."""

import re
from collections.abc import Iterator

from spans.formats import offsets
from spans.formats.source import Source
from spans.formats.standoff import DocumentNames, Mark, Marked, to_sentences
from spans.sentence import Sentence

SIGNATURE = r"[^\s|]+\|t\|"

_PASSAGE = re.compile(r"([^\s|]+)\|[a-z]\|(.*)", re.DOTALL)
_MENTION = re.compile(r"(\S+)\t([0-9]{1,12})\t([0-9]{1,12})\t([^\t]*)(?:\t([^\t]*).*)?", re.DOTALL)


def read(source: Source) -> Iterator[Sentence]:
    return to_sentences(source, (offsets.to_code_points(source, marked) for marked in _texts(source)))


def _texts(source: Source) -> Iterator[Marked]:
    is_marked = any(_MENTION.match(line) for _, line in source.lines())
    names, article, marked = DocumentNames(source), "", None
    for number, line in source.lines():
        line = line.rstrip("\r\n")
        if passage := _PASSAGE.fullmatch(line):
            if marked is None or passage[1] != article or line.startswith(f"{article}|t|"):
                yield from [marked] if marked else []
                article = passage[1]
                marked = Marked(names.next(article, number), "", number, [] if is_marked else None)
            else:
                marked.text += " "  # The offsets count one character between the title and the abstract.
            _add_passage(source, marked, passage[2])
        elif marked and marked.gold is not None and (mention := _MENTION.fullmatch(line)):
            if mention[1] != article:
                raise source.error(
                    f"this mention is of {mention[1]}, but follows the text of {article}", number
                )
            marked.gold.append(Mark(int(mention[2]), int(mention[3]), mention[5] or "", number, mention[4]))
        elif marked and re.match(rf"{re.escape(article)}\t[^\W\d]", line):
            source.notice("relations between spans are not read", number)
        elif line.strip():
            cause = 'this is neither a text, such as "1|t|Title", nor a mention with tabs between its parts'
            raise source.error(cause, number)
    yield from [marked] if marked else []


def _add_passage(source: Source, marked: Marked, passage: str) -> None:
    """A title is a sentence of its own, even without a full stop."""
    base, found = len(marked.text), source.segment(passage)
    marked.sentences = [
        *(marked.sentences or ()),
        *([(base + a, base + b) for a, b in each] for each in found),
    ]
    marked.text += passage
