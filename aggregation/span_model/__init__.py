"""The default method: a Dawid-Skene model of what each player does with a true span.

It is deterministic, and needs no parse, gold or tuning. `docs/aggregation.md` gives the maths, and the
`evidence` module defines the terms.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from aggregation.arrays import Floats, total_by
from aggregation.result import Silver, within_rule
from aggregation.span_model.boundaries import WIDTHS
from aggregation.span_model.candidates import Candidates
from aggregation.span_model.context import Context
from aggregation.span_model.decision import decide
from aggregation.span_model.doubt import expected_errors
from aggregation.span_model.evidence import Block, Names, build_blocks, is_check, usable_judgements
from aggregation.span_model.inference import Likelihoods, Messages, add_expected_counts, update_beliefs
from aggregation.span_model.labels import infer_labels
from aggregation.span_model.rates import Counts, Rates
from aggregation.span_model.reweighing import reweighed
from aggregation.span_model.trials import run_trials
from spans import Sentence, Span
from spans.overlap import Overlap
from spans.span import ScoredSpans

ROUNDS = 12
_DIGITS = 4


def aggregate(sentences: Sequence[Sentence], seed: int, overlap: Overlap | None) -> Silver:
    names = _names(sentences)
    blocks = list(build_blocks(sentences, names))
    spans = [{} if usable_judgements(each) else _detectors_alone(each, overlap) for each in sentences]
    doubt: Floats = np.array([sum(1 - score for score in kept.values()) for kept in spans], dtype=float)
    if any(len(block.sentence) for block in blocks):
        doubt += _aggregate_judged(spans, sentences, blocks, names, overlap)
    for index, sentence in enumerate(sentences):
        if is_check(sentence):
            gold = (span if any(names.labels) else span.unlabelled() for span in sentence.gold or ())
            spans[index], doubt[index] = within_rule(dict.fromkeys(gold, 1.0), overlap), 0
    return Silver(sentences, spans, doubt.round(_DIGITS).tolist())


def _aggregate_judged(
    spans: list[ScoredSpans],
    sentences: Sequence[Sentence],
    blocks: list[Block],
    names: Names,
    overlap: Overlap | None,
) -> Floats:
    """Write each judged sentence's spans into `spans`, and return every sentence's doubt."""
    context, messages = Context(blocks), [Messages.initial(block) for block in blocks]
    rates = _fit(blocks, messages, context, len(names.players))
    crowd, labels = _predict(blocks, messages, context, rates, names)

    trials = run_trials(sentences, blocks, names, rates, context.log_odds)
    candidates = Candidates(blocks, trials.blocks)
    original = np.concatenate([np.arange(len(crowd)), *trials.originals])  # (candidates,), with the trials'
    crowd, labels = np.concatenate([crowd, *trials.crowd]), labels[original]
    features = (row[original] for row in context.features)
    log_odds = reweighed(candidates, crowd, context.log_odds[original], features)
    probability, kept = decide(candidates, log_odds, labels, overlap)

    label, label_names, shown = labels.argmax(axis=1), list(names.labels), kept & ~candidates.in_trial
    columns = (candidates.sentence, candidates.start, candidates.end, label, probability.round(_DIGITS))
    for index, start, end, code, score in zip(*(column[shown].tolist() for column in columns), strict=True):
        spans[index][Span(start, end, label_names[code])] = score
    return expected_errors(candidates, rates, probability, kept, label, len(spans))


def _fit(blocks: list[Block], messages: list[Messages], context: Context, players: int) -> Rates:
    """Learn the players' rates by EM. `messages` and `context` are updated in place."""
    mark_widths = np.sum([total_by(block.width_class, block.votes, WIDTHS) for block in blocks], axis=0) + 0.1
    mark_widths /= sum(block.length @ block.judges for block in blocks)
    rates = Rates.m_step(Counts(players), mark_widths)
    for _ in range(ROUNDS):
        counts, truth = Counts(players), []
        for block, state, odds in zip(blocks, messages, context.log_odds_by_block(), strict=True):
            likelihoods = Likelihoods(block, rates)
            posterior = update_beliefs(likelihoods, state, odds)
            add_expected_counts(counts, likelihoods, posterior)
            truth.append(posterior.truth)
        rates = Rates.m_step(counts, mark_widths)
        context.m_step(np.concatenate(truth))
    return rates


def _predict(
    blocks: list[Block], messages: list[Messages], context: Context, rates: Rates, names: Names
) -> tuple[Floats, Floats]:
    """Return the crowd's log odds, (candidates,), and the labels' probabilities, (candidates, labels)."""
    crowd, truth, is_slip = [], [], []
    for block, state, odds in zip(blocks, messages, context.log_odds_by_block(), strict=True):
        posterior = update_beliefs(Likelihoods(block, rates), state, odds)
        crowd.append(posterior.crowd)
        truth.append(posterior.truth)
        if len(names.labels) > 1:
            is_slip.append(posterior.is_slip.astype(np.float32))
    return np.concatenate(crowd), infer_labels(blocks, context.cues, np.concatenate(truth), is_slip, names)


def _names(sentences: Sequence[Sentence]) -> Names:
    """Number the labels that players used, and the detectors. A detector's other labels are ignored."""
    labels = {span.label for each in sentences for marks in each.annotations.values() for span in marks}
    detectors = {name for each in sentences for name in each.detectors}
    codes = [{name: code for code, name in enumerate(sorted(some))} for some in (labels or {""}, detectors)]
    return Names(labels=codes[0], detectors=codes[1], players={})


def _detectors_alone(sentence: Sentence, overlap: Overlap | None) -> ScoredSpans:
    """For a sentence with no judgement, keep the spans whose mean detector score is at least one half."""
    mean: ScoredSpans = defaultdict(float)
    for _, found in sorted(sentence.detectors.items()):
        for span, score in found.items():
            mean[span] += score / len(sentence.detectors)
    likely = sorted((span for span in mean if mean[span] >= 0.5), key=lambda span: (-mean[span], span))
    return {span: round(mean[span], _DIGITS) for span in (overlap or Overlap.NESTED).keep_compatible(likely)}
