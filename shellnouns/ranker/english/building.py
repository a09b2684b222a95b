"""What the shipped ranker is trained on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from shellnouns.ranker import Case, Ranker, priors, train
from shellnouns.ranker.english.coreference import cases_in
from spans import InputError, Sentence, formats, language

_FIRMNESS = 8.0


@dataclass
class Treebank:
    """Texts and cases with gold trees, less every sentence that holds a held-out antecedent.

    `cases` have real anaphors; `clauses` are the other mentions that are clauses.
    """

    texts: list[Sentence]
    cases: list[Case]
    clauses: list[Case]

    @classmethod
    def read(cls, folder: Path, held_out: Iterable[Case]) -> "Treebank":
        documents = sorted(folder.rglob("*.conllu"))
        if not documents:
            raise InputError(f"{folder} holds no .conllu files")
        barred = set(map(_answering_sentence, held_out))
        treebank = cls([], [], [])
        for document in documents:
            treebank.texts += (s for s in formats.read(document) if tuple(s.tokens) not in barred)
            for kept, found in zip((treebank.cases, treebank.clauses), cases_in(document), strict=True):
                kept.extend(case for case in found if _answering_sentence(case) not in barred)
        return treebank

    def without(self, documents: set[str]) -> "Treebank":
        def others(cases: list[Case]) -> list[Case]:
            return [case for case in cases if case.sentences[0].doc not in documents]

        texts = [sentence for sentence in self.texts if sentence.doc not in documents]
        return Treebank(texts, others(self.cases), others(self.clauses))

    def as_spacy_reads(self) -> "Treebank":
        def again(cases: list[Case]) -> list[Case]:
            return [replace(case, sentences=_reparsed(case.sentences)) for case in cases]

        return Treebank(_reparsed(self.texts), again(self.cases), again(self.clauses))


def build(readings: list[Treebank]) -> Ranker:
    """Train from the priors alone. Each example counts once for each reading of the treebank."""
    return train(
        (sentence for reading in readings for sentence in reading.texts),
        (case for reading in readings for case in reading.cases + reading.clauses),
        start=Ranker({}, priors.DISCOURSE, {}),
        firmness=_FIRMNESS,
    )


def _answering_sentence(case: Case) -> tuple[str, ...]:
    assert case.antecedent is not None
    return tuple(case.sentences[case.antecedent.sentence].tokens)


def _reparsed(sentences: list[Sentence]) -> list[Sentence]:
    unparsed = (replace(sentence, parse=None) for sentence in sentences)
    return list(language.require_parses(unparsed, "en", "building the ranker"))
