"""What the text says about a span before anyone's marks are counted. Each cue is a category."""

from collections.abc import Hashable
from functools import lru_cache

from spans import Parse, Sentence

TEXT_CUES, TREE_CUES = 14, 7
# Those that also hint at the label: the words, the neighbours and the capitals.
LABEL_CUES = 7


class CueReader:
    def __init__(self, sentence: Sentence) -> None:
        self._doc, self._parse = sentence.doc, sentence.parse
        # Padded, so that token i is at i + 1 and every span has two neighbours.
        self._words = ["", *(token.lower() for token in sentence.tokens), ""]
        self._shapes = ["", *map(_shape, sentence.tokens), ""]
        self._tags = ["", *sentence.parse.pos, ""] if sentence.parse else []

    def read(self, start: int, end: int) -> tuple[int, list[int]]:
        """The span's highest token (-1 without a parse), and a hash of each cue."""
        words, shapes = self._words, self._shapes
        before, first, last, after = start, start + 1, end, end + 1
        phrase, pattern = tuple(words[first:after]), tuple(shapes[first:after][:4])
        cues: list[Hashable] = [
            *(phrase, (self._doc, phrase), words[first], words[last], words[before], words[after]),
            (shapes[before], shapes[first]),
            (shapes[last], shapes[after]),
            (words[before], shapes[first]),
            (shapes[last], words[after]),
            *((self._doc, words[first]), (self._doc, words[last])),
            *(pattern, (shapes[before], pattern, shapes[after])),
        ]
        if self._parse is None:
            return -1, [*map(hash, cues), *[0] * TREE_CUES]
        head = min(range(start, end), key=self._parse.depths.__getitem__)
        return head, [*map(hash, cues), *map(hash, self._tree_cues(self._parse, head, start, end))]

    def _tree_cues(self, parse: Parse, head: int, start: int, end: int) -> list[Hashable]:
        tags, (left, right) = self._tags, parse.edges[head]
        cut_left = [parse.deps[child] for child in parse.children[head] if child < start]
        cut_right = [parse.deps[child] for child in parse.children[head] if child >= end]
        pieces = sum(not start <= parent < end for parent in parse.heads[start:end])
        return [
            (parse.pos[head], parse.deps[head]),
            (tags[start], tags[start + 1]),
            (tags[end], tags[end + 1]),
            tuple(cut_left[-1:]),
            tuple(cut_right[:1]),
            min(pieces, 3),
            (pieces > 1, left < start, right >= end, parse.is_nominal(head)),
        ]


@lru_cache(maxsize=1 << 16)
def _shape(token: str) -> str:
    first = token[0]
    if first.isupper():
        return "XX" if len(token) > 1 and token.isupper() else "X"
    return "x" if first.isalpha() else "d" if first.isdigit() else first
