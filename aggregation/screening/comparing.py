"""Compare each answer with the witnesses on its sentence, by the marks' starts and ends."""

from typing import NamedTuple

import numpy as np

from aggregation.arrays import Bools, Floats, Ints, total_by
from aggregation.screening.answers import Answers


class Comparison(NamedTuple):
    """One value for each answer. An answer is no witness for itself, and chance matches are subtracted."""

    answers: Floats  # 1, so that totals count them.
    edges: Floats  # See `Answers.edges`.
    matches: Floats  # Its edges that one witness has too, on average.
    peer_edges: Floats  # The edges that one witness has, on average.
    peer_matches: Floats  # The edges that two witnesses share, on average.
    agreed: Floats  # The edges that at least two witnesses, and over half of them, have.
    agreed_found: Floats  # Of those, how many it has.

    def totals(self, group: Ints, counted: Bools) -> "Comparison":
        return Comparison(*(total_by(group, column * counted, 0) for column in self))


def compare(answers: Answers, is_witness: Bools) -> tuple[Floats, Comparison]:
    """Also returns how many witnesses each answer has."""
    (answer, place), sentence = answers.edges, answers.sentence

    def of_others(values: Floats | float) -> Floats:
        own = values * is_witness
        others: Floats = total_by(sentence, own, 0)[sentence] - own
        return others

    witnesses, inside = of_others(1.0), answers.total(answer, None)
    votes = total_by(place, is_witness[answer], 0)[place]
    other_votes = votes - is_witness[answer]
    chance = inside * of_others(inside) / np.maximum(2 * (answers.length[sentence] - 1), 1)
    matches = answers.total(answer, other_votes) - chance
    peer_matches = (of_others(matches) - matches * is_witness) / np.maximum(witnesses * (witnesses - 1), 1)

    # A place that an answer lacks has all its votes from others.
    def is_agreed(votes: Floats, witnesses: Floats) -> Bools:
        return (votes > 1) & (2 * votes > witnesses)

    everyone = (witnesses + is_witness)[answer]
    agreed_by_all = is_agreed(votes, everyone)
    in_sentence = total_by(
        sentence[answer], agreed_by_all * is_witness[answer] / np.maximum(votes, 1), len(answers.length)
    )
    found = answers.total(answer, is_agreed(other_votes, witnesses[answer]))
    agreed = found + in_sentence[sentence] - answers.total(answer, agreed_by_all)
    each = np.maximum(witnesses, 1)
    columns = inside, matches / each, of_others(inside) / each, peer_matches, agreed, found
    return witnesses, Comparison(np.ones(len(inside)), *columns)
