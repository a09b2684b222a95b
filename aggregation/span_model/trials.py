"""Check sentences as they would look with as few judgements as the others have.

Every player meets the checks, so they gather many judgements. A correction learned from those would be
wrong for a sentence with two, so it is learned from thinned copies, called trials.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aggregation.arrays import Floats, Ints
from aggregation.span_model.evidence import Block, Names, blocks, usable
from aggregation.span_model.inference import Beliefs, e_step
from aggregation.span_model.rates import Counts, Rates
from spans import Sentence

TRIALS_A_CHECK = 4
_ROUNDS = 4


@dataclass(frozen=True)
class Trials:
    blocks: list[Block]  # Their places follow the input's.
    source: Ints  # (candidates,): the same extent among the input's candidates
    crowd: Floats  # (candidates,): the log odds that the remaining marks give


def run_trials(
    sentences: Sequence[Sentence], evidence: Sequence[Block], names: Names, rates: Rates, context: Floats
) -> Trials:
    judges = np.concatenate([block.judges[~block.is_check] for block in evidence])
    checks = [block.sentences[row] for block in evidence for row in np.flatnonzero(block.is_check)]
    if not len(judges) or not checks:
        return Trials([], np.zeros(0, dtype=int), np.zeros(0))
    sizes = np.quantile(judges, (np.arange(TRIALS_A_CHECK) + 0.5) / TRIALS_A_CHECK, method="nearest").tolist()
    copies = [copy for place in checks for copy in _thinned(sentences[place], sizes, names, rates)]

    numbers = _numbers_of_checked(evidence)
    trials, sources, crowds = list(blocks(copies, names)), [], []
    for block in trials:
        copied = np.array(checks)[np.array(block.sentences) // TRIALS_A_CHECK][block.sentence]
        extents = zip(copied.tolist(), block.start.tolist(), block.end.tolist(), strict=True)
        sources.append(np.array([numbers[extent] for extent in extents], dtype=int))
        beliefs = Beliefs.initial(block)
        for _ in range(_ROUNDS):
            e_step(block, beliefs, rates, context[sources[-1]], Counts.zero(len(names.players)))
        crowds.append(beliefs.crowd)
        block.sentences = [len(sentences) + place for place in block.sentences]
    return Trials(trials, np.concatenate(sources), np.concatenate(crowds))


def _thinned(check: Sentence, sizes: list[int], names: Names, rates: Rates) -> list[Sentence]:
    """The draw follows from what was marked and how well, so that names and order cannot matter."""
    answers = sorted(
        usable(check).items(),
        key=lambda answer: (sorted(answer[1]), rates.outcomes[names.players[answer[0]]].prod()),
    )
    chance = random.Random(" ".join(check.tokens).encode(errors="replace"))
    return [
        replace(check, annotations=dict(chance.sample(answers, min(size, len(answers))))) for size in sizes
    ]


def _numbers_of_checked(evidence: Sequence[Block]) -> dict[tuple[int, int, int], int]:
    """Each check sentence's candidates, by place, start and end."""
    numbers, first = {}, 0
    for block in evidence:
        for index in np.flatnonzero(block.is_check[block.sentence]).tolist():
            place = block.sentences[block.sentence[index]]
            numbers[place, int(block.start[index]), int(block.end[index])] = first + index
        first += len(block.sentence)
    return numbers
