"""The candidates of some judged sentences: their blocks, and the blocks' arrays joined end to end."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aggregation.arrays import Bools, Floats, Ints
from aggregation.span_model.block import Block
from aggregation.tables import Cue
from spans import Sentence

_MARKS_PER_BLOCK = 12_000
_PRIOR_PAIRS = 10


class Evidence:
    """Every sentence must have a judgement. Of the detectors, only those named are read."""

    def __init__(self, sentences: Sequence[Sentence], detectors: Sequence[str]) -> None:
        self.sentences, self.detectors = sentences, detectors
        self.blocks = blocks = [Block(some, detectors) for some in _in_blocks(sentences)]

        # One entry per sentence.
        self.length: Ints = self.joined("length")
        self.judges: Ints = self.joined("judges")
        self.is_check: Bools = self.joined("is_check")
        self.is_informative: Bools = self.joined("is_informative")

        # One entry per candidate.
        firsts = np.cumsum([0, *(len(block.length) for block in blocks)])
        self.sentence: Ints = np.concatenate([b.sentence + n for b, n in zip(blocks, firsts, strict=False)])
        self.start: Ints = self.joined("start")
        self.end: Ints = self.joined("end")
        self.support: Floats = self.joined("support")
        self.proposed: Bools = self.joined("proposed")
        self.is_gold: Bools = self.joined("is_gold")
        self.fold: Ints = self.joined("fold")[self.sentence]

    def joined(self, name: str, axis: int = 0) -> NDArray[Any]:
        """Concatenate one of `Block`'s arrays."""
        return np.concatenate([getattr(block, name) for block in self.blocks], axis)

    def by_block(self, values: Floats) -> list[Floats]:
        """Split an array over all the candidates into one array per block."""
        return np.split(values, np.cumsum([len(block.sentence) for block in self.blocks])[:-1])

    @cached_property
    def agreement(self) -> float:
        """How often another judge repeats a mark exactly. It is smoothed toward one half."""
        votes, others = self.joined("votes"), self.judges[self.sentence] - 1
        return float(votes @ (votes - 1) + _PRIOR_PAIRS / 2) / float(votes @ others + _PRIOR_PAIRS)

    @cached_property
    def cues(self) -> list[Cue]:
        return [Cue(values, self.fold) for values in self.joined("cues", axis=1)]


def _in_blocks(sentences: Sequence[Sentence]) -> Iterator[Sequence[Sentence]]:
    """Yield at least one block, even if it is empty."""
    first = marks = 0
    for index, sentence in enumerate(sentences):
        if marks >= _MARKS_PER_BLOCK:
            yield sentences[first:index]
            first, marks = index, 0
        marks += sum(map(len, sentence.annotations.values())) + len(sentence.annotations)
    yield sentences[first:]
