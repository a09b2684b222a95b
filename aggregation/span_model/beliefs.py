"""Learn the players' rates and the context by EM, and use them to say which extents are true."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from aggregation.arrays import Floats, total_by
from aggregation.span_model.boundaries import WIDTHS
from aggregation.span_model.context import Context, ContextLearner
from aggregation.span_model.evidence import Evidence
from aggregation.span_model.inference import Likelihoods, Messages, add_expected_counts, update_beliefs
from aggregation.span_model.rates import Counts, Rates

ROUNDS = 12
_FULL_CAUTION = 0.5  # The `Evidence.agreement` from which EM tempers the evidence fully.
# Sweeps of belief propagation: in a round of EM, which keeps its messages, and from a cold start.
_SWEEPS_IN_ROUND, _SWEEPS_ALONE = 2, 6


class Beliefs(NamedTuple):
    """One value for each candidate. `Posterior` and `Context` define them."""

    truth: Floats
    crowd: Floats
    context: Floats
    features: Floats  # (features, candidates)
    is_slip: list[Floats]  # For each block, (links,).


def learn(evidence: Evidence) -> tuple[Rates, Context]:
    # Those who judged just once share their rates with each other, and with anyone who is yet to come.
    judged = Counter(name for sentence in evidence.sentences for name in sentence.annotations)
    players = sorted(name for name in judged if judged[name] > 1)
    marks = total_by(evidence.joined("width_class"), evidence.joined("votes"), WIDTHS)
    mark_widths = (marks + 0.1) / max(int(evidence.length @ evidence.judges), 1)
    rates, context = Rates.m_step(Counts(players), mark_widths), ContextLearner(evidence)
    # Tempering makes lone marks look partly stray, and where most marks are lone, EM would build on that.
    caution = min(evidence.agreement / _FULL_CAUTION, 1) ** 2
    messages = [Messages.initial(block) for block in evidence.blocks]
    for _ in range(ROUNDS if evidence.is_informative.any() else 0):
        counts, truth = Counts(players), []
        for block, state, odds in zip(
            evidence.blocks, messages, evidence.by_block(context.log_odds), strict=True
        ):
            likelihoods = Likelihoods(block, rates)
            posterior = update_beliefs(likelihoods, state, odds, _SWEEPS_IN_ROUND, caution)
            add_expected_counts(counts, likelihoods, posterior)
            truth.append(posterior.truth)
        rates = Rates.m_step(counts, mark_widths)
        context.m_step(np.concatenate(truth))
    return rates, context.result()


def infer(evidence: Evidence, rates: Rates, context: Context) -> Beliefs:
    features = context.features(evidence)
    log_odds, truth, crowd, is_slip = context.log_odds(features), [], [], []
    for block, odds in zip(evidence.blocks, evidence.by_block(log_odds), strict=True):
        posterior = update_beliefs(Likelihoods(block, rates), Messages.initial(block), odds, _SWEEPS_ALONE)
        truth.append(posterior.truth)
        crowd.append(posterior.crowd)
        is_slip.append(posterior.is_slip.astype(np.float32))
    return Beliefs(np.concatenate(truth), np.concatenate(crowd), log_odds, features, is_slip)
