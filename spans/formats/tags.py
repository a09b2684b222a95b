"""The grammar of tags such as B-PER, for every format that tags tokens.

A cell holds the tags of one token. A column of cells has one `Style`, which says how its tags are spelled.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from spans.formats.writing import unquote_label
from spans.span import Span

OUTSIDE = frozenset({"O", "o", "0", "_", "-", ""})
CHUNK_LABELS = frozenset({"ADJP", "ADVP", "CONJP", "INTJ", "LST", "NP", "PP", "PRT", "SBAR", "UCP", "VP"})

_SEPARATOR = re.compile(r"(\s*[|,;+]\s*|\s+)")
_LONGEST_CELL = 2000


class Style(Enum):
    PREFIX = re.compile(
        r"(?P<place>[BIELMSU]|[bielmsu](?=[-_]))(?:[-_:](?P<label>\S.*)?)?"
    )  # B-PER, B_PER, B
    SUFFIX = re.compile(r"(?P<label>\S.*)[-_](?P<place>[BIELMSU])")  # PER-B
    BARE = re.compile(r"(?P<place>)(?![A-Z]-)(?P<label>[^\W\d_][\w ./&-]*)")  # PER


class Tag(NamedTuple):
    place: str  # In the span: B begins, I and M continue, E and L end, S and U stand alone. O is outside.
    label: str


@lru_cache(maxsize=4096)
def parse(cell: str, style: Style) -> tuple[Tag, ...] | None:
    """The tags in a cell, such as "B-LOC|B-ORG", or `None` if it holds something else."""
    if len(cell := cell.strip()) > _LONGEST_CELL:
        return None
    pieces = _SEPARATOR.split(cell)
    parts = pieces[:1]
    # A separator may also be part of a label, as the space is in "B-Full Name".
    for separator, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if _starts_another(parts[-1], separator, piece, style):
            parts.append(piece)
        else:
            parts[-1] += separator + piece
    tags = tuple(filter(None, (_tag(part, style) for part in parts)))
    return tags if len(tags) == len(parts) else None


def _starts_another(before: str, separator: str, piece: str, style: Style) -> bool:
    if style is Style.BARE:
        return not separator.isspace()
    if style is Style.SUFFIX:
        return _tag(before, style) is not None
    tag = _tag(piece, style)
    return bool(piece and tag and (tag.label or not separator.isspace()))


def _tag(text: str, style: Style) -> Tag | None:
    if text in OUTSIDE:
        return Tag("O", "")
    found = style.value.fullmatch(text)
    return (
        Tag(found["place"].upper() or "I", unquote_label((found["label"] or "").strip())) if found else None
    )


def style_of(cells: Iterable[str], *, may_be_bare: bool = False) -> Style | None:
    """The style of a column, or `None` if it does not hold tags. A few bad cells are left to the reader.

    Any word could be a bare tag, so a column has that style only if the caller has other grounds for it.
    """
    counts = Counter(cell.strip() for cell in cells)
    total, tagged = counts.total(), [cell for cell in counts if cell not in OUTSIDE]
    if not tagged:
        return Style.PREFIX if counts["O"] else None
    for style in [Style.PREFIX, Style.SUFFIX, *[Style.BARE] * may_be_bare]:
        right = sum(counts[cell] for cell in tagged if parse(cell, style))
        wrong = sum(counts[cell] for cell in tagged) - right
        if right >= wrong and wrong <= max(total / 10, 2):
            return style
    return None


def labels_in(cells: Iterable[str], style: Style) -> set[str]:
    return {tag.label for cell in set(cells) for tag in parse(cell, style) or ()} - {""}


def decode(cells: Sequence[str], style: Style) -> Iterator[Span]:
    """The spans of a sentence's valid cells. As in conlleval, an I with no span to continue starts one."""
    unfinished: dict[
        int, tuple[int, str]
    ] = {}  # The start and label of each, by its tag's place in the cell.
    for index, cell in enumerate([*cells, "O"]):
        before, unfinished = unfinished, {}
        for layer, (place, label) in enumerate(parse(cell, style) or ()):
            if place == "O":
                continue
            start = index
            if place in "IMEL":
                # A tag moves to the front of its cell when the span before it has ended.
                same = [other for other in before if before[other][1] == label]
                if same:
                    start, _ = before.pop(layer if layer in same else same[0])
            if place in "ELSU":
                yield Span(start, index + 1, label)
            else:
                unfinished[layer] = start, label
        yield from (Span(start, index, label) for start, label in before.values())


def encode(span: Span, label: str, scheme: str = "bio") -> list[str]:
    """A tag for each token of the span. The scheme is "io", "bio" or "bilou"."""
    places = ["I"] * span.width
    if scheme != "io":
        places[0] = "B"
    if scheme == "bilou":
        places[-1] = "U" if span.width == 1 else "L"
    return [f"{place}-{label}" if label else place for place in places]
