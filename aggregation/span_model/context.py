"""The prior: what a candidate's cues and detector scores say about it, learned from the current posteriors.

Each value of a cue is scored by how often it was true in *other* sentences, so no candidate confirms itself.
A logistic regression weighs the cues and the detectors, so those that say the same thing share one weight.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from aggregation.arrays import Floats, Ints, codes, compact, total_by
from aggregation.span_model.boundaries import WIDTHS
from aggregation.span_model.cues import CUES
from aggregation.span_model.evidence import Block, split_by_block
from aggregation.span_model.regression import Cases, logistic, weighted_sum

_PSEUDOCOUNT = 5
_PRECISION = 15.0
# Detector scores are clipped to this range. A span that a detector did not propose gets the lower bound.
_SCORE_RANGE = 0.03, 0.999


class Cue:
    """One cue's value for every candidate."""

    def __init__(self, hashes: Ints, sentence: Ints) -> None:
        self.value = compact(codes(hashes))
        self._value_in_sentence = codes(sentence * (int(self.value.max()) + 1) + self.value)

    def sum_elsewhere(self, amounts: Floats) -> Floats:
        """For each candidate, sum `amounts` over the candidates in other sentences that have its value."""
        everywhere, here = total_by(self.value, amounts, 0), total_by(self._value_in_sentence, amounts, 0)
        return np.maximum(everywhere[self.value] - here[self._value_in_sentence], 0)


def _take_cues(blocks: Sequence[Block]) -> list[Cue]:
    """Encode the blocks' hashed cues, and drop the hashes from the blocks to free their memory."""
    sentence = np.concatenate([block.input_index[block.sentence] for block in blocks])
    cues = [Cue(np.concatenate([block.cues[:, cue] for block in blocks]), sentence) for cue in range(CUES)]
    for block in blocks:
        del block.cues
    return cues


class Context:
    """`log_odds` is a proposed span's whole prior. For any other span it is a shift from its width's."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks, self.cues = blocks, _take_cues(blocks)
        self._varying = [cue for cue in self.cues if cue.value.any()]
        self._informative = np.concatenate([block.is_informative[block.sentence] for block in blocks]) * 1.0
        self._proposed = np.concatenate([block.proposed for block in blocks])
        self._width = np.concatenate([block.width_class for block in blocks])
        scores = np.concatenate([block.scores for block in blocks]).T  # (detectors, candidates)
        # Averaged, so that at the start the detectors together count as one well-calibrated detector.
        share = self._proposed / np.maximum((~np.isnan(scores)).sum(axis=0), 1)
        opinions = share * np.nan_to_num(logit(np.clip(scores, *_SCORE_RANGE)))
        # The design matrix has a row for each cue, which `m_step` fills, each detector, and two intercepts.
        fixed = [*opinions, self._proposed, ~self._proposed]
        self._design = np.zeros((len(self._varying) + len(fixed), len(self._width)), dtype=np.float32)
        self._design[len(self._varying) :] = fixed
        self._prior_mean = np.repeat([0.0, 1.0, 0.0], [len(self._varying), len(scores), 2])
        self._weights: Floats = self._prior_mean
        self.log_odds: Floats = opinions.sum(axis=0)

    @property
    def features(self) -> Floats:
        """(cues and detectors, candidates): the design matrix without its intercepts."""
        return self._design[:-2]

    def log_odds_by_block(self) -> list[Floats]:
        return split_by_block(self.log_odds, self._blocks)

    def m_step(self, truth: Floats) -> None:
        """Score each cue's values from the candidates' posteriors, and refit the regression."""
        cases, true = self._informative, truth * self._informative
        base_rate = (true.sum() + 0.5) / (cases.sum() + 1)
        for row, cue in enumerate(self._varying):
            hits = cue.sum_elsewhere(true) + _PSEUDOCOUNT * base_rate
            rate = hits / (cue.sum_elsewhere(cases) + _PSEUDOCOUNT)
            self._design[row] = logit(np.minimum(rate, 1 - 1e-9)) - logit(base_rate)
        unproposed = ~self._proposed
        true_by_width = total_by(self._width, true * unproposed, WIDTHS) + base_rate
        rate_by_width = true_by_width / (total_by(self._width, cases * unproposed, WIDTHS) + 1)
        data = Cases(self._design, truth, offset=logit(rate_by_width)[self._width] * unproposed, weight=cases)
        self._weights = logistic(data, self._prior_mean, _PRECISION, start=self._weights, steps=2)
        self.log_odds = weighted_sum(self._weights, self._design, start=0 * truth)
