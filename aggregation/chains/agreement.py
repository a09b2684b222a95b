"""How far annotators agree on chains."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import permutations
from typing import Any, NamedTuple

from aggregation.agreement import Alpha, alpha
from aggregation.chains.passages import Passage, as_passages
from spans import InputError, chains


class ChainAgreement(NamedTuple):
    passages: int
    pairwise: chains.ChainScore  # Each annotator against each other one.
    alpha: Alpha  # By the MASI distance. A mention's value is the set of the others in its chain.


def measure_agreement(passages: Iterable[Passage | Mapping[str, Any]]) -> ChainAgreement:
    shared = [each for each in as_passages(passages) if len(each.annotations) > 1]
    if not shared:
        raise InputError("no passage has the chains of two annotators")
    pairwise = chains.score(pair for each in shared for pair in permutations(each.annotations.values(), 2))
    units = (unit for number, each in enumerate(shared) for unit in _units(number, each))
    return ChainAgreement(len(shared), pairwise, alpha(units, "masi"))


def _units(number: int, passage: Passage) -> Iterator[list[frozenset[tuple[int, int]]]]:
    answers = [
        {mention: chain for chain in each for mention in chain} for each in passage.annotations.values()
    ]
    for mention in range(len(passage.mentions)):
        yield [
            frozenset((number, other) for other in each.get(mention, ()) if other != mention)
            for each in answers
        ]
