"""The E step: find which candidates are true by belief propagation, and add up the expected counts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from aggregation.arrays import Floats, Ints, total_by, widened
from aggregation.span_model.block import Block, Graph
from aggregation.span_model.boundaries import BAND_OF_WIDTH, BANDS, EXACT, KIND_OF_SLIP, MISSED, SLIPS, WIDTHS
from aggregation.span_model.rates import Counts, Rates, most_stray_share

# HARD_SHARE of the true spans are hard for everyone: the odds of noticing one are multiplied by HARD_NOTICE.
# The share is fixed, because EM would trade it against the players' rates without limit.
HARD_SHARE, HARD_NOTICE = 0.2, 0.15
# Players' errors are correlated, so their evidence is scaled down (see `tempering`), and a slip's further.
CORRELATION, MIN_WEIGHT, SLIP_WEIGHT = 0.25, 0.5, 0.65
_MAX_UNMARKED = 0.8  # So that one candidate never stands for more than five spans.


@dataclass
class Messages:
    """How strongly each candidate competes for each mark, as odds. They carry over between rounds of EM."""

    exact: Floats  # (marks,)
    slip: Floats  # (links,)

    @classmethod
    def initial(cls, block: Block) -> "Messages":
        odds = np.exp(logit(np.clip(block.support, 0.02, 0.98)))
        return cls(10 * odds[block.graph.mark_candidate], np.zeros(len(block.graph.link_mark), np.float32))


class Posterior(NamedTuple):
    truth: Floats  # (candidates,): the probability of being true; on a check sentence, the gold
    crowd: Floats  # (candidates,): the tempered log odds from the marks and the width, without the context
    is_easy: Floats  # (candidates,): the probability of being easy, if true
    is_slip: Floats  # (links,): the probability that the mark is a slip on the candidate, if that is true


class Likelihoods:
    """How well each candidate of a block would explain each mark, under the given rates."""

    def __init__(self, block: Block, rates: Rates) -> None:
        graph = Graph._make(map(widened, block.graph))
        # Keep only this block's players, or the work would grow with players times blocks.
        self.rows, rates = rates.rows(block.players), rates.of(block.players)
        self.block, self.graph, self.rates = block, graph, rates

        # Indices into the flattened `rates.outcomes` and `rates.slips`, (marks,) and (links,).
        mark_band, slot_band = block.band[graph.mark_candidate], block.band[graph.slot_candidate]
        self.mark_outcome = (graph.mark_player * BANDS + mark_band) * 4 + EXACT
        slot_outcome = (graph.slot_player * BANDS + slot_band) * 4
        self.link_outcome = slot_outcome[graph.link_slot] + KIND_OF_SLIP[graph.link_slip]
        self.link_slip = (slot_band * SLIPS)[graph.link_slot] + graph.link_slip

        # (marks,): the probability of making the mark with no true span behind it.
        width_share = rates.stray_widths[block.width_class[graph.mark_candidate]]
        self.stray = rates.strays[graph.mark_player] * width_share

        # How much likelier a mark is as an exact mark, or as a slip, than as a stray mark plus a miss.
        missed = rates.outcomes[..., MISSED]
        against_miss = (rates.outcomes / missed[..., None]).ravel()
        self.exact_ratio = against_miss[self.mark_outcome] / self.stray  # (marks,)
        slip = against_miss[self.link_outcome] * rates.slips.ravel()[self.link_slip] * graph.link_share
        self.slip_ratio = slip / self.stray[graph.link_mark]  # (links,)

        # (sentences, bands): the log probability that a true span is easy, or hard, and all judges miss it.
        missed_if_hard = 1 - (1 - missed) * noticed_if_hard(missed)
        self.missed_easy = np.log(1 - HARD_SHARE) + sum_over_judges(block, np.log(missed))
        self.missed_hard = np.log(HARD_SHARE) + sum_over_judges(block, np.log(missed_if_hard))


class _Ratios(NamedTuple):
    """The likelihood ratios, discounted by how strongly other candidates compete for the same mark."""

    exact: Floats  # (marks,)
    slip: Floats  # (links,)
    slot: Floats  # (slots,): the sum over the slot's links


def update_beliefs(
    likelihoods: Likelihoods, messages: Messages, context: Floats, sweeps: int, caution: float = 1
) -> Posterior:
    """Run belief propagation, updating `messages` in place. `context` is the block's `Context.log_odds`.

    `caution` is how much of the `tempering` applies to the posterior's `truth`.
    """
    block, graph, rates = likelihoods.block, likelihoods.graph, likelihoods.rates
    # The context holds a proposed span's whole prior. Any other is true only if the detectors missed it.
    has_detector = block.has_detector[block.sentence]
    prior = rates.true_widths[block.width_class] * np.where(has_detector, rates.unproposed, 1)
    log_prior = np.log(prior) * ~block.proposed
    # Where a detector voted, tempering would let EM learn the detector's opinion back from itself.
    tempered = tempering(block.judges)[block.sentence]
    weight = np.where(has_detector, 1, 1 - caution * (1 - tempered))
    missed_easy = likelihoods.missed_easy[block.sentence, block.band]
    missed_hard = likelihoods.missed_hard[block.sentence, block.band]

    messages.slip = messages.slip.astype(np.float64)
    for _ in range(sweeps):
        ratios = _discounted_ratios(likelihoods, messages)
        easy = _log_evidence(graph, ratios, missed_easy, notice=1)
        hard = _log_evidence(graph, ratios, missed_hard, notice=HARD_NOTICE)
        crowd = log_prior + np.logaddexp(easy, hard)
        _update_messages(likelihoods, messages, ratios, np.exp(np.clip(crowd + context / weight, -30, 30)))
    messages.slip = messages.slip.astype(np.float32)  # Halves the memory between rounds.

    truth = np.where(block.is_check[block.sentence], block.is_gold, expit(weight * crowd + context))
    is_slip = ratios.slip / (1 + ratios.slot)[graph.link_slot]
    return Posterior(truth, tempered * crowd, expit(easy - hard), is_slip)


def _discounted_ratios(likelihoods: Likelihoods, messages: Messages) -> _Ratios:
    graph = likelihoods.graph
    competition = 1 + messages.exact + total_by(graph.link_mark, messages.slip, len(messages.exact))
    exact = likelihoods.exact_ratio / np.maximum(competition - messages.exact, 1)
    slip = likelihoods.slip_ratio / np.maximum(competition[graph.link_mark] - messages.slip, 1)
    return _Ratios(exact, slip, total_by(graph.link_slot, slip, len(graph.slot_candidate)))


def _log_evidence(graph: Graph, ratios: _Ratios, all_missed: Floats, notice: float) -> Floats:
    """(candidates,): the log likelihood ratio of all judgements, with odds of noticing scaled by `notice`."""
    exact = total_by(graph.mark_candidate, np.log1p(notice * ratios.exact), len(all_missed))
    slips = total_by(graph.slot_candidate, np.log1p(notice * ratios.slot), len(all_missed))
    return all_missed + exact + SLIP_WEIGHT * slips


def _update_messages(likelihoods: Likelihoods, messages: Messages, ratios: _Ratios, odds: Floats) -> None:
    """A message to a mark leaves out what the mark's own judgement added to the candidate's `odds`."""
    graph = likelihoods.graph
    other_odds = odds[graph.mark_candidate] / (1 + ratios.exact)
    messages.exact = _damped(messages.exact, likelihoods.exact_ratio * other_odds / (1 + other_odds))
    # The alternatives to a slip: the candidate is false, or was missed, or another mark is the slip.
    alternatives = ((1 + ratios.slot) / odds[graph.slot_candidate] + 1 + ratios.slot)[graph.link_slot]
    messages.slip = _damped(messages.slip, likelihoods.slip_ratio / np.maximum(alternatives - ratios.slip, 1))


def _damped(old: Floats, new: Floats) -> Floats:
    """Move half way, on a log scale. Undamped, two candidates for the same marks take turns at winning."""
    return np.sqrt((1 + old) * (1 + new)) - 1


def add_expected_counts(counts: Counts, likelihoods: Likelihoods, posterior: Posterior) -> None:
    """Add what the posterior implies about the block's informative sentences to `counts`."""
    block, graph, truth = likelihoods.block, likelihoods.graph, posterior.truth
    informative = block.is_informative[block.sentence]
    unmarked = unmarked_probability(block, likelihoods.rates.outcomes)
    if_easy, true_spans = (truth * informative * _spans_per_candidate(block, each) for each in unmarked)
    slipped = (truth * informative)[graph.slot_candidate][graph.link_slot] * posterior.is_slip  # (links,)

    np.add.at(counts.outcomes, likelihoods.rows, _count_outcomes(likelihoods, posterior, if_easy, slipped))
    counts.slips += total_by(likelihoods.link_slip, slipped, counts.slips.size).reshape(counts.slips.shape)
    _add_strays(counts, likelihoods, (1 - truth) * informative, slipped)
    counts.true_widths += total_by(block.width_class, true_spans, WIDTHS) + block.unmarked_gold.sum(axis=0)
    counts.tokens += float(block.length @ block.is_informative)
    has_detector = block.has_detector[block.sentence]
    counts.unproposed += [true_spans @ (has_detector & ~block.proposed), true_spans @ has_detector]


