"""Cues are categorical features of a span's text and parse tree, such as its first word."""

from collections.abc import Sequence

import numpy as np

from aggregation.arrays import Ints, total_by, unroll
from aggregation.tables import joined, keys_of
from aggregation.text import Text, in_one_row, phrases
from spans import Parse, Sentence

TEXT_CUES, TREE_CUES = 14, 7
# The first cues also hint at the label: the words, the neighbours and the capitals.
LABEL_CUES = 7


def read_text(text: Text, sentence: Ints, start: Ints, end: Ints) -> Ints:
    """(TEXT_CUES, spans): each cue's key."""
    first, after = text.first[sentence] + start, text.first[sentence] + end
    before, last, doc = first - 1, after - 1, text.docs[sentence]
    words, shapes = text.words, text.shapes
    phrase, pattern = phrases(words, first, after), phrases(shapes, first, np.minimum(after, first + 4))
    return np.array(
        [
            *(phrase, joined(doc, phrase), words[first], words[last], words[before], words[after]),
            joined(shapes[before], shapes[first]),
            joined(shapes[last], shapes[after]),
            joined(words[before], shapes[first]),
            joined(shapes[last], words[after]),
            *(joined(doc, words[first]), joined(doc, words[last])),
            *(pattern, joined(shapes[before], pattern, shapes[after])),
        ]
    )


def read_trees(sentences: Sequence[Sentence], sentence: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Each span's head, its highest token or -1 without a parse, and its cues, (TREE_CUES, spans)."""
    head, cues = np.full(len(start), -1), np.zeros((TREE_CUES, len(start)), dtype=np.uint64)
    has_parse = np.array([each.parse is not None for each in sentences], dtype=bool)
    if (chosen := has_parse[sentence]).any():
        forest = _Forest([each.parse for each in sentences if each.parse is not None])
        tree = (np.cumsum(has_parse) - 1)[sentence[chosen]]
        head[chosen], cues[:, chosen] = forest.read(tree, start[chosen], end[chosen])
    return head, cues


class _Forest:
    """Some parses in one row, laid out as in `Text`. Place 0 is the parent of every root."""

    def __init__(self, parses: Sequence[Parse]) -> None:
        self.parses = parses
        length = np.array([len(parse.heads) for parse in parses])
        self.first = np.cumsum(length + 1) - length
        heads = np.array(in_one_row((parse.heads for parse in parses), blank=-1))
        self.parent = np.where(heads < 0, 0, heads + np.repeat([0, *self.first], [1, *(length + 1)]))
        self.pos = keys_of(in_one_row((parse.pos for parse in parses), blank=""))
        self.deps = keys_of(in_one_row((parse.deps for parse in parses), blank=""))

        # Each token's depth, and the first and last token of its subtree, by walking up from every token.
        token = above = np.arange(len(heads))
        self.depth, self.left, self.right = 0 * token, token.copy(), token.copy()
        while (climbing := self.parent[above] > 0).any():
            token, above = token[climbing], self.parent[above[climbing]]
            self.depth[token] += 1
            np.minimum.at(self.left, above, token)
            np.maximum.at(self.right, above, token)

    def read(self, tree: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        first, after, places = self.first[tree] + start, self.first[tree] + end, len(self.parent)
        span, step = unroll(after - first)
        token = first[span] + step
        head = np.minimum.reduceat(self.depth[token] * places + token, np.flatnonzero(step == 0)) % places
        is_top = (self.parent[token] < first[span]) | (self.parent[token] >= after[span])
        subtrees = total_by(span, is_top, len(first))
        children = np.append(np.sort(self.parent * places + np.arange(places)), 0)

        def relation_of_child(index: Ints) -> Ints:
            parent, child = np.divmod(children[index], places)
            return self.deps[np.where(parent == head, child, 0)]

        own_head = head - self.first[tree]
        pairs = zip(tree.tolist(), own_head.tolist(), strict=True)
        is_nominal = np.array([self.parses[index].is_nominal(token) for index, token in pairs])
        return own_head, np.array(
            [
                joined(self.pos[head], self.deps[head]),
                joined(self.pos[first - 1], self.pos[first]),
                joined(self.pos[after - 1], self.pos[after]),
                # The nearest child of the head that the span cuts off, on each side.
                relation_of_child(np.searchsorted(children[:-1], head * places + first) - 1),
                relation_of_child(np.searchsorted(children[:-1], head * places + after)),
                joined(np.minimum(subtrees, 3)),
                joined(subtrees > 1, self.left[head] < first, self.right[head] >= after, is_nominal),
            ]
        )
