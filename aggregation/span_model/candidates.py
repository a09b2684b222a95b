"""Every block's candidates, end to end: the input's, and then the trials'."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aggregation.arrays import Bools, Floats, Ints
from aggregation.span_model.evidence import Block

_NESTING_RATIO = 0.05


@dataclass(frozen=True)
class Candidates:
    sentence: Ints  # The place in the input; trials come after it.
    start: Ints
    end: Ints
    support: Floats  # The share of its sentence's judges who marked it.
    in_trial: Bools
    gold_label: Ints
    nests: bool
    blocks: list[Block]

    @classmethod
    def of(cls, evidence: Sequence[Block], trials: Sequence[Block]) -> "Candidates":
        together, mixed = np.sum([block.nesting for block in evidence], axis=0)
        sizes = [sum(len(block.sentence) for block in some) for some in (evidence, trials)]
        blocks = [*evidence, *trials]
        return cls(
            sentence=np.concatenate([np.array(block.sentences)[block.sentence] for block in blocks]),
            start=np.concatenate([block.start for block in blocks]),
            end=np.concatenate([block.end for block in blocks]),
            support=np.concatenate([block.votes / block.judges[block.sentence] for block in blocks]),
            in_trial=np.repeat([False, True], sizes),
            gold_label=np.concatenate([block.gold_label for block in blocks]),
            # In a flat task two players may mark one span inside another, but one player never does.
            nests=(together + 0.5) / (mixed + 1) > _NESTING_RATIO,
            blocks=blocks,
        )
