"""Trials are copies of check sentences, thinned to as few judgements as ordinary sentences have.

Every player answers the checks, so they gather many judgements. A correction learned from those would be
wrong for a sentence with two, so it is learned from the trials.
"""

import random
from dataclasses import replace

import numpy as np

from aggregation.span_model.evidence import Evidence
from aggregation.span_model.rates import Rates
from spans import Sentence

TRIALS_PER_CHECK = 4


def trials_of(evidence: Evidence, rates: Rates) -> Evidence:
    judges, copies = evidence.judges[~evidence.is_check], []
    if len(judges):
        quantiles = (np.arange(TRIALS_PER_CHECK) + 0.5) / TRIALS_PER_CHECK
        sizes = np.quantile(judges, quantiles, method="nearest").tolist()
        checks = (sentence for sentence in evidence.sentences if sentence.is_check)
        copies = [copy for check in checks for copy in _thinned(check, sizes, rates)]
    return Evidence(copies, evidence.detectors)


def _thinned(check: Sentence, sizes: list[int], rates: Rates) -> list[Sentence]:
    """Draw one copy of each size. Sorting by marks and rates first keeps names and order from mattering."""
    skill = np.log(rates.of(list(check.annotations)).outcomes).sum(axis=(1, 2)).round(6)
    keys = dict(zip(check.annotations, skill.tolist(), strict=True))
    answers = sorted(check.annotations.items(), key=lambda answer: (sorted(answer[1]), keys[answer[0]]))
    rng = random.Random(" ".join(check.tokens).encode(errors="replace"))
    return [replace(check, annotations=dict(rng.sample(answers, min(size, len(answers))))) for size in sizes]
