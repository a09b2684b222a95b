"""Cues are categorical features of a span's text and parse tree, such as its first word."""

from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache

from spans import Parse, Sentence

CUES, _TREE_CUES = 21, 7
# The first cues also hint at the label: the words, the neighbours and the capitals.
LABEL_CUES = 7


def read_cues(sentence: Sentence, extents: Iterable[tuple[int, int]]) -> Iterator[tuple[int, list[int]]]:
    """Yield each extent's head (its highest token in the tree, or -1 without a parse) and its hashed cues."""
    doc, parse = sentence.doc, sentence.parse
    # Padded, so that token i is at i + 1 and every span has two neighbours.
    words = ["", *(token.lower() for token in sentence.tokens), ""]
    shapes = ["", *map(_shape, sentence.tokens), ""]
    tags = ["", *parse.pos, ""] if parse else []
    for start, end in extents:
        before, first, last, after = start, start + 1, end, end + 1
        phrase, pattern = tuple(words[first:after]), tuple(shapes[first:after][:4])
        cues: list[Hashable] = [
            *(phrase, (doc, phrase), words[first], words[last], words[before], words[after]),
            (shapes[before], shapes[first]),
            (shapes[last], shapes[after]),
            (words[before], shapes[first]),
            (shapes[last], words[after]),
            *((doc, words[first]), (doc, words[last])),
            *(pattern, (shapes[before], pattern, shapes[after])),
        ]
        if parse is None:
            yield -1, [*map(hash, cues), *[0] * _TREE_CUES]
        else:
            head = min(range(start, end), key=parse.depths.__getitem__)
            yield head, [*map(hash, cues + _tree_cues(parse, tags, head, start, end))]


def _tree_cues(parse: Parse, tags: list[str], head: int, start: int, end: int) -> list[Hashable]:
    left, right = parse.edges[head]
    cut_left = [parse.deps[child] for child in parse.children[head] if child < start]
    cut_right = [parse.deps[child] for child in parse.children[head] if child >= end]
    subtrees = sum(not start <= parent < end for parent in parse.heads[start:end])
    return [
        (parse.pos[head], parse.deps[head]),
        (tags[start], tags[start + 1]),
        (tags[end], tags[end + 1]),
        tuple(cut_left[-1:]),
        tuple(cut_right[:1]),
        min(subtrees, 3),
        (subtrees > 1, left < start, right >= end, parse.is_nominal(head)),
    ]


@lru_cache(maxsize=1 << 16)
def _shape(token: str) -> str:
    first = token[0]
    if first.isupper():
        return "XX" if len(token) > 1 and token.isupper() else "X"
    return "x" if first.isalpha() else "d" if first.isdigit() else first
