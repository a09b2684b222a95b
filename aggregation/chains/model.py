"""Weigh each pair of mentions by who linked it and by its words, and then cluster the mentions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit, logit

from aggregation.arrays import Bools, Floats
from aggregation.chains.passages import Passage, as_passages

_ROUNDS = 3
# An annotator's rates are shrunk toward the crowd's by this many true pairs, and this many false ones.
_TRUE_PAIRS, _FALSE_PAIRS = 20, 500
# The rate at which two words are linked is shrunk toward that of their kind of pair by this many passages.
_PASSAGES = 1
# People miss far more links than they invent, so two chains are joined well below a score of one half.
_LEAST_SCORE = 0.3
# A pair's words, and a linker, count as so many annotators. They count less in a crowd that misses less.
_WORD_VOTES, _LINKER_VOTES, _USUALLY_MISSED = 1, 2, 0.15

# (mentions, mentions): for each pair of a passage's mentions, the probability that they are one entity.
Linker: TypeAlias = Callable[[Passage], Floats]


class Reliability(NamedTuple):
    """The shares of the true pairs, and of the other pairs, that an annotator links."""

    found: float
    invented: float


class Link(NamedTuple):
    """A mention, the one before it in its chain, and the probability that it belongs with those before it."""

    mention: int
    antecedent: int
    probability: float


class Chains(NamedTuple):
    chains: list[list[int]]  # In reading order, without chains of one mention.
    links: list[Link]


@dataclass(frozen=True)
class SilverChains:
    passages: list[Chains]
    annotators: dict[str, Reliability]


class _Pairs:
    """Every pair of a passage's mentions. It is made anew for each use, which bounds the memory."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.first, self.second = np.triu_indices(len(passage.mentions), 1)
        self.votes = np.zeros((len(passage.annotations), len(self.first)), dtype=bool)
        for row, chains in zip(self.votes, passage.annotations.values(), strict=True):
            chain_of = np.arange(len(passage.mentions))
            for chain in chains:
                chain_of[chain] = chain[0]
            row[:] = chain_of[self.first] == chain_of[self.second]

    def overlap(self) -> Bools:
        sentence, start, end = np.array(self.passage.mentions).T
        a, b = self.first, self.second
        overlapping: Bools = (sentence[a] == sentence[b]) & (start[a] < end[b]) & (start[b] < end[a])
        return overlapping

    def cues(self) -> list[tuple[Hashable, Hashable]]:
        """Each pair's kind, and for two single words the words themselves, which covers pronouns."""
        words = list(map(self.passage.words, self.passage.mentions))
        pairs = ((words[a], words[b]) for a, b in zip(self.first, self.second, strict=True))
        return [
            (
                (a == b, a[-1] == b[-1], len(a) == len(b) == 1),
                min(a, b) + max(a, b) if len(a) == len(b) == 1 else None,
            )
            for a, b in pairs
        ]

    def weights(self, annotators: Mapping[str, Reliability]) -> tuple[Floats, Floats]:
        """For each annotator, the log likelihood ratio of a link, and minus that of no link."""
        found, invented = np.array([annotators[name] for name in self.passage.annotations]).T
        return np.log(found / invented), np.log((1 - invented) / (1 - found))


def aggregate_chains(
    passages: Iterable[Passage | Mapping[str, Any]], *, linker: Linker | None = None
) -> SilverChains:
    """A passage may be a dict with "sentences", "mentions" and "annotations". No gold is read."""
    given = as_passages(passages)
    judged = [each for each in given if _has_votes(each)]
    annotators, words = _reliabilities(judged), _WordRates(judged)
    need = _need_for_help(judged, annotators)

    def merged(pairs: _Pairs) -> Chains:
        # Together the helpers never outvote a link that everyone has made.
        say = min(need, 2 * len(pairs.votes) / (_WORD_VOTES + _LINKER_VOTES * bool(linker)))
        helpers = [(say * _WORD_VOTES, words.expected(pairs))]
        if linker:
            helpers.append((say * _LINKER_VOTES, linker(pairs.passage)[pairs.first, pairs.second]))
        return _cluster(pairs.passage, _scores(pairs, annotators, helpers))

    return SilverChains([merged(_Pairs(p)) if _has_votes(p) else Chains([], []) for p in given], annotators)


def _need_for_help(passages: Sequence[Passage], annotators: Mapping[str, Reliability]) -> float:
    """From 0 to 1. Only passages with several annotators show how many links the crowd misses."""
    shared = (each.annotations for each in passages if len(each.annotations) > 1)
    found = [annotators[name].found for names in shared for name in names]
    return min((1 - float(np.mean(found))) / _USUALLY_MISSED, 1) if found else 1


