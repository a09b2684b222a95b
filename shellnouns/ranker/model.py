"""The ranker: a model of what nouns contain, inside a model of what anaphors pick."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path

from shellnouns.ranker import storage
from shellnouns.ranker.cases import Candidate, Case, Place
from shellnouns.ranker.constituents import constituents
from shellnouns.ranker.content import content
from shellnouns.ranker.context import Discourse
from shellnouns.ranker.fitting import Weights, score
from shellnouns.ranker.priors import CATAPHORIC_FIT
from shellnouns.ranker.tree import Tree
from spans import Sentence, language
from spans.batches import batched

SHIPPED = Path(__file__).with_name("english")

_CASES_PARSED_TOGETHER = 16


@dataclass(frozen=True)
class Ranker:
    """`cataphoric` is learned from mined uses. Its score is one feature of `anaphoric`, which ranks.

    `learned_from` counts the "mined" uses and "settled" cases of the training that made this ranker.
    """

    cataphoric: Weights
    anaphoric: Weights
    learned_from: dict[str, int]

    def rank(self, cases: Iterable[Case]) -> Iterator[list[Candidate]]:
        """For each case its candidates, best first, with at least one in every sentence."""
        for case, trees in with_trees(cases):
            options = self.options(case, trees)
            scores = {place: score(self.anaphoric, option) for place, option in options.items()}
            best = max(scores.values())
            total = sum(math.exp(value - best) for value in scores.values())
            ranked = sorted(scores, key=scores.__getitem__, reverse=True)
            yield [Candidate(*place, math.exp(scores[place] - best) / total) for place in ranked]

    def options(self, case: Case, trees: list[Tree]) -> dict[Place, dict[str, float]]:
        """Every candidate with its features."""
        discourse = Discourse(trees, case.anaphor, case.noun)
        options = {}
        for index, tree in enumerate(trees):
            for span in constituents(tree, case.anaphor[1:] if index == case.anaphor.sentence else None):
                own = dict.fromkeys(content(tree, span, case.noun), 1.0)
                context = dict.fromkeys(discourse.context(index, span), 1.0)
                fit = {CATAPHORIC_FIT: score(self.cataphoric, own)}
                options[Place(index, span.start, span.end)] = own | context | fit
        return options

    def save(self, folder: str | PathLike[str]) -> None:
        storage.write(Path(folder), asdict(self))


def load(folder: str | PathLike[str] | None = None) -> Ranker:
    """A saved ranker; by default the shipped one."""
    return Ranker(**storage.read(SHIPPED if folder is None else Path(folder)))


def trees_of(sentences: Iterable[Sentence]) -> Iterator[Tree]:
    """Parses copies of the sentences that lack a parse, so the caller's stay as they were."""
    return map(Tree, language.require_parses(map(replace, sentences), "en", "the shell-noun ranker"))


def with_trees(cases: Iterable[Case]) -> Iterator[tuple[Case, list[Tree]]]:
    for batch in batched(cases, _CASES_PARSED_TOGETHER):
        trees = trees_of(sentence for case in batch for sentence in case.sentences)
        for case in batch:
            yield case, [next(trees) for _ in case.sentences]
