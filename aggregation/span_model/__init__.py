"""The default method: a Dawid-Skene model of what each player does with a true span.

`docs/aggregation.md` gives the maths. It is deterministic, and needs no parse, gold or tuning.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from aggregation.arrays import Floats, total_by
from aggregation.result import Silver, within_rule
from aggregation.span_model.boundaries import WIDTHS
from aggregation.span_model.candidates import Candidates
from aggregation.span_model.context import Context, read_cues
from aggregation.span_model.decision import decide
from aggregation.span_model.doubt import expected_errors
from aggregation.span_model.evidence import Block, Names, blocks, usable
from aggregation.span_model.inference import Beliefs, e_step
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
    evidence = list(blocks(sentences, names))
    spans = [{} if usable(sentence) else _detectors_alone(sentence, overlap) for sentence in sentences]
    doubt: Floats = np.array([sum(1 - score for score in kept.values()) for kept in spans], dtype=float)
    if any(len(block.sentence) for block in evidence):
        doubt += _fill_in(spans, sentences, evidence, names, overlap)
    for place, sentence in enumerate(sentences):
        if sentence.role == "check" and sentence.gold is not None:
            known = sentence.gold if any(names.labels) else map(Span.unlabelled, sentence.gold)
            spans[place], doubt[place] = within_rule(dict.fromkeys(known, 1.0), overlap), 0
    return Silver(sentences, spans, doubt.round(_DIGITS).tolist())


def _fill_in(
    spans: list[ScoredSpans],
    sentences: Sequence[Sentence],
    evidence: list[Block],
    names: Names,
    overlap: Overlap | None,
) -> Floats:
    """Fit the model and write each judged sentence's spans. Returns the doubt."""
    mark_widths = np.sum([total_by(block.width, block.votes, WIDTHS) for block in evidence], axis=0) + 0.1
    mark_widths /= sum(block.length @ block.judges for block in evidence)
    rates = Rates.m_step(Counts.zero(len(names.players)), mark_widths)
    beliefs = [Beliefs.initial(block) for block in evidence]
    cues = read_cues(evidence)
    context = Context(evidence, cues)
    cuts = np.cumsum([len(block.sentence) for block in evidence])[:-1]
    is_labelled = len(names.labels) > 1

    for remaining in reversed(range(ROUNDS + 1)):
        counts, truths, slips = Counts.zero(len(names.players)), [], []
        for block, belief, odds in zip(evidence, beliefs, np.split(context.log_odds, cuts), strict=True):
            posterior = e_step(block, belief, rates, odds, counts)
            truths.append(posterior.truth)
            if is_labelled and not remaining:
                slips.append(posterior.explained.astype(np.float32))
        truth = np.concatenate(truths)
        if remaining:
            rates = Rates.m_step(counts, mark_widths)
            context.m_step(truth)

    labels = infer_labels(
        evidence, cues, truth, slips, len(names.labels), len(names.detectors) + len(names.players)
    )
    trials = run_trials(sentences, evidence, names, rates, context.log_odds)
    every = np.concatenate([np.arange(len(truth)), trials.source])
    candidates, labels = Candidates.of(evidence, trials.blocks), labels[every]
    crowd = np.concatenate([*(belief.crowd for belief in beliefs), trials.crowd])
    odds = reweighed(candidates, crowd, context.log_odds[every], (row[every] for row in context.features))
    probability, kept = decide(candidates, odds, labels, overlap)
    label = labels.argmax(axis=1)

    label_names = list(names.labels)
    columns = (candidates.sentence, candidates.start, candidates.end, label, probability.round(_DIGITS))
    shown = kept & ~candidates.in_trial
    for place, start, end, code, score in zip(*(column[shown].tolist() for column in columns), strict=True):
        spans[place][Span(start, end, label_names[code])] = score
    return expected_errors(candidates, rates, probability, kept, label, len(spans))


def _names(sentences: Sequence[Sentence]) -> Names:
    """The labels are the players'. Where they use none, a detector's labels are ignored."""
    labels = {
        span.label for sentence in sentences for marks in sentence.annotations.values() for span in marks
    }
    detectors = {name for sentence in sentences for name in sentence.detectors}
    return Names(
        *({name: code for code, name in enumerate(sorted(some))} for some in (labels or {""}, detectors))
    )


def _detectors_alone(sentence: Sentence, overlap: Overlap | None) -> ScoredSpans:
    """With no player to learn from, the detectors' mean score."""
    mean: ScoredSpans = defaultdict(float)
    for _, found in sorted(sentence.detectors.items()):
        for span, score in found.items():
            mean[span] += score / len(sentence.detectors)
    likely = sorted((span for span in mean if mean[span] >= 0.5), key=lambda span: (-mean[span], span))
    return {span: round(mean[span], _DIGITS) for span in (overlap or Overlap.NESTED).keep_compatible(likely)}
