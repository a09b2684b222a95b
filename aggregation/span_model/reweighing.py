"""What the check sentences' gold says that the model's log odds get wrong."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import expit

from aggregation.arrays import Bools, Floats, unroll
from aggregation.span_model.candidates import Candidates
from aggregation.span_model.evidence import Block
from aggregation.span_model.inference import tempering
from aggregation.span_model.regression import Cases, logistic
from aggregation.span_model.trials import TRIALS_A_CHECK

# The precisions of the coefficients' priors, which are centred on no change.
_FIRM, _MIDDLING, _LOOSE = 20.0, 8.0, 0.5

Part = tuple[Floats | Bools, float]


def reweighed(candidates: Candidates, crowd: Floats, context: Floats, cues: Iterable[Floats]) -> Floats:
    """The log odds. `cues` are the context's features, and are read only if a detector voted."""
    odds = crowd + context
    if not candidates.in_trial.any():
        return odds
    parts: list[Part] = [
        (part, _FIRM) for part in (crowd, context, 2 * candidates.support - 1, np.ones(len(odds)))
    ]
    detected = np.concatenate([block.has_detector[block.sentence] for block in candidates.blocks])
    if detected.any():
        more = [*_beside_detectors(candidates, crowd, context), *((cue, _MIDDLING) for cue in cues)]
        parts += [((part * detected).astype(np.float32), precision) for part, precision in more]
    return corrected(odds, parts, candidates.gold_label >= 0, candidates.in_trial)


def corrected(odds: Floats, parts: Sequence[Part], is_right: Bools, known: Bools) -> Floats:
    """The log odds, plus as much of each part as fits the known cases. With few of those, it is little."""
    features, zero = np.array([part[known] for part, _ in parts], dtype=float), np.zeros(len(parts))
    cases = Cases(features, is_right[known] * 1.0, odds[known], np.full(known.sum(), 1 / TRIALS_A_CHECK))
    weights = logistic(cases, zero, np.array([precision for _, precision in parts]), start=zero, steps=12)
    return sum((weight * part for weight, (part, _) in zip(weights, parts, strict=True)), odds)


def _beside_detectors(candidates: Candidates, crowd: Floats, context: Floats) -> list[Part]:
    """EM cannot tell a detector's false span from a true one that is hard to notice, but gold can."""
    blocks, support = candidates.blocks, candidates.support
    proposed = np.concatenate([block.proposed for block in blocks])
    judges = np.concatenate([block.judges[block.sentence] for block in blocks])
    # Flattened, as the uncorrected odds are too sure.
    beliefs = np.split(expit((crowd + context) / 2), np.cumsum([len(b.sentence) for b in blocks])[:-1])
    rivals = np.concatenate([_rivals(*pair) for pair in zip(blocks, beliefs, strict=True)], axis=1)
    width = np.log(candidates.end - candidates.start)
    of_the_odds: list[Floats | Bools] = [crowd, crowd / tempering(judges), context]
    of_the_span: list[Floats | Bools] = [proposed, ~proposed, support == 0, width, *rivals]
    counts = [support * judges, (1 - support) * judges]
    return [(part, _LOOSE) for part in of_the_odds + of_the_span] + [(part, 4 * _LOOSE) for part in counts]


def _rivals(block: Block, belief: Floats) -> Floats:
    """(2, candidates): the belief in the best longer span with its head, and in the best that crosses it."""
    sizes = np.bincount(block.sentence, minlength=len(block.length))
    one, step = unroll(sizes[block.sentence])
    other = (np.cumsum(sizes) - sizes)[block.sentence[one]] + step
    start, end = block.start, block.end
    before, after = start[other] < start[one], end[other] > end[one]
    encloses = (start[other] <= start[one]) & (end[other] >= end[one]) & (before | after)
    same_head = np.where(block.head[one] < 0, ~before, block.head[one] == block.head[other])
    overlaps = (start[one] < end[other]) & (start[other] < end[one])
    crosses = overlaps & (before & (end[other] < end[one]) | after & (start[other] > start[one]))
    best = np.zeros((2, len(belief)))
    for row, is_rival in zip(best, (encloses & same_head, crosses), strict=True):
        np.maximum.at(row, one[is_rival], belief[other[is_rival]])
    return best
