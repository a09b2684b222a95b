"""What the shipped ranker is trained on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from shellnouns.ranker import Case, Ranker, priors, train
from shellnouns.ranker.english.coreference import cases_in
from spans import InputError, Sentence, formats, language

_FIRMNESS = 4.0


@dataclass
class Treebank:
    """Texts and cases with gold trees, less every sentence that holds a held-out antecedent."""

    texts: list[Sentence]
    cases: list[Case]

    @classmethod
    def read(cls, folder: Path, held_out: Iterable[Case]) -> "Treebank":
        documents = sorted(folder.rglob("*.conllu"))
        if not documents:
            raise InputError(f"{folder} holds no .conllu files")
        barred = set(map(_answering_sentence, held_out))
        return cls(
            [s for document in documents for s in formats.read(document) if tuple(s.tokens) not in barred],
            [c for document in documents for c in cases_in(document) if _answering_sentence(c) not in barred],
        )

    def without(self, documents: set[str]) -> "Treebank":
        return Treebank(
            [sentence for sentence in self.texts if sentence.doc not in documents],
            [case for case in self.cases if case.sentences[0].doc not in documents],
        )

    def as_spacy_reads(self) -> "Treebank":
        cases = [replace(case, sentences=_reparsed(case.sentences)) for case in self.cases]
        return Treebank(_reparsed(self.texts), cases)


def build(readings: list[Treebank]) -> Ranker:
    """Train from the priors alone. Each example counts once for each reading of the treebank."""
    return train(
        (sentence for reading in readings for sentence in reading.texts),
        (case for reading in readings for case in reading.cases),
        start=Ranker({}, priors.DISCOURSE, {}),
        firmness=_FIRMNESS,
    )


def _answering_sentence(case: Case) -> tuple[str, ...]:
    assert case.antecedent is not None
    return tuple(case.sentences[case.antecedent.sentence].tokens)


def _reparsed(sentences: list[Sentence]) -> list[Sentence]:
    unparsed = (replace(sentence, parse=None) for sentence in sentences)
    return list(language.require_parses(unparsed, "en", "building the ranker"))
