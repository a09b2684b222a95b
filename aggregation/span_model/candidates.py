"""Every block's candidates, end to end: the input's, and then the trials'."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aggregation.arrays import Bools, Floats, Ints
from aggregation.span_model.evidence import Block

_HABIT_RATIO = 0.05


@dataclass(frozen=True)
class Candidates:
    sentence: Ints  # The place in the input; trials come after it.
    start: Ints
    end: Ints
    support: Floats  # The share of its sentence's judges who marked it.
    in_trial: Bools
    gold_label: Ints
    players_nest: bool  # Whether single players often mark one span inside another.
    players_cross: bool  # Whether they often mark spans that cross.
    blocks: list[Block]

    @classmethod
    def of(cls, evidence: Sequence[Block], trials: Sequence[Block]) -> "Candidates":
        # In a flat task two players may mark one span inside another, but one player never does.
        by_one, by_two = np.sum([block.overlapping_pairs for block in evidence], axis=0).T
        players_nest, players_cross = ((by_one + 0.5) / (by_two + 1) > _HABIT_RATIO).tolist()
        sizes = [sum(len(block.sentence) for block in some) for some in (evidence, trials)]
        blocks = [*evidence, *trials]
        return cls(
            sentence=np.concatenate([np.array(block.sentences)[block.sentence] for block in blocks]),
            start=np.concatenate([block.start for block in blocks]),
            end=np.concatenate([block.end for block in blocks]),
            support=np.concatenate([block.votes / block.judges[block.sentence] for block in blocks]),
            in_trial=np.repeat([False, True], sizes),
            gold_label=np.concatenate([block.gold_label for block in blocks]),
            players_nest=players_nest,
            players_cross=players_cross and by_one[1] > 0,
            blocks=blocks,
        )
