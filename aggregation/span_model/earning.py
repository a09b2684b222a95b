"""Which detectors have earned a say beside people."""

from collections.abc import Iterable

import numpy as np

from aggregation.arrays import Floats
from aggregation.span_model.evidence import Evidence
from spans import Sentence

# A detector must be seen on this many sentences that several people judged. A check counts twice.
_FEWEST_TESTS = 20
# There, at one of these thresholds, its F1 must reach this share of a person's.
_THRESHOLDS, _SHARE_OF_A_PERSON = (0.0, 0.2, 0.5), 0.8


def has_enough_tests(seen: Iterable[Sentence]) -> bool:
    """Whether a detector that voted on these sentences can be compared with people."""
    tests = (2 if each.is_check else len(each.annotations) > 1 for each in seen if each.annotations)
    return sum(tests) >= _FEWEST_TESTS


def proven_detectors(evidence: Evidence) -> list[str]:
    """Both are scored against a check's gold, and elsewhere against another judge. Labels play no part."""
    is_check, judges = evidence.is_check[evidence.sentence], evidence.judges[evidence.sentence]
    support, votes = evidence.support, evidence.joined("votes")
    # (candidates,): how often the reference has it, and how often both a person and the reference do.
    reference = np.where(is_check, evidence.is_gold, support)
    both = support * np.where(is_check, evidence.is_gold, (votes - 1) / np.maximum(judges - 1, 1))
    unmarked_gold = evidence.joined("unmarked_gold").sum(axis=1)

    def is_proven(seen: Floats, scores: Floats) -> bool:
        tested = seen * evidence.is_informative
        counted = tested[evidence.sentence]
        wanted = counted @ reference + tested @ unmarked_gold

        def f1(found: Floats, right: Floats) -> float:
            return float(2 * counted @ right / max(counted @ found + wanted, 1))

        best = max(f1(found, found * reference) for found in (1.0 * (scores > each) for each in _THRESHOLDS))
        return best > _SHARE_OF_A_PERSON * f1(support, both)

    columns = evidence.detectors, 1.0 * evidence.joined("seen", axis=1), evidence.joined("scores", axis=1)
    return [
        name
        for name, seen, scores in zip(*columns, strict=True)
        if has_enough_tests(each for each in evidence.sentences if name in each.detectors)
        and is_proven(seen, scores)
    ]