def _spans_per_candidate(block: Block, unmarked: Floats) -> Floats:
    """(candidates,): how many true spans each true candidate stands for, itself included.

    `unmarked`, (sentences, bands), is the probability that nobody marks a true span exactly. Such a span is
    no candidate, yet the judges missed it, so it must count toward the miss rates and the prior.
    """
    hidden = np.minimum(unmarked[block.sentence, block.band], _MAX_UNMARKED)
    return np.where(block.is_check[block.sentence] | block.proposed, 1, 1 / (1 - hidden))


def unmarked_probability(block: Block, outcomes: Floats) -> tuple[Floats, Floats]:
    """(sentences, bands): the probability that no judge marks a true span exactly: if easy, and in all."""
    easy, hard = (
        np.exp(sum_over_judges(block, np.log1p(-outcomes[..., EXACT] * noticed)))
        for noticed in (1, noticed_if_hard(outcomes[..., MISSED]))
    )
    return easy, (1 - HARD_SHARE) * easy + HARD_SHARE * hard


def _count_outcomes(likelihoods: Likelihoods, posterior: Posterior, spans: Floats, slipped: Floats) -> Floats:
    """(players, bands, 4): how many of the true `spans` were easy, by what each player did with them."""
    block, graph, is_easy = likelihoods.block, likelihoods.graph, posterior.is_easy
    exact = (posterior.truth * block.is_informative[block.sentence] * is_easy)[graph.mark_candidate]
    slips = slipped * is_easy[graph.slot_candidate][graph.link_slot]
    size = likelihoods.rates.outcomes.size
    flat = total_by(likelihoods.mark_outcome, exact, size) + total_by(likelihoods.link_outcome, slips, size)
    outcomes = flat.reshape(-1, BANDS, 4)

    present = total_by(block.sentence * BANDS + block.band, spans * is_easy, len(block.length) * BANDS)
    # On a check sentence, the gold spans that are not candidates are known, and every judge missed them.
    unmarked = block.unmarked_gold @ np.eye(BANDS)[BAND_OF_WIDTH]
    present += (unmarked * expit(likelihoods.missed_easy - likelihoods.missed_hard)).ravel()
    shown = block.judged.T @ present.reshape(-1, BANDS)
    outcomes[..., MISSED] = np.maximum(shown - outcomes.sum(axis=2), 0)
    return outcomes


