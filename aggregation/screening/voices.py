"""A *voice* is the source of a judgement, as far as it can be told: what is tested for being a nuisance.

It is one regular annotator, or a ring of regulars whose answers are identical. Newcomers have too few
judgements to be tested one by one, and a nuisance may come back as a new guest every round. So their answers
form voices by how they look: a *pattern* of positions that recurs, a *bloc* of identical answers to one
sentence, or *lone* answers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from aggregation.arrays import Bools, Ints, codes, distinct, numbered
from aggregation.screening.answers import Answers, firsts, sizes
from aggregation.tables import Table, joined, keys_of

FEWEST_SENTENCES = 10  # Fewer are no evidence of anything.
# Two regulars may be a ring if over this share of their answers with marks are identical.
_IDENTICAL_SHARE = 0.85
_MOST_JUDGES = 30  # Pairs are not counted on a sentence with more, as there would be too many.

GOLD, ANNOTATOR, RING, PATTERN, BLOC, LONE = "gold", "annotator", "ring", "pattern", "bloc", "lone"
LARGE_BLOC = f"{BLOC} 3"  # Three or more.


class Heard(NamedTuple):
    names: list[str]  # Of the voices.
    voice: Ints  # (answers,)
    speaks: Bools  # (answers,): on a sentence, a ring or some identical newcomers speak through one answer


@dataclass(frozen=True)
class Voices:
    regulars: dict[str, str]  # Each one's voice. A voice's name is its kind, a space and an identifier.
    returning: list[str]  # The newcomers who judged more than one sentence.
    patterns: list[int]  # The commonest first.

    @classmethod
    def fit(cls, answers: Answers) -> "Voices":
        judged = dict(zip(answers.names, np.bincount(answers.annotator).tolist(), strict=False))
        regulars = {
            name: f"{ANNOTATOR} {name}" for name in sorted(judged) if judged[name] >= FEWEST_SENTENCES
        }
        regulars |= _rings(answers, list(regulars))
        returning = sorted(name for name in judged if 1 < judged[name] < FEWEST_SENTENCES)
        marked = np.flatnonzero(_is_new(answers, regulars) & (answers.marks > 0))
        patterns, counts = np.unique(
            answers.patterns[:, marked[firsts(answers.content[marked])]], return_counts=True
        )
        order = np.argsort(-counts, kind="stable")
        return cls(regulars, returning, patterns[order][counts[order] >= FEWEST_SENTENCES].tolist())

    def of(self, answers: Answers) -> Heard:
        returning, is_new = set(self.returning), _is_new(answers, self.regulars)
        names = [
            self.regulars.get(name) or f"{LONE} {'again' if name in returning else 'once'}"
            for name in answers.names
        ]
        names += [GOLD, f"{BLOC} 2", LARGE_BLOC, *map(pattern_voice, self.patterns)]
        voice, alike = answers.annotator, sizes(answers.content, is_new).astype(int)
        in_bloc = is_new & (alike > 1) & ~answers.repeats_detectors
        voice = np.where(in_bloc, len(answers.names) + np.minimum(alike, 3) - 1, voice)
        if self.patterns:
            keys, from_last = np.unique(np.array(self.patterns[::-1], dtype=np.uint64), return_index=True)
            rank = Table(keys, from_last + 1.0).at(answers.patterns.ravel()).reshape(3, -1).max(axis=0)
            # A short sentence cuts a pattern off. If a large bloc marks all of one, the commonest is meant.
            is_cut_off = (alike > 2) & answers.fills_short_sentence & (rank == 0)
            rank[is_cut_off] = len(self.patterns)
            voice = np.where(is_new & (rank > 0), len(names) - rank.astype(int), voice)
        used = distinct(voice)
        names, code = numbered([names[index] for index in used.tolist()])
        voice = code[np.searchsorted(used, voice)]

        # A ring speaks with its commonest answer. Identical answers differ only in their labels and names.
        speaks = np.ones(len(voice), dtype=bool)
        is_ring = np.array([name.startswith(RING) for name in names], dtype=bool)[voice]
        joint = np.flatnonzero(is_ring | is_new & (alike > 1))
        content, name = answers.content[joint], keys_of(answers.names)[answers.annotator[joint]]
        key = np.where(is_ring[joint], joined(answers.sentence[joint], voice[joint]), content)
        speaks[joint] = firsts(key, [name, content, -sizes(content, is_ring[joint])])
        return Heard(names, voice, speaks)


def pattern_voice(key: int) -> str:
    return f"{PATTERN} {key:x}"


def _is_new(answers: Answers, regulars: dict[str, str]) -> Bools:
    return np.array([*(name not in regulars for name in answers.names), False])[answers.annotator]


def _rings(answers: Answers, regulars: list[str]) -> dict[str, str]:
    """Group the regulars whose answers are mostly identical. Accepting a detector's spans does not count."""
    code = {name: index for index, name in enumerate(regulars)}
    who = np.array([*(code.get(name, -1) for name in answers.names), -1])[answers.annotator]
    counted = (who >= 0) & (np.bincount(answers.sentence)[answers.sentence] <= _MOST_JUDGES)
    own = counted & ~answers.repeats_detectors

    def matrix(chosen: Bools, column: Ints) -> sparse.csr_array:
        entries = np.ones(chosen.sum()), (who[chosen], column[chosen])
        return sparse.csr_array(entries, shape=(len(regulars), len(who) + len(answers.length)))

    judged, marked = matrix(counted, answers.sentence), matrix(own, answers.sentence)
    content = matrix(own, codes(answers.content))
    identical, either = content @ content.T, marked @ judged.T + judged @ marked.T - marked @ marked.T
    linked = (identical >= FEWEST_SENTENCES).multiply(identical > _IDENTICAL_SHARE * either)
    _, ring = connected_components(linked, directed=False)
    _, first, size = np.unique(ring, return_index=True, return_counts=True)
    return {
        name: f"{RING} {regulars[first[n]]}" for name, n in zip(regulars, ring, strict=True) if size[n] > 1
    }
