"""Choose the spans to keep, and calibrate their probabilities on the trials."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from aggregation.arrays import Bools, Floats, total_by, unroll
from aggregation.span_model.boundaries import BANDS, EXACT, MISSED
from aggregation.span_model.evidence import Evidence
from aggregation.span_model.rates import Rates
from aggregation.span_model.reweighing import Feature, fit_correction
from spans.overlap import Overlap

_MIN_OVERLAP_RATIO = 0.05
_CALIBRATION_PRECISION = 3.0
# The model is overconfident on real crowds, so calibration starts from halved log odds.
CALIBRATION_SLOPE = 0.5
# The cut is at even odds with _EVEN_CUT judges. The detectors together count as _DETECTORS_WORTH judges.
_EVEN_CUT, _CUT_SLOPE, _DETECTORS_WORTH = 4.0, 1.8, 2
# Below this agreement, a judge is worth less.
_USUAL_AGREEMENT = 0.41
_MAX_CUT, _CHECKS_TO_HALVE = 0.5, 10


class Decision(NamedTuple):
    """One value for each candidate."""

    kept: Bools
    label: NDArray[np.object_]
    probability: Floats  # That both the extent and the label are right.

    def is_right(self, trials: Evidence) -> Bools:
        same_label: Bools = trials.joined("gold_label") == self.label
        return self.kept & trials.is_gold & same_label

    def fit_calibration(self, trials: Evidence) -> Floats:
        raw = self._log_odds()[self.kept]
        features: list[Feature] = [(values, _CALIBRATION_PRECISION) for values in (raw, np.ones(len(raw)))]
        return fit_correction(CALIBRATION_SLOPE * raw, features, self.is_right(trials)[self.kept])

    def calibrated(self, weights: Floats) -> "Decision":
        """Platt scaling of the kept spans. Without weights, this only halves their log odds."""
        slope, shift = weights if len(weights) else (0, 0)
        scaled = expit((CALIBRATION_SLOPE + slope) * self._log_odds() + shift)
        return self._replace(probability=np.where(self.kept, scaled, self.probability))

    def _log_odds(self) -> Floats:
        return np.asarray(logit(np.clip(self.probability, 1e-4, 1 - 1e-4)))


@dataclass(frozen=True)
class Rule:
    """Which candidates are kept."""

    nested: float  # See `_support_needed`.
    crossing: float
    highest_cut: float
    judge_worth: float  # Below 1 if the judges seldom agree, as each then finds little.

    @classmethod
    def fit(cls, evidence: Evidence, rates: Rates, overlap: Overlap | None) -> "Rule":
        marks_by_band = total_by(evidence.joined("band"), evidence.joined("votes"), BANDS) + 1
        typical = marks_by_band @ rates.outcomes[-1]
        # How often another judge finds a marked span, exactly or with a slip.
        agreement = evidence.agreement * float(typical[:MISSED].sum() / typical[EXACT])
        return cls(
            *_support_needed(evidence, overlap),
            highest_cut=_MAX_CUT / (1 + int(evidence.is_check.sum()) / _CHECKS_TO_HALVE),
            judge_worth=min(agreement / _USUAL_AGREEMENT, 1) ** 2,
        )

    def decide(
        self, evidence: Evidence, odds: Floats, label: NDArray[np.object_], certainty: Floats
    ) -> Decision:
        """`odds` are the extents' log odds, and `certainty` the probability of each `label`."""
        likely = odds > self._cut(evidence)[evidence.sentence]
        kept, probability = self._winners(evidence, odds, likely), expit(odds) * certainty
        return Decision(kept, label, np.where(likely & ~kept, np.minimum(probability, 0.5), probability))

    def _cut(self, evidence: Evidence) -> Floats:
        """(sentences,): the log odds above which a candidate is kept.

        A span raises the expected F1 if its probability exceeds half that F1, which is low when judges are
        few. With many judges the model is overconfident, as they share mistakes, until checks correct that.
        """
        voices = (
            1 + self.judge_worth * (evidence.judges - 1) + _DETECTORS_WORTH * evidence.joined("has_detector")
        )
        cut: Floats = np.minimum(_CUT_SLOPE * np.log(voices / _EVEN_CUT), self.highest_cut)
        return cut

    def _winners(self, evidence: Evidence, odds: Floats, likely: Bools) -> Bools:
        """Take the likely candidates best first, and skip each one that conflicts with one already taken."""
        offset = (np.cumsum(evidence.length) - evidence.length)[evidence.sentence]
        start, end = (offset + evidence.start)[likely], (offset + evidence.end)[likely]
        support = evidence.support[likely]
        # Candidates are in order of start, so each overlaps those after it that start before its end.
        one, step = unroll(np.searchsorted(start, end) - np.arange(len(start)) - 1)
        other = one + step + 1
        crosses = (start[one] < start[other]) & (end[one] < end[other])
        conflict = support[one] + support[other] <= np.where(crosses, self.crossing, self.nested)
        # Rounded, so that floating-point noise cannot settle a tie. The longer span wins a tie.
        rank = np.argsort(np.lexsort([start, start - end, -odds[likely].round(4)]))
        better, worse = np.sort(rank[np.array([one[conflict], other[conflict]])], axis=0)
        wins, order = [True] * len(start), np.argsort(better)
        for winner, loser in zip(better[order].tolist(), worse[order].tolist(), strict=True):
            wins[loser] = wins[loser] and not wins[winner]
        kept = likely.copy()
        kept[likely] = np.array(wins, dtype=bool)[rank]
        return kept


def _support_needed(evidence: Evidence, overlap: Overlap | None) -> tuple[float, float]:
    """The summed support above which two nested candidates, and two crossing ones, may both be kept.

    Support is the share of the judges who marked a candidate. So a sum above 1 means that some judge marked
    both, and a sum above 1.5 that most did. Otherwise the two are probably rival boundaries of one span.
    """
    # Whether players often nest, or cross, their own marks. In a flat task two players may mark one span
    # inside another, but one player never does.
    by_one, by_two = np.sum([block.overlap_counts for block in evidence.blocks], axis=0).T
    nest, cross = (by_one + 0.5) / (by_two + 1) > _MIN_OVERLAP_RATIO
    always, some_judge, most_judges, never = -1.0, 1 + 1e-9, 1.5, 2.0
    if overlap is None:
        return always if nest else most_judges, most_judges
    nested, crossing = always if nest else some_judge, always if cross and by_one[1] else some_judge
    return never if overlap is Overlap.FLAT else nested, crossing if overlap is Overlap.CROSSING else never
