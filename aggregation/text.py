"""Sentences' words and word shapes as arrays of keys."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np

from aggregation.arrays import Ints, numbered
from aggregation.tables import FOLDS, joined, key_of, keys_of
from spans import Sentence

Value = TypeVar("Value")


class Text:
    """Some sentences' tokens in one row, with a blank on each side so that every span has two neighbours."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.length: Ints = np.array([len(sentence.tokens) for sentence in sentences], dtype=int)
        self.first: Ints = np.cumsum(self.length + 1) - self.length  # (sentences,): the first token's place
        vocabulary, token = numbered(in_one_row((sentence.tokens for sentence in sentences), blank=""))
        self.words: Ints = np.fromiter(map(_word, vocabulary), dtype=np.uint64)[token]
        self.shapes: Ints = np.fromiter(map(_shape, vocabulary), dtype=np.uint64)[token]
        self.docs = keys_of(sentence.doc for sentence in sentences)
        self.fold = (phrases(self.words, self.first, self.first + self.length) >> np.uint64(32)) % FOLDS


def phrases(tokens: Ints, first: Ints, after: Ints) -> Ints:
    """A key for each run of tokens, from its first token and the sum of its bigrams' keys."""
    bigrams = np.cumsum(joined(np.roll(tokens, 1), tokens))
    return joined(tokens[first], bigrams[after - 1] - bigrams[first])


def in_one_row(rows: Iterable[list[Value]], blank: Value) -> list[Value]:
    joined_rows = [blank]
    for row in rows:
        joined_rows += row
        joined_rows.append(blank)
    return joined_rows


@lru_cache(maxsize=1 << 17)
def _word(token: str) -> int:
    return key_of(token.lower())


@lru_cache(maxsize=1 << 17)
def _shape(token: str) -> int:
    first = token[:1]
    if first.isupper():
        return key_of("XX" if len(token) > 1 and token.isupper() else "X")
    return key_of("x" if first.isalpha() else "d" if first.isdigit() else first)
