"""The ranker: three log-linear models, each of which uses the previous one's score as a feature."""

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
from shellnouns.ranker.priors import CATAPHORIC_FIT, SCORE_BEFORE_READING
from shellnouns.ranker.reader_output import Reading
from shellnouns.ranker.reading import Reader, choose_reader, unless_parsed
from shellnouns.ranker.tree import Tree
from spans import Sentence, language
from spans.batches import batched

SHIPPED = Path(__file__).with_name("english")

_CASES_PARSED_TOGETHER = 16

Spans = dict[Place, Constituent]


@dataclass(frozen=True)
class Ranker:
    """`cataphoric` scores how well a candidate suits the noun, and is learned from mined uses.

    `anaphoric` ranks the candidates. `reading` reranks them, in cases for which `reader` returns an output.
    `learned_from` counts the "mined" uses and "settled" cases in this ranker's last training.
    """

    cataphoric: Weights
    anaphoric: Weights
    learned_from: dict[str, int]
    reading: Weights = field(default_factory=dict)
    reader: Reader = field(default=unless_parsed, compare=False)

    def rank(self, cases: Iterable[Case]) -> Iterator[list[Candidate]]:
        """Yield each case's candidates, best first, with at least one in every sentence."""
        for case, trees in with_trees(cases):
            spans = spans_of(case, trees)
            if self.reading and (reading := self.reader(case)):
                names, features = self.reading_features(case, trees, spans, reading)
                scores = features @ [self.reading.get(name, 0.0) for name in names]
            else:
                scores = self._scores(case, trees, spans)
            probabilities = np.exp(scores - np.logaddexp.reduce(scores))
            candidates = (Candidate(*place, float(p)) for place, p in zip(spans, probabilities, strict=True))
            yield sorted(candidates, key=lambda candidate: -candidate.score)

    def options(self, case: Case, trees: list[Tree], spans: Spans) -> Iterator[dict[str, float]]:
        """Yield each span's features for the `anaphoric` weights."""
        discourse = Discourse(trees, case.anaphor, case.noun)
        for place, span in spans.items():
            own = dict.fromkeys(content(trees[place.sentence], span, case.noun), 1.0)
            context = dict.fromkeys(discourse.context(place.sentence, span), 1.0)
            yield own | context | {CATAPHORIC_FIT: score(self.cataphoric, own)}

    def reading_features(
        self, case: Case, trees: list[Tree], spans: Spans, reading: Reading
    ) -> tuple[list[str], Floats]:
        """Return the feature names for the `reading` weights, and their values, of shape (spans, names)."""
        features = np.column_stack([self._scores(case, trees, spans), reading.features(case, spans)])
        return [SCORE_BEFORE_READING, *reading.names()], features

    def save(self, folder: str | PathLike[str]) -> None:
        storage.write(Path(folder), {name: getattr(self, name) for name in storage.TABLES})

    def _scores(self, case: Case, trees: list[Tree], spans: Spans) -> Floats:
        return np.array([score(self.anaphoric, option) for option in self.options(case, trees, spans)])


def load(folder: str | PathLike[str] | None = None, reader: Reader = unless_parsed) -> Ranker:
    """Load a saved ranker; by default the shipped one."""
    return Ranker(**storage.read(SHIPPED if folder is None else Path(folder)), reader=choose_reader(reader))


def spans_of(case: Case, trees: list[Tree]) -> Spans:
    return {
        Place(index, span.start, span.end): span
        for index, tree in enumerate(trees)
        for span in constituents(tree, case.anaphor[1:] if index == case.anaphor.sentence else None)
    }


def trees_of(sentences: Iterable[Sentence]) -> Iterator[Tree]:
    """Return each sentence's tree. Any parsing is done on copies, so the caller's sentences are unchanged."""
    return map(Tree, language.require_parses(map(replace, sentences), "en", "the shell-noun ranker"))


def with_trees(cases: Iterable[Case]) -> Iterator[tuple[Case, list[Tree]]]:
    for chunk in batched(cases, _CASES_PARSED_TOGETHER):
        trees = trees_of(sentence for case in chunk for sentence in case.sentences)
        for case in chunk:
            yield case, [next(trees) for _ in case.sentences]
