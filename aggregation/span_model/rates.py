"""The players' rates, and the M step that learns them. Each rate is shrunk toward a more general one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aggregation.arrays import Floats, Ints, normalised, total_by
from aggregation.span_model import boundaries

# Exact, too short, too long and missed, before any data.
PRIOR_OUTCOMES = np.array([0.55, 0.10, 0.07, 0.28])
PRIOR_STRAY_SHARE = 0.15
PRIOR_UNPROPOSED = 0.2  # How often no detector proposes a true span.
# The strength of each prior, in pseudo-observations.
_POOL_CASES, _PLAYER_CASES, _SLIP_CASES, _STRAY_CASES, _SHARE_CASES = 10, 10, 5, 2, 30


class Counts:
    """Expected counts over the informative sentences of all blocks. `Rates` says what each is for."""

    def __init__(self, names: list[str]) -> None:
        self.names, players = names, len(names) + 1
        self.outcomes = np.zeros((players, boundaries.BANDS, 4))
        self.slips = np.zeros((boundaries.BANDS, boundaries.SLIPS))
        self.strays = np.zeros(players)
        self.most_strays = np.zeros(players)  # See `most_stray_share`.
        self.tokens_read = np.zeros(players)
        self.stray_widths = np.zeros(boundaries.WIDTHS)
        self.true_widths = np.zeros(boundaries.WIDTHS)
        self.tokens = 0.0
        self.unproposed = np.zeros(2)  # How many, and out of how many.


@dataclass(frozen=True)
class Rates:
    players: list[str]  # The arrays have one more row, for any other player.
    outcomes: Floats  # (players, bands, 4): the probability of each outcome for an easy true span
    slips: Floats  # (bands, slip classes): the probability of each class, given too short or too long
    strays: Floats  # (players,): stray marks, which no true span explains, per token
    stray_widths: Floats  # (width classes,): the share of stray marks that have any one width of the class
    true_widths: Floats  # (width classes,): the prior probability that a given extent is true
    unproposed: float

    @classmethod
    def m_step(cls, counts: Counts, mark_widths: Floats) -> "Rates":
        """`mark_widths` is the marks per token read, by width class. It sets the priors that need a scale."""
        # A player's rate in a band is the pool's there, times how the player differs from the pool overall.
        pool = normalised(counts.outcomes.sum(axis=0) + _POOL_CASES * PRIOR_OUTCOMES)
        player_prior = _PLAYER_CASES * normalised(counts.outcomes.sum(axis=(0, 1)) + PRIOR_OUTCOMES)
        expected = counts.outcomes.sum(axis=2) @ pool
        difference = (counts.outcomes.sum(axis=1) + player_prior) / (expected + player_prior)
        prior_slips = _SLIP_CASES * _within_groups(boundaries.PRIOR_SLIPS)
        slips = _within_groups(counts.slips.sum(axis=0) + prior_slips)

        prior_tokens = _SHARE_CASES / mark_widths.sum()
        prior_marks = prior_tokens * mark_widths
        stray_widths = counts.stray_widths + PRIOR_STRAY_SHARE * prior_marks
        strays = np.minimum(counts.strays, counts.most_strays)
        stray_rate = (strays.sum() + PRIOR_STRAY_SHARE * _SHARE_CASES) / (
            counts.tokens_read.sum() + prior_tokens
        )
        true_rate = (counts.true_widths + prior_marks) / (counts.tokens + prior_tokens)
        unproposed = counts.unproposed[0] + _SHARE_CASES * PRIOR_UNPROPOSED
        return cls(
            players=counts.names,
            outcomes=normalised(pool * difference[:, None]),
            slips=np.array([_within_groups(band + _SLIP_CASES * slips) for band in counts.slips]),
            strays=(strays + _STRAY_CASES) / (counts.tokens_read + _STRAY_CASES / stray_rate),
            stray_widths=normalised(stray_widths) / boundaries.WIDTHS_IN_CLASS,
            true_widths=true_rate / boundaries.WIDTHS_IN_CLASS,
            unproposed=float(unproposed / (counts.unproposed[1] + _SHARE_CASES)),
        )

    def rows(self, names: Sequence[str]) -> Ints:
        return np.array([self._row.get(name, len(self.players)) for name in names], dtype=int)

    def of(self, names: list[str]) -> "Rates":
        """The rates with one row for each of these players, and no other."""
        rows = self.rows(names)
        return replace(self, players=names, outcomes=self.outcomes[rows], strays=self.strays[rows])

    @cached_property
    def _row(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.players)}


def most_stray_share(judges: Ints) -> Floats:
    """The largest share of a player's marks that is believed to be stray, with this many judges.

    A few judgements cannot show whether a mark that only one of them has is stray, or was missed by
    the others. Left alone, EM drifts toward stray, but real people mostly miss. Many judgements can show it.
    """
    shares: Floats = np.clip(judges / 24, 1 / 4, 1)
    return shares


def _within_groups(weights: Floats) -> Floats:
    totals: Floats = total_by(boundaries.GROUP_OF_SLIP, weights, 0)[boundaries.GROUP_OF_SLIP]
    return weights / totals
