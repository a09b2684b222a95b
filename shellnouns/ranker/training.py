"""Train a ranker, using an existing ranker's weights as the prior."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from shellnouns.ranker.cases import Case
from shellnouns.ranker.constituents import constituents
from shellnouns.ranker.content import content
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.fitting import Choice, Floats, fit, fit_dense
from shellnouns.ranker.mining import cataphors
from shellnouns.ranker.model import Ranker, Spans, load, spans_of, trees_of, with_trees
from shellnouns.ranker.priors import READING
from shellnouns.ranker.tree import Tree
from spans import InputError, Sentence

# The starting ranker has seen hundreds of examples, so a handful should not overturn it.
_PRIOR_PRECISION = 10.0


def train(
    texts: Iterable[Sentence],
    settled: Iterable[Case] = (),
    *,
    start: Ranker | None = None,
    precision: float = _PRIOR_PRECISION,
) -> Ranker:
    """Learn from the cataphoric uses in `texts`, then from the cases whose antecedent is a candidate.

    The weights have a Gaussian prior with the given `precision`, centred on those of `start` (by default
    the shipped ranker). The `reading` weights are not changed.
    """
    start = start or load()
    counts = {"mined": 0, "settled": 0}

    def counted(choices: Iterable[Choice], name: str) -> Iterator[Choice]:
        for choice in choices:
            counts[name] += 1
            yield choice

    ranker = replace(start, cataphoric=fit(counted(_mined(texts), "mined"), start.cataphoric, precision))
    cases = _answerable(settled)
    choices = (Choice(list(ranker.options(case, trees, spans)), right) for case, trees, spans, right in cases)
    anaphoric = fit(counted(choices, "settled"), start.anaphoric, precision)
    return replace(ranker, anaphoric=anaphoric, learned_from=counts)


def train_reading(ranker: Ranker, settled: Iterable[Case], precision: float) -> Ranker:
    """Fit the `reading` weights, which rerank with the reader's output. It takes 2 MB of memory per case."""
    names: list[str] = []
    choices: list[tuple[Floats, int]] = []
    for case, trees, spans, right in _answerable(settled):
        if reading := ranker.reader(case):
            names, features = ranker.reading_features(case, trees, spans, reading)
            choices.append((features, right))
    if not choices:
        raise InputError("the reader could read no case whose antecedent is a candidate")
    return replace(ranker, reading=fit_dense(choices, names, READING, precision))


def _mined(texts: Iterable[Sentence]) -> Iterator[Choice]:
    for tree in trees_of(texts):
        for noun, start, end in cataphors(tree):
            spans = constituents(tree)
            cores = [core(tree.tokens, span.start, span.end) for span in spans]
            if (clause := core(tree.tokens, start, end)) in cores:
                options = [dict.fromkeys(content(tree, span, noun), 1.0) for span in spans]
                yield Choice(options, cores.index(clause))


def _answerable(cases: Iterable[Case]) -> Iterator[tuple[Case, list[Tree], Spans, int]]:
    """Yield the cases whose antecedent is a candidate, each with that candidate's index."""
    for case, trees in with_trees(case for case in cases if case.antecedent):
        spans = spans_of(case, trees)
        right = next((index for index, place in enumerate(spans) if case.is_answered_by(place)), None)
        if right is not None:
            yield case, trees, spans, right
