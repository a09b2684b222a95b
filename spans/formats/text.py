"""Plain text: one document per file, tokenised and split into sentences."""

from collections.abc import Iterator
from itertools import count

from spans.formats.source import Source
from spans.sentence import Sentence

# Bounds memory on a file without blank lines.
_PARAGRAPH_LIMIT = 100_000


def read(source: Source) -> Iterator[Sentence]:
    numbers = count()
    for line, paragraph in _paragraphs(source):
        groups = source.segment(paragraph)
        cuts = [0, *(group[0][0] for group in groups[1:]), len(paragraph)]
        for group, begin, finish in zip(groups, cuts, cuts[1:], strict=False):
            text = paragraph[begin:finish]
            yield Sentence(
                tokens=[paragraph[start:end] for start, end in group],
                text=text,
                offsets=[(start - begin, end - begin) for start, end in group],
                doc=source.stem,
                number=next(numbers),
                line=line + paragraph.count("\n", begin, group[0][0]),
            )
            line += text.count("\n")


def _paragraphs(source: Source) -> Iterator[tuple[int, str]]:
    """Each paragraph with its first line's number and the blank lines that follow it."""
    lines: list[str] = []
    first, size, ended = 1, 0, False
    for number, line in source.lines():
        blank = not line.strip()
        if not blank and (ended or size > _PARAGRAPH_LIMIT):
            yield first, "".join(lines)
            first, lines, size = number, [], 0
        lines.append(line)
        size += 0 if blank else len(line)
        ended = blank and size > 0
    if size:
        yield first, "".join(lines)