def _add_strays(counts: Counts, likelihoods: Likelihoods, false: Floats, slipped: Floats) -> None:
    """Count the marks that are neither true nor slips."""
    block, graph, marked = likelihoods.block, likelihoods.graph, likelihoods.graph.mark_candidate
    unexplained = np.maximum(false[marked] - total_by(graph.link_mark, slipped, len(marked)), 0)  # (marks,)
    player = likelihoods.rows[graph.mark_player]
    counts.strays += total_by(player, unexplained, len(counts.strays))
    counts.stray_widths += total_by(block.width_class[marked], unexplained, WIDTHS)
    believable = np.where(block.is_check, 1, most_stray_share(block.judges)) * block.is_informative
    counts.most_strays += total_by(player, believable[block.sentence[marked]], len(counts.strays))
    tokens = block.judged.T @ (block.length * block.is_informative)
    counts.tokens_read += total_by(likelihoods.rows, tokens, len(counts.strays))


def tempering(judges: Ints) -> Floats:
    """The weight of each judge's evidence in a sentence with this many judges."""
    return np.maximum(1 / (1 + CORRELATION * (judges - 1)), MIN_WEIGHT)


def sum_over_judges(block: Block, values: Floats) -> Floats:
    """Sum (players, bands) values over each sentence's judges, giving (sentences, bands)."""
    return np.asarray(block.judged @ values)


def noticed_if_hard(missed: Floats) -> Floats:
    """The probability of noticing a hard span, divided by that of noticing an easy one."""
    return HARD_NOTICE / (missed + HARD_NOTICE * (1 - missed))