def _has_votes(passage: Passage) -> bool:
    return bool(passage.annotations) and len(passage.mentions) > 1


def _reliabilities(passages: Sequence[Passage]) -> dict[str, Reliability]:
    """Dawid and Skene's method, with a pair of mentions as the item."""
    annotators: dict[str, Reliability] = {}
    base_rate = 0.5
    for _ in range(_ROUNDS if passages else 0):
        # For each annotator: the true pairs linked and seen, and the false pairs linked and seen.
        counts: dict[str, Floats] = defaultdict(lambda: np.zeros(4))
        for pairs in map(_Pairs, passages):
            truth = pairs.votes.mean(axis=0)
            if annotators and len(pairs.votes) > 1:
                yes, no = pairs.weights(annotators)
                truth = expit(yes @ pairs.votes - no @ ~pairs.votes + logit(base_rate))
            for name, votes in zip(pairs.passage.annotations, pairs.votes, strict=True):
                counts[name] += [votes @ truth, truth.sum(), votes @ (1 - truth), (1 - truth).sum()]
        crowd = sum(counts.values(), np.array([0.8, 1, 0.01, 1]))  # So that no rate is 0 or 1.
        base_rate = crowd[1] / (crowd[1] + crowd[3])
        annotators = {
            name: Reliability(
                float((own[0] + _TRUE_PAIRS * crowd[0] / crowd[1]) / (own[1] + _TRUE_PAIRS)),
                float((own[2] + _FALSE_PAIRS * crowd[2] / crowd[3]) / (own[3] + _FALSE_PAIRS)),
            )
            for name, own in counts.items()
        }
    return annotators


class _WordRates:
    """How often the crowd links a pair with these cues in other passages. Each passage counts once."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._sums: dict[Hashable, float] = defaultdict(float)
        self._passages = Counter[Hashable]()
        for pairs in map(_Pairs, passages):
            for cue, rate in self._rates_in(pairs, pairs.cues()).items():
                self._sums[cue] += rate
                self._passages[cue] += 1

    def expected(self, pairs: _Pairs) -> Floats:
        own = self._rates_in(pairs, cues := pairs.cues())

        def elsewhere(cue: Hashable, usual: float) -> float:
            return (self._sums[cue] - own[cue] + _PASSAGES * usual) / (self._passages[cue] - 1 + _PASSAGES)

        rates = {
            (kind, words): elsewhere(words, elsewhere(kind, 0)) if words else elsewhere(kind, 0)
            for kind, words in set(cues)
        }
        return np.array([rates[each] for each in cues])

    @staticmethod
    def _rates_in(pairs: _Pairs, cues: list[tuple[Hashable, Hashable]]) -> dict[Hashable, float]:
        shares: dict[Hashable, list[float]] = defaultdict(list)
        for both, share in zip(cues, pairs.votes.mean(axis=0).tolist(), strict=True):
            for cue in filter(None, both):
                shares[cue].append(share)
        return {cue: sum(values) / len(values) for cue, values in shares.items()}


def _scores(
    pairs: _Pairs, annotators: Mapping[str, Reliability], helpers: Sequence[tuple[float, Floats]]
) -> Floats:
    """(mentions, mentions): the weighted share of the votes for each pair. Each helper has so many votes."""
    yes, no = (np.maximum(each, 0.01) for each in pairs.weights(annotators))
    support, against = yes @ pairs.votes, (no * yes.mean() / no.mean()) @ ~pairs.votes
    people = len(pairs.votes)
    score = people * support / (support + against) + sum(votes * each for votes, each in helpers)
    score /= people + sum(votes for votes, _ in helpers)
    # A phrase seldom means the same as one inside it. People who link them have mostly picked the wrong one.
    score[pairs.overlap() & ~pairs.votes.all(axis=0)] -= 1
    square = np.zeros((len(pairs.passage.mentions),) * 2)
    square[pairs.first, pairs.second] = square[pairs.second, pairs.first] = score
    return square


def _cluster(passage: Passage, scores: Floats) -> Chains:
    """Join the two chains with the best mean score between them, for as long as that is good enough."""
    from scipy.cluster.hierarchy import fcluster, linkage

    distances = 1 - scores[np.triu_indices(len(scores), 1)]
    numbers = fcluster(linkage(distances.clip(min=0), "average"), 1 - _LEAST_SCORE, "distance")
    members = defaultdict(list)
    for index in sorted(range(len(scores)), key=passage.mentions.__getitem__):
        members[numbers[index]].append(index)
    chains = [chain for chain in members.values() if len(chain) > 1]
    links = [
        Link(chain[at], chain[at - 1], round(float(scores[chain[at], chain[:at]].clip(0, 1).mean()), 4))
        for chain in chains
        for at in range(1, len(chain))
    ]
    return Chains(chains, links)
