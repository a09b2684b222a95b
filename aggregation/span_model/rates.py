"""How the players behave, and the M step that learns it. Each rate is shrunk toward a coarser one."""

from dataclasses import dataclass

import numpy as np

from aggregation.arrays import Floats, normalised, total_by
from aggregation.span_model.boundaries import (
    BANDS,
    GROUP_OF_SLIP,
    PRIOR_SLIPS,
    SLIPS,
    WIDTHS,
    WIDTHS_IN_CLASS,
)

# Exact, too short, too long and missed, before any data.
PRIOR_OUTCOMES = np.array([0.55, 0.10, 0.07, 0.28])
PRIOR_STRAY_SHARE = 0.15
# How often a player marks a detector's false span, and how many true spans no detector proposes.
PRIOR_ECHO, PRIOR_UNPROPOSED = 0.1, 0.2
# The weights of the priors, in cases.
_POOL_CASES, _PLAYER_CASES, _SLIP_CASES, _STRAY_CASES, _SHARE_CASES = 10, 10, 5, 2, 30


@dataclass
class Counts:
    """Expected counts over the sentences that teach, summed over the blocks."""

    outcomes: Floats  # (players, bands, 4)
    slips: Floats  # (bands, slips)
    strays: Floats  # (players,)
    tokens_read: Floats  # (players,)
    stray_widths: Floats  # (widths,)
    true_widths: Floats  # (widths,)
    echoes: Floats  # How many, and out of how many.
    unproposed: Floats  # Likewise.
    tokens: float = 0

    @classmethod
    def zero(cls, players: int) -> "Counts":
        return cls(
            outcomes=np.zeros((players, BANDS, 4)),
            slips=np.zeros((BANDS, SLIPS)),
            strays=np.zeros(players),
            tokens_read=np.zeros(players),
            stray_widths=np.zeros(WIDTHS),
            true_widths=np.zeros(WIDTHS),
            echoes=np.zeros(2),
            unproposed=np.zeros(2),
        )


@dataclass(frozen=True)
class Rates:
    outcomes: Floats  # (players, bands, 4): what a player does with a true span
    slips: Floats  # (bands, slips): given too short or too long, which slip
    strays: Floats  # (players,): marks a token that no true span explains
    stray_widths: Floats  # (widths,): their share for each single width
    true_widths: Floats  # (widths,): the chance that a given extent is true
    echo: float
    unproposed: float

    @classmethod
    def m_step(cls, counts: Counts, mark_widths: Floats) -> "Rates":
        """`mark_widths` is the marks a token read, by width. Without counts, the priors follow from it."""
        # A player's rate in a band is the pool's there, times how the player differs from the pool overall.
        pool = normalised(counts.outcomes.sum(axis=0) + _POOL_CASES * PRIOR_OUTCOMES)
        usual = _PLAYER_CASES * normalised(counts.outcomes.sum(axis=(0, 1)) + PRIOR_OUTCOMES)
        expected = counts.outcomes.sum(axis=2) @ pool
        difference = (counts.outcomes.sum(axis=1) + usual) / (expected + usual)
        slips = _within_groups(counts.slips.sum(axis=0) + _SLIP_CASES * _within_groups(PRIOR_SLIPS))

        prior_tokens = _SHARE_CASES / mark_widths.sum()
        prior_marks = prior_tokens * mark_widths
        stray_widths = counts.stray_widths + PRIOR_STRAY_SHARE * prior_marks
        stray_rate = stray_widths.sum() / (counts.tokens_read.sum() + prior_tokens)
        return cls(
            outcomes=normalised(pool * difference[:, None]),
            slips=np.array([_within_groups(band + _SLIP_CASES * slips) for band in counts.slips]),
            strays=(counts.strays + _STRAY_CASES) / (counts.tokens_read + _STRAY_CASES / stray_rate),
            stray_widths=normalised(stray_widths) / WIDTHS_IN_CLASS,
            true_widths=(counts.true_widths + prior_marks) / (counts.tokens + prior_tokens) / WIDTHS_IN_CLASS,
            echo=_share(counts.echoes, PRIOR_ECHO),
            unproposed=_share(counts.unproposed, PRIOR_UNPROPOSED),
        )


def _share(counts: Floats, prior: float) -> float:
    return float((counts[0] + _SHARE_CASES * prior) / (counts[1] + _SHARE_CASES))


def _within_groups(weights: Floats) -> Floats:
    totals: Floats = total_by(GROUP_OF_SLIP, weights, 0)[GROUP_OF_SLIP]
    return weights / totals
