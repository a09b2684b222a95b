"""The E step: which candidates are true, by belief propagation over "which true span explains this mark?"."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from aggregation.arrays import Floats, Ints, total_by
from aggregation.span_model.boundaries import (
    BAND_OF_WIDTH,
    BANDS,
    EXACT,
    KIND_OF_SLIP,
    MISSED,
    SLIPS,
    WIDTHS,
)
from aggregation.span_model.evidence import Block
from aggregation.span_model.rates import Counts, Rates

# This share of the true spans is hard for everyone, and on those the odds of noticing fall to this factor.
# The share is not learned, as EM trades it against the players' rates without limit.
HARD_SHARE, HARD_NOTICE = 0.2, 0.15
# Players err alike, so each of n counts 1 / (1 + CORRELATION * (n - 1)). A slip counts for less again.
CORRELATION, LEAST_WEIGHT, SLIP_WEIGHT = 0.25, 0.5, 0.65
SWEEPS = 3


@dataclass
class Beliefs:
    """A block's state. A claim says how strongly a candidate wants a mark, and lasts between rounds."""

    exact_claim: Floats  # (marks,)
    slip_claim: Floats  # (links,)
    crowd: Floats  # (candidates,): the log odds that the marks and the width give

    @classmethod
    def initial(cls, block: Block) -> "Beliefs":
        support = np.clip(block.votes / block.judges[block.sentence], 0.02, 0.98)
        slip_claim = np.zeros(len(block.link_mark), dtype=np.float32)
        return cls(10 * np.exp(logit(support))[block.marked], slip_claim, logit(support))


@dataclass(frozen=True)
class Posterior:
    truth: Floats  # (candidates,); on a check sentence, the gold
    explained: Floats  # (links,): given that the candidate is true, the chance that this is its slip


