"""Sentences' words and word shapes as arrays of keys."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import TypeVar

import numpy as np

from aggregation.arrays import Ints
from aggregation.tables import FOLDS, joined, key_of, keys_of
from spans import Sentence

Value = TypeVar("Value")


class Text:
    """Some sentences' tokens in one row, with a blank on each side so that every span has two neighbours."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.length: Ints = np.array([len(sentence.tokens) for sentence in sentences], dtype=int)
        self.first: Ints = np.cumsum(self.length + 1) - self.length  # (sentences,): the first token's place
        tokens = in_one_row((sentence.tokens for sentence in sentences), blank="")
        self.words = np.fromiter(map(_word, tokens), dtype=np.uint64)
        self.shapes = np.fromiter(map(_shape, tokens), dtype=np.uint64)
        self.docs = keys_of(sentence.doc for sentence in sentences)
        self.fold = (phrases(self.words, self.first, self.first + self.length) >> np.uint64(32)) % FOLDS


def phrases(tokens: Ints, first: Ints, after: Ints) -> Ints:
    """A key for each run of tokens, from its first token and the sum of its bigrams' keys."""
    bigrams = np.cumsum(joined(np.roll(tokens, 1), tokens))
    return joined(tokens[first], bigrams[after - 1] - bigrams[first])


def in_one_row(rows: Iterable[list[Value]], blank: Value) -> list[Value]:
    return [blank, *chain.from_iterable([*row, blank] for row in rows)]


@lru_cache(maxsize=1 << 17)
def _word(token: str) -> int:
    return key_of(token.lower())


@lru_cache(maxsize=1 << 17)
def _shape(token: str) -> int:
    first = token[:1]
    if first.isupper():
        return key_of("XX" if len(token) > 1 and token.isupper() else "X")
    return key_of("x" if first.isalpha() else "d" if first.isdigit() else first)
