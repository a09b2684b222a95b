"""Test each voice against the *witnesses*: the other voices whose marks depend on the text, and the gold."""

import numpy as np
from numpy.typing import NDArray

from aggregation.arrays import Bools, Ints, distinct, total_by
from aggregation.screening.answers import Answers, sizes
from aggregation.screening.comparing import Comparison, compare
from aggregation.screening.voices import ANNOTATOR, BLOC, FEWEST_SENTENCES, GOLD, LARGE_BLOC, RING, Heard
from aggregation.tables import joined

BLIND, COPY = "blind", "copy"

# A voice follows the text if its mean `Answers.lift` is this many standard errors above 0. It ignores the
# text if the mean is not above 0, or if this share of its answers has one pattern.
_STANDARD_ERRORS, _PATTERN_SHARE = 1.5, 0.85
# How many matching edges must be expected before their absence means anything, and how many show that the
# witnesses agree with each other.
_FEWEST_EXPECTED, _FEWEST_MATCHES = 10, 4
# A voice is blind if its edges are confirmed at less than this share of the witnesses' own rate. The second
# share holds if it ignores the text or its members are identical.
_BLIND_SHARE, _SUSPECT_SHARE = 0.3, 0.5
# One that ignores the text must be confirmed this often, even by a single witness, once it has so many edges.
_LEAST_RATE, _FEWEST_EDGES = 0.1, 20
_SILENT_SHARE = 0.03  # One with this few marks, beside the witnesses', is blind too.
# Identical answers are copies, and not just right, if they miss this share of what the witnesses agree on,
# and agree with the witnesses less than this many times as well as those agree with each other.
_COPY_MISSES, _COPY_AGREEMENT = 0.15, 1.15
_USUAL_SHARE = 0.5


def judge(answers: Answers, heard: Heard) -> dict[str, str]:
    """Return the verdict, `BLIND` or `COPY`, on each voice that has one."""
    names, voice, speaks = heard
    kind = np.array([name.partition(" ")[0] for name in names])
    follows, ignores = _reading(answers, voice, speaks)
    is_witness = speaks & (follows | (kind == GOLD))[voice]
    is_regular = np.isin(kind, [GOLD, ANNOTATOR, RING])
    # Two newcomers often agree on a wrong answer by chance.
    is_joint = (kind == RING) | (np.array(names) == LARGE_BLOC)

    def verdicts(is_witness: Bools) -> NDArray[np.str_]:
        witnesses, found = compare(answers, is_witness)
        by_one, by_two = (found.totals(voice, speaks & (witnesses >= least)) for least in (1, 2))
        return _verdicts(by_one, by_two, ignores, is_joint)

    # Newcomers who agree are in one voice, so the other newcomers are biased witnesses: those who differ.
    # That cannot explain a voice that is heard on most sentences.
    is_fair = is_regular | _is_usual(answers, voice, kind, ~is_regular[voice])
    found = verdicts(is_witness)
    if not is_fair.all():
        found = np.where(is_fair, found, verdicts(is_witness & is_regular[voice]))
    return {
        name: verdict
        for name, verdict in sorted(zip(names, found.tolist(), strict=True))
        if verdict and name != GOLD
    }


def _verdicts(by_one: Comparison, by_two: Comparison, ignores: Bools, is_joint: Bools) -> NDArray[np.str_]:
    """(voices,). The comparisons are each voice's totals where it has a witness, and where it has two."""
    peer_rate = by_two.peer_matches / np.maximum(by_two.peer_edges, 1)
    has_peers = (by_two.answers >= FEWEST_SENTENCES) & (by_two.peer_matches >= _FEWEST_MATCHES)
    expected = peer_rate * by_one.edges
    share = np.where(ignores | is_joint, _SUSPECT_SHARE, _BLIND_SHARE)
    is_unconfirmed = (expected >= _FEWEST_EXPECTED) & (by_one.matches < share * expected)
    is_silent = (by_two.peer_matches >= _FEWEST_EXPECTED) & (by_two.edges < _SILENT_SHARE * by_two.peer_edges)
    is_tested = (by_one.answers >= FEWEST_SENTENCES) & (by_one.edges >= _FEWEST_EDGES)
    is_random = ignores & is_tested & (by_one.matches < _LEAST_RATE * by_one.edges)

    misses = (by_two.agreed >= _FEWEST_EXPECTED) & (by_two.agreed_found < (1 - _COPY_MISSES) * by_two.agreed)
    agreement = 2 * by_two.matches / np.maximum(by_two.edges + by_two.peer_edges, 1)
    is_copy = is_joint & has_peers & misses & (agreement < _COPY_AGREEMENT * peer_rate)
    return np.select([has_peers & (is_unconfirmed | is_silent) | is_random, is_copy], [BLIND, COPY], "")


def _reading(answers: Answers, voice: Ints, speaks: Bools) -> tuple[Bools, Bools]:
    """(voices,): whether its marks follow the text, and whether they ignore it. It may be too soon to say."""
    voices, marked = int(voice.max()) + 1, speaks & (answers.marks > 0)
    commonest = np.zeros(voices)
    for pattern in answers.patterns:
        np.maximum.at(commonest, voice, sizes(joined(voice, pattern), marked))
    is_fixed = commonest >= np.maximum(_PATTERN_SHARE * total_by(voice, marked, voices), FEWEST_SENTENCES)

    answer, lift = answers.edges[0], answers.lift(speaks & ~is_fixed[voice])
    lifts, squares = (total_by(voice[answer], lift**power * speaks[answer], voices) for power in (1, 2))
    return ~is_fixed & (lifts > _STANDARD_ERRORS * np.sqrt(squares)), is_fixed | (lifts <= 0)


def _is_usual(answers: Answers, voice: Ints, kind: NDArray[np.str_], is_new: Bools) -> Bools:
    """(voices,): whether it is heard on most sentences where a newcomer marked something."""
    is_open = total_by(answers.sentence, is_new * answers.marks, 0) > 0
    group = np.where(kind == BLOC, len(kind), np.arange(len(kind)))  # The blocs count as one.
    heard = distinct((group[voice] * len(is_open) + answers.sentence)[is_new & is_open[answers.sentence]])
    sentences = total_by(heard // len(is_open), None, len(kind) + 1)[group]
    return np.asarray(sentences > _USUAL_SHARE * is_open.sum())
