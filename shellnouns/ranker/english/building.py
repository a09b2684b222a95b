"""Build the shipped ranker from a treebank with coreference."""

from dataclasses import dataclass, replace
from pathlib import Path

from shellnouns.ranker import Case, Ranker, priors, train
from shellnouns.ranker.english.coreference import cases_in
from shellnouns.ranker.reading import Reader
from shellnouns.ranker.training import train_reading
from spans import InputError, Sentence, formats, language

_PRIOR_PRECISION = 8.0


@dataclass
class Treebank:
    """Texts and cases with gold trees.

    `cases` have real anaphors; `clauses` are the other mentions that are clauses.
    """

    texts: list[Sentence]
    cases: list[Case]
    clauses: list[Case]

    @classmethod
    def read(cls, folder: Path) -> "Treebank":
        documents = sorted(folder.rglob("*.conllu"))
        if not documents:
            raise InputError(f"{folder} holds no .conllu files")
        treebank = cls([], [], [])
        for document in documents:
            treebank.texts += formats.read(document)
            cases, clauses = cases_in(document)
            treebank.cases += cases
            treebank.clauses += clauses
        return treebank

    def without(self, documents: set[str]) -> "Treebank":
        def others(cases: list[Case]) -> list[Case]:
            return [case for case in cases if case.sentences[0].doc not in documents]

        texts = [sentence for sentence in self.texts if sentence.doc not in documents]
        return Treebank(texts, others(self.cases), others(self.clauses))

    def reparsed(self) -> "Treebank":
        def reparse(cases: list[Case]) -> list[Case]:
            return [replace(case, sentences=_reparsed(case.sentences)) for case in cases]

        return Treebank(_reparsed(self.texts), reparse(self.cases), reparse(self.clauses))


def build(versions: list[Treebank], reader: Reader) -> Ranker:
    """Train from the priors alone. Each example counts once for each version of the treebank's trees."""
    base = train(
        (sentence for version in versions for sentence in version.texts),
        (case for version in versions for case in version.cases + version.clauses),
        start=Ranker({}, priors.DISCOURSE, {}, reader=reader),
        precision=_PRIOR_PRECISION,
    )
    return train_reading(base, (case for version in versions for case in version.cases), _PRIOR_PRECISION)


def _reparsed(sentences: list[Sentence]) -> list[Sentence]:
    unparsed = (replace(sentence, parse=None) for sentence in sentences)
    return list(language.require_parses(unparsed, "en", "building the ranker"))