def e_step(block: Block, beliefs: Beliefs, rates: Rates, context: Floats, counts: Counts) -> Posterior:
    """Update the beliefs and add the block's expected counts. `context` is the prior's log odds ratio."""
    candidates, marks, slots = len(block.sentence), len(block.marked), len(block.slot_candidate)
    # Indexing is much faster with native integers than with the compact ones that are stored.
    marked, link_mark, link_slot, slot_candidate, link_slip = (
        array.astype(np.intp)
        for array in (block.marked, block.link_mark, block.link_slot, block.slot_candidate, block.link_slip)
    )
    marker, slot_player = block.marker.astype(np.intp), block.slot_player.astype(np.intp)
    band = BAND_OF_WIDTH[block.width]
    # Only this block's players, or the work would grow with players times blocks.
    players = block.players
    rates = replace(rates, outcomes=rates.outcomes[players], strays=rates.strays[players])

    # How much likelier each mark is as an exact mark, or as a slip, than as a stray beside a miss.
    missed = rates.outcomes[..., MISSED]
    against_miss = (rates.outcomes / missed[..., None]).ravel()
    stray = rates.strays[marker] * rates.stray_widths[block.width[marked]]
    stray += rates.echo * block.proposed[marked]
    mark_cell = (marker * BANDS + band[marked]) * 4 + EXACT
    link_cell = ((slot_player * BANDS + band[slot_candidate]) * 4)[link_slot] + KIND_OF_SLIP[link_slip]
    link_kernel = (band[slot_candidate] * SLIPS)[link_slot] + link_slip
    exact_ratio = against_miss[mark_cell] / stray
    slip_ratio = (
        against_miss[link_cell] * rates.slips.ravel()[link_kernel] * block.link_share / stray[link_mark]
    )

    # The prior of a detector's span is all in the context. Any other has to be one that the detectors missed.
    detected = block.has_detector[block.sentence]
    base = np.log(rates.true_widths[block.width] * np.where(detected, rates.unproposed, 1)) * ~block.proposed
    # Beside a detector, tempered marks would let EM learn the detector's opinion back from itself.
    tempered = tempering(block.judges)[block.sentence]
    weight = np.where(detected, 1, tempered)
    silences = _silences(block, missed)
    easy_silence, hard_silence = (silence[block.sentence, band] for silence in silences)
    exact_claim = beliefs.exact_claim
    slip_claim: Floats = beliefs.slip_claim.astype(np.float64)
    for _ in range(SWEEPS):
        # A mark counts for a candidate only so far as no other candidate claims it.
        claimed = 1 + exact_claim + total_by(link_mark, slip_claim, marks)
        exact = exact_ratio / np.maximum(claimed - exact_claim, 1)
        slip = slip_ratio / np.maximum(claimed[link_mark] - slip_claim, 1)
        in_slot = total_by(link_slot, slip, slots)

        easy, hard = (
            silence
            + total_by(marked, np.log1p(notice * exact), candidates)
            + SLIP_WEIGHT * total_by(slot_candidate, np.log1p(notice * in_slot), candidates)
            for silence, notice in [(easy_silence, 1), (hard_silence, HARD_NOTICE)]
        )
        crowd = base + np.logaddexp(easy, hard)
        odds = np.exp(np.clip(crowd + context / weight, -30, 30))

        # Each claim leaves out what its own judgement said of the candidate.
        without = odds[marked] / (1 + exact)
        exact_claim = _damped(exact_claim, exact_ratio * without / (1 + without))
        floor = ((1 + in_slot) / odds[slot_candidate] + 1 + in_slot)[link_slot]
        slip_claim = _damped(slip_claim, slip_ratio / np.maximum(floor - slip, 1))

    beliefs.exact_claim, beliefs.slip_claim = exact_claim, slip_claim.astype(np.float32)
    beliefs.crowd = tempered * crowd
    checked = block.is_check[block.sentence]
    truth = np.where(checked, block.gold_label >= 0, expit(weight * crowd + context))
    explained = slip / (1 + in_slot)[link_slot]

    # A true span that nobody marked exactly is no candidate, yet it was missed. Seen ones stand for those.
    nobody = np.exp(judges_total(block, np.log1p(-rates.outcomes[..., EXACT])))[block.sentence, band]
    nobody = np.minimum(nobody, 0.8)
    unseen = np.where(checked | block.proposed, 0, truth * nobody / (1 - nobody))

    teaches = block.teaches[block.sentence]
    found, lost, false = truth * teaches, unseen * teaches, (1 - truth) * teaches
    is_easy = expit(easy - hard)
    slipped = found[slot_candidate][link_slot] * explained
    outcomes = total_by(mark_cell, (found * is_easy)[marked], rates.outcomes.size)
    outcomes += total_by(link_cell, slipped * is_easy[slot_candidate][link_slot], rates.outcomes.size)
    outcomes = outcomes.reshape(rates.outcomes.shape)
    offered = total_by(block.sentence * BANDS + band, (found + lost) * is_easy, len(block.length) * BANDS)
    # On a check sentence the spans that are no candidate are known, and count against its judges.
    unmarked = block.unmarked_gold @ np.eye(BANDS)[BAND_OF_WIDTH]
    offered += (unmarked * expit(silences[0] - silences[1])).ravel()
    faced = np.zeros((len(rates.strays), BANDS))
    np.add.at(faced, block.judge, offered.reshape(-1, BANDS)[block.judged])
    outcomes[..., MISSED] = np.maximum(faced - outcomes.sum(axis=2), 0)
    unexplained = np.maximum(false[marked] - total_by(link_mark, slipped, marks), 0)
    echoes = unexplained * rates.echo * block.proposed[marked] / stray

    counts.outcomes[players] += outcomes
    counts.slips += total_by(link_kernel, slipped, counts.slips.size).reshape(counts.slips.shape)
    counts.strays[players] += total_by(marker, unexplained - echoes, len(players))
    counts.stray_widths += total_by(block.width[marked], unexplained - echoes, WIDTHS)
    counts.true_widths += total_by(block.width, found + lost, WIDTHS) + block.unmarked_gold.sum(axis=0)
    counts.tokens += float(block.length @ block.teaches)
    read = (block.length * block.teaches)[block.judged]
    counts.tokens_read[players] += total_by(block.judge, read, len(players))
    counts.echoes += [echoes.sum(), (false * block.proposed) @ block.judges[block.sentence]]
    counts.unproposed += [(found + lost) @ (detected & ~block.proposed), (found + lost) @ detected]
    return Posterior(truth, explained)


def tempering(judges: Ints) -> Floats:
    return np.maximum(1 / (1 + CORRELATION * (judges - 1)), LEAST_WEIGHT)


def judges_total(block: Block, by_player_and_band: Floats) -> Floats:
    """(sentences, bands): the sum over each sentence's judges."""
    sums = [total_by(block.judged, column[block.judge], len(block.length)) for column in by_player_and_band.T]
    return np.array(sums).T


def noticed_if_hard(missed: Floats) -> Floats:
    """By what factor a hard span is noticed less often than an easy one."""
    return HARD_NOTICE / (missed + HARD_NOTICE * (1 - missed))


def _silences(block: Block, missed: Floats) -> tuple[Floats, Floats]:
    """(sentences, bands): the log chance that a true span is easy, or hard, and that all miss it."""
    missed_if_hard = 1 - (1 - missed) * noticed_if_hard(missed)
    return (
        np.log(1 - HARD_SHARE) + judges_total(block, np.log(missed)),
        np.log(HARD_SHARE) + judges_total(block, np.log(missed_if_hard)),
    )


def _damped(old: Floats, new: Floats) -> Floats:
    """Half way, in logs. Undamped, two rivals for the same marks take turns at winning."""
    return np.sqrt((1 + old) * (1 + new)) - 1
