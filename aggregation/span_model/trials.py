"""Trials are copies of check sentences, thinned to as few judgements as ordinary sentences have.

Every player answers the checks, so they gather many judgements. A correction learned from those would be
wrong for a sentence with two, so it is learned from the trials.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aggregation.arrays import Floats, Ints
from aggregation.span_model.evidence import Block, Names, build_blocks, usable_judgements
from aggregation.span_model.inference import Likelihoods, Messages, update_beliefs
from aggregation.span_model.rates import Rates
from spans import Sentence

TRIALS_PER_CHECK = 4
_ROUNDS = 4


class Trials(NamedTuple):
    """Each list has one entry per block of trials."""

    blocks: list[Block]  # Their sentences are numbered after the input's.
    originals: list[Ints]  # (candidates,): the index of the same extent among the input's candidates
    crowd: list[Floats]  # (candidates,): the log odds that the remaining marks give


def run_trials(
    sentences: Sequence[Sentence], evidence: Sequence[Block], names: Names, rates: Rates, context: Floats
) -> Trials:
    judges = np.concatenate([block.judges[~block.is_check] for block in evidence])
    checks = np.concatenate([block.input_index[block.is_check] for block in evidence])
    if not len(judges):
        return Trials([], [], [])
    quantiles = (np.arange(TRIALS_PER_CHECK) + 0.5) / TRIALS_PER_CHECK
    sizes = np.quantile(judges, quantiles, method="nearest").tolist()
    copies = [copy for index in checks.tolist() for copy in _thinned(sentences[index], sizes, names, rates)]

    trials, originals = Trials(list(build_blocks(copies, names)), [], []), _check_candidates(evidence)
    for block in trials.blocks:
        check = checks[block.input_index // TRIALS_PER_CHECK][block.sentence]
        keys = zip(check.tolist(), block.start.tolist(), block.end.tolist(), strict=True)
        trials.originals.append(np.array([originals[key] for key in keys], dtype=int))
        likelihoods, messages = Likelihoods(block, rates), Messages.initial(block)
        for _ in range(_ROUNDS):
            posterior = update_beliefs(likelihoods, messages, context[trials.originals[-1]])
        trials.crowd.append(posterior.crowd)
        block.input_index += len(sentences)
    return trials


def _thinned(check: Sentence, sizes: list[int], names: Names, rates: Rates) -> list[Sentence]:
    """Draw one copy of each size. Sorting by marks and rates first keeps names and order from mattering."""
    answers = sorted(
        usable_judgements(check).items(),
        key=lambda answer: (sorted(answer[1]), rates.outcomes[names.players[answer[0]]].prod()),
    )
    rng = random.Random(" ".join(check.tokens).encode(errors="replace"))
    return [replace(check, annotations=dict(rng.sample(answers, min(size, len(answers))))) for size in sizes]


def _check_candidates(evidence: Sequence[Block]) -> dict[tuple[int, int, int], int]:
    """Map (sentence index, start, end) to the candidate's index, for the check sentences."""
    indices, first = {}, 0
    for block in evidence:
        for index in np.flatnonzero(block.is_check[block.sentence]).tolist():
            sentence = int(block.input_index[block.sentence[index]])
            indices[sentence, int(block.start[index]), int(block.end[index])] = first + index
        first += len(block.sentence)
    return indices
