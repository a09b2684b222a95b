"""The prior: what a candidate's words, tree and detector scores say, learned from the current posteriors.

Each cue's value is scored by how often it was true in *other* sentences, so no candidate confirms itself.
A logistic regression weighs the cues and the detectors, so those that say the same thing share one weight.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from aggregation.arrays import Floats, Ints, codes, compact, total_by
from aggregation.span_model.boundaries import WIDTHS
from aggregation.span_model.cues import TEXT_CUES, TREE_CUES
from aggregation.span_model.evidence import Block
from aggregation.span_model.regression import Cases, logistic

_CUE_CASES = 5
_PRECISION = 15.0
# No detector is believed beyond these scores. A span that it did not propose gets the lower.
_SCORE_RANGE = 0.03, 0.999


class Cue:
    """One cue's value for every candidate."""

    def __init__(self, hashes: Ints, sentence: Ints) -> None:
        self.value = compact(codes(hashes))
        self._here = codes(sentence * (int(self.value.max()) + 1) + self.value)

    def elsewhere(self, amounts: Floats) -> Floats:
        """For each candidate, the sum over those with its value in other sentences."""
        everywhere, here = total_by(self.value, amounts, 0), total_by(self._here, amounts, 0)
        return np.maximum(everywhere[self.value] - here[self._here], 0)


def read_cues(blocks: Sequence[Block]) -> list[Cue]:
    sentence = np.concatenate([np.array(block.sentences)[block.sentence] for block in blocks])
    columns = (np.concatenate([b.cues[:, cue] for b in blocks]) for cue in range(TEXT_CUES + TREE_CUES))
    cues = [Cue(column, sentence) for column in columns]
    for block in blocks:
        block.cues = np.empty(0, dtype=np.int64)
    return cues


class Context:
    """`log_odds` is the whole prior of a detector's span; for any other, a shift from its width's prior."""

    def __init__(self, blocks: Sequence[Block], cues: list[Cue]) -> None:
        self._cues = [cue for cue in cues if cue.value.any()]
        self._teaches = np.concatenate([block.teaches[block.sentence] for block in blocks]) * 1.0
        self._proposed = np.concatenate([block.proposed for block in blocks])
        self._width = np.concatenate([block.width for block in blocks])
        scores = np.concatenate([block.scores for block in blocks]).T
        # Shared out, so that at the start the detectors together count as one whose scores are right.
        share = self._proposed / np.maximum((~np.isnan(scores)).sum(axis=0), 1)
        opinions = share * np.nan_to_num(logit(np.clip(scores, *_SCORE_RANGE)))
        fixed = [*opinions, self._proposed, ~self._proposed]
        self._design = np.zeros((len(self._cues) + len(fixed), len(self._width)), dtype=np.float32)
        self._design[len(self._cues) :] = fixed
        self._centre = np.zeros(len(self._design))
        self._centre[len(self._cues) :][: len(scores)] = 1
        self._weights: Floats = self._centre
        self.log_odds: Floats = opinions.sum(axis=0)

    @property
    def features(self) -> Floats:
        """(cues and detectors, candidates)."""
        return self._design[:-2]

    def m_step(self, truth: Floats) -> None:
        cases, found = self._teaches, truth * self._teaches
        usual = (found.sum() + 0.5) / (cases.sum() + 1)
        for row, cue in enumerate(self._cues):
            rate = (cue.elsewhere(found) + _CUE_CASES * usual) / (cue.elsewhere(cases) + _CUE_CASES)
            self._design[row] = logit(np.minimum(rate, 1 - 1e-9)) - logit(usual)
        others = ~self._proposed
        by_width = (total_by(self._width, found * others, WIDTHS) + usual) / (
            total_by(self._width, cases * others, WIDTHS) + 1
        )
        problem = Cases(self._design, truth, offset=logit(by_width)[self._width] * others, weight=cases)
        self._weights = logistic(problem, self._centre, _PRECISION, start=self._weights, steps=2)
        self.log_odds = sum(
            (weight * row for weight, row in zip(self._weights, self._design, strict=True)), 0 * truth
        )
