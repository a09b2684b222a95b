"""Split sentences into folds, so that the learner can vote on each fold without having seen it."""

from collections import Counter
from collections.abc import Sequence

from spans import Sentence

FOLDS = 4


def folds(sentences: Sequence[Sentence]) -> list[int]:
    """Deal whole documents to the folds, as a document repeats its names. Equal texts share a fold.

    A document that is larger than a fold should be is cut into runs of sentences.
    """
    most, seen = -(-len(sentences) // FOLDS), Counter[str]()
    part_of: dict[tuple[str, ...], tuple[str, int]] = {}
    for each in sentences:
        part_of.setdefault(tuple(each.tokens), (each.doc, seen[each.doc] // most))
        seen[each.doc] += 1
    parts = [part_of[tuple(each.tokens)] for each in sentences]
    sizes, fold_of = [0] * FOLDS, {}
    for part, size in Counter(parts).most_common():
        fold_of[part] = smallest = sizes.index(min(sizes))
        sizes[smallest] += size
    return [fold_of[part] for part in parts]
