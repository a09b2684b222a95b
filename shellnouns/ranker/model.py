"""The ranker: a model of what nouns contain, inside a model of what anaphors pick, revised by a reader."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np

from shellnouns.ranker import storage
from shellnouns.ranker.cases import Candidate, Case, Place
from shellnouns.ranker.constituents import Constituent, constituents
from shellnouns.ranker.content import content
from shellnouns.ranker.context import Discourse
from shellnouns.ranker.fitting import Floats, Weights, score
from shellnouns.ranker.priors import CATAPHORIC_FIT, SCORE_UNREAD
from shellnouns.ranker.reader_output import Reading
from shellnouns.ranker.reading import Reader, chosen, unless_parsed
from shellnouns.ranker.tree import Tree
from spans import Sentence, language
from spans.batches import batched

SHIPPED = Path(__file__).with_name("english")

_CASES_PARSED_TOGETHER = 16

Spans = dict[Place, Constituent]


@dataclass(frozen=True)
class Ranker:
    """`cataphoric` is learned from mined uses. Its score is one feature of `anaphoric`, which ranks.

    `reading` revises that ranking for the cases that `reader` reads.
    `learned_from` counts the "mined" uses and "settled" cases of the training that made this ranker.
    """

    cataphoric: Weights
    anaphoric: Weights
    learned_from: dict[str, int]
    reading: Weights = field(default_factory=dict)
    reader: Reader = field(default=unless_parsed, compare=False)

    def rank(self, cases: Iterable[Case]) -> Iterator[list[Candidate]]:
        """For each case its candidates, best first, with at least one in every sentence."""
        for case, trees in with_trees(cases):
            spans = spans_of(case, trees)
            if self.reading and (reading := self.reader(case)):
                names, features = self.evidence(case, trees, spans, reading)
                scores = features @ [self.reading.get(name, 0.0) for name in names]
            else:
                scores = self._scores(case, trees, spans)
            shares = np.exp(scores - np.logaddexp.reduce(scores))
            candidates = (Candidate(*place, float(share)) for place, share in zip(spans, shares, strict=True))
            yield sorted(candidates, key=lambda candidate: -candidate.score)

    def options(self, case: Case, trees: list[Tree], spans: Spans) -> Iterator[dict[str, float]]:
        """Each span's features for the `anaphoric` weights."""
        discourse = Discourse(trees, case.anaphor, case.noun)
        for place, span in spans.items():
            own = dict.fromkeys(content(trees[place.sentence], span, case.noun), 1.0)
            context = dict.fromkeys(discourse.context(place.sentence, span), 1.0)
            yield own | context | {CATAPHORIC_FIT: score(self.cataphoric, own)}

    def evidence(
        self, case: Case, trees: list[Tree], spans: Spans, reading: Reading
    ) -> tuple[list[str], Floats]:
        """The names of the features for the `reading` weights, and a row of them for each span."""
        features = np.column_stack([self._scores(case, trees, spans), reading.features(case, spans)])
        return [SCORE_UNREAD, *reading.names()], features

    def save(self, folder: str | PathLike[str]) -> None:
        storage.write(Path(folder), {name: getattr(self, name) for name in storage.TABLES})

    def _scores(self, case: Case, trees: list[Tree], spans: Spans) -> Floats:
        return np.array([score(self.anaphoric, option) for option in self.options(case, trees, spans)])


def load(folder: str | PathLike[str] | None = None, reader: Reader = unless_parsed) -> Ranker:
    """A saved ranker; by default the shipped one."""
    return Ranker(**storage.read(SHIPPED if folder is None else Path(folder)), reader=chosen(reader))


def spans_of(case: Case, trees: list[Tree]) -> Spans:
    return {
        Place(index, span.start, span.end): span
        for index, tree in enumerate(trees)
        for span in constituents(tree, case.anaphor[1:] if index == case.anaphor.sentence else None)
    }


def trees_of(sentences: Iterable[Sentence]) -> Iterator[Tree]:
    """Parses copies of the sentences that lack a parse, so the caller's stay as they were."""
    return map(Tree, language.require_parses(map(replace, sentences), "en", "the shell-noun ranker"))


def with_trees(cases: Iterable[Case]) -> Iterator[tuple[Case, list[Tree]]]:
    for batch in batched(cases, _CASES_PARSED_TOGETHER):
        trees = trees_of(sentence for case in batch for sentence in case.sentences)
        for case in batch:
            yield case, [next(trees) for _ in case.sentences]
