"""Training, which moves a ranker only as far as the new examples warrant."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from shellnouns.ranker.cases import Case
from shellnouns.ranker.constituents import constituents
from shellnouns.ranker.content import content
from shellnouns.ranker.equivalence import core
from shellnouns.ranker.fitting import Choice, fit
from shellnouns.ranker.mining import cataphors
from shellnouns.ranker.model import Ranker, load, trees_of, with_trees
from spans import Sentence

# The starting ranker has seen hundreds of examples, so a handful should not overturn it.
_FIRM = 10.0


def train(
    texts: Iterable[Sentence],
    settled: Iterable[Case] = (),
    *,
    start: Ranker | None = None,
    firmness: float = _FIRM,
) -> Ranker:
    """Learn from the cataphoric uses in `texts`, then from the cases whose antecedent is a candidate.

    The weights have a Gaussian prior about those of `start`, by default the shipped ranker, and
    `firmness` is its precision.
    """
    start = start or load()
    counts = {"mined": 0, "settled": 0}

    def counted(choices: Iterable[Choice], name: str) -> Iterator[Choice]:
        for choice in choices:
            counts[name] += 1
            yield choice

    ranker = replace(start, cataphoric=fit(counted(_mined(texts), "mined"), start.cataphoric, firmness))
    anaphoric = fit(counted(_settled(ranker, settled), "settled"), start.anaphoric, firmness)
    return replace(ranker, anaphoric=anaphoric, learned_from=counts)


def _mined(texts: Iterable[Sentence]) -> Iterator[Choice]:
    for tree in trees_of(texts):
        for noun, start, end in cataphors(tree):
            spans = constituents(tree)
            cores = [core(tree.tokens, span.start, span.end) for span in spans]
            if (clause := core(tree.tokens, start, end)) in cores:
                options = [dict.fromkeys(content(tree, span, noun), 1.0) for span in spans]
                yield Choice(options, cores.index(clause))


def _settled(ranker: Ranker, cases: Iterable[Case]) -> Iterator[Choice]:
    for case, trees in with_trees(case for case in cases if case.antecedent):
        options = ranker.options(case, trees)
        right = next((index for index, place in enumerate(options) if case.is_answered_by(place)), None)
        if right is not None:
            yield Choice(list(options.values()), right)
