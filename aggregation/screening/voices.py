"""A *voice* is the source of a judgement, as far as it can be told: what is tested for being a nuisance.

It is one regular annotator, or a ring of regulars whose answers are identical. Newcomers have too few
judgements to be tested one by one, and a nuisance may come back as a new guest every round. So their judgements
form voices by how they look: by a pattern of positions that recurs, or by how many of them are identical.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from aggregation.arrays import Bools, Ints, codes
from aggregation.screening.answers import Answers, firsts, sizes
from aggregation.tables import joined, keys_of

FEWEST_SENTENCES = 10  # Fewer are no evidence of anything.
# Two regulars may be a ring if this share of their answers with marks are identical.
_IDENTICAL_SHARE = 0.85
_MOST_JUDGES = 30  # Pairs are not counted on a sentence with more, as there would be too many.

GOLD, ANNOTATOR, RING, PATTERN, BLOC, LONE = "gold", "annotator", "ring", "pattern", "bloc", "lone"


@dataclass(frozen=True)
class Voices:
    regulars: dict[str, str]  # Each one's voice. A voice's name is its kind, a space and an identifier.
    returning: list[str]  # The newcomers who judged more than one sentence.
    patterns: list[int]  # The commonest first.

    @classmethod
    def fit(cls, answers: Answers) -> "Voices":
        judged = Counter(answers.names)
        regulars = {
            name: f"{ANNOTATOR} {name}" for name in sorted(judged) if judged[name] >= FEWEST_SENTENCES
        }
        regulars |= _rings(answers, list(regulars))
        returning = sorted(name for name in judged if 1 < judged[name] < FEWEST_SENTENCES)
        chosen = _is_new(answers, regulars) & (answers.marks > 0)
        patterns, counts = np.unique(
            answers.patterns[:, chosen & firsts(answers.content, [~chosen])], return_counts=True
        )
        order = np.argsort(-counts, kind="stable")
        return cls(regulars, returning, patterns[order][counts[order] >= FEWEST_SENTENCES].tolist())

    def of(self, answers: Answers) -> tuple[list[str], Bools]:
        """Each answer's voice, and whether it speaks for the voice, as one of a ring or of a bloc does."""
        voices = [self.regulars.get(name, "") for name in answers.names] + [GOLD] * int(answers.is_gold.sum())
        is_new = _is_new(answers, self.regulars)
        alike, new = sizes(answers.content, is_new), np.flatnonzero(is_new)
        rank, returning = {key: index for index, key in enumerate(self.patterns)}, set(self.returning)
        patterns = answers.patterns[:, new].T.tolist()
        for index, keys, size in zip(new.tolist(), patterns, alike[new].tolist(), strict=True):
            if known := rank.keys() & keys:
                voices[index] = pattern_voice(min(known, key=rank.__getitem__))
            elif size > 1 and answers.marks[index]:
                voices[index] = f"{BLOC} {min(size, 3):.0f}"
            else:
                voices[index] = f"{LONE} {'returning' if answers.names[index] in returning else 'first'}"
        key = np.where(is_new, answers.content, joined(answers.sentence, keys_of(voices)))
        names = keys_of(answers.names + voices[len(answers.names) :])
        return voices, firsts(key, [names, answers.content, -sizes(answers.content, ~answers.is_gold)])


def pattern_voice(key: int) -> str:
    return f"{PATTERN} {key:x}"


def _is_new(answers: Answers, regulars: dict[str, str]) -> Bools:
    is_new = np.zeros(len(answers.sentence), dtype=bool)
    is_new[: len(answers.names)] = [name not in regulars for name in answers.names]
    return is_new


def _rings(answers: Answers, regulars: list[str]) -> dict[str, str]:
    """Group the regulars whose answers are mostly identical. Accepting a detector's spans does not count."""
    code = {name: index for index, name in enumerate(regulars)}
    who = np.full(len(answers.sentence), -1)
    who[: len(answers.names)] = [code.get(name, -1) for name in answers.names]
    counted = (who >= 0) & (np.bincount(answers.sentence)[answers.sentence] <= _MOST_JUDGES)
    own = counted & ~answers.repeats_detectors

    def matrix(chosen: Bools, column: Ints) -> sparse.csr_array:
        entries = np.ones(chosen.sum()), (who[chosen], column[chosen])
        return sparse.csr_array(entries, shape=(len(regulars), len(who) + len(answers.length)))

    judged, marked = matrix(counted, answers.sentence), matrix(own, answers.sentence)
    content = matrix(own, codes(answers.content))
    identical, either = content @ content.T, marked @ judged.T + judged @ marked.T - marked @ marked.T
    linked = (identical >= FEWEST_SENTENCES).multiply(
        identical - _IDENTICAL_SHARE * either + identical * 1e-9 > 0
    )
    _, ring = connected_components(linked, directed=False)
    _, first, size = np.unique(ring, return_index=True, return_counts=True)
    return {
        name: f"{RING} {regulars[first[n]]}" for name, n in zip(regulars, ring, strict=True) if size[n] > 1
    }
