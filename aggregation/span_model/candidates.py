"""The candidates of all blocks, concatenated: first the input's and then the trials' (see `trials`)."""

from collections.abc import Sequence

import numpy as np

from aggregation.span_model.evidence import Block

_MIN_OVERLAP_RATIO = 0.05


class Candidates:
    def __init__(self, evidence: Sequence[Block], trials: Sequence[Block]) -> None:
        self.blocks = blocks = [*evidence, *trials]
        self.sentence = np.concatenate([block.input_index[block.sentence] for block in blocks])
        self.start = np.concatenate([block.start for block in blocks])
        self.end = np.concatenate([block.end for block in blocks])
        self.support = np.concatenate([block.support for block in blocks])
        self.gold_label = np.concatenate([block.gold_label for block in blocks])
        self.in_trial = np.arange(len(self.start)) >= sum(len(block.sentence) for block in evidence)

        # Whether players often nest, or cross, their own marks. In a flat task two players may mark one span
        # inside another, but one player never does.
        by_one, by_two = np.sum([block.overlap_counts for block in evidence], axis=0).T
        nest, cross = ((by_one + 0.5) / (by_two + 1) > _MIN_OVERLAP_RATIO).tolist()
        self.players_nest, self.players_cross = nest, cross and by_one[1] > 0
