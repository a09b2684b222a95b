"""Measure how often the shell-noun ranker offers the right antecedent, compared with simple baselines."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks import reporting
from shellnouns import ranker
from shellnouns.ranker import Candidate, Case, Ranker, nouns, reading, shown
from shellnouns.ranker.case_file import read_cases
from shellnouns.ranker.constituents import CLAUSE
from shellnouns.ranker.english.building import Treebank, build
from shellnouns.ranker.model import spans_of, with_trees
from spans.formats import Source
from tileattack.cli.terminal import AsJson

System = Callable[[list[Case]], Iterable[list[Candidate]]]
Hit = tuple[bool, bool, bool]
Shares = dict[str, float]

_FOLDS = 5


def previous_sentence(cases: list[Case]) -> Iterable[list[Candidate]]:
    """Baseline: offer whole sentences, starting with the one before the anaphor."""
    for case in cases:
        wholes = [Candidate(at, 0, len(sentence.tokens), 0) for at, sentence in enumerate(case.sentences)]
        yield sorted(wholes, key=lambda whole: whole.sentence != case.anaphor.sentence - 1)


def longest_clauses(cases: list[Case]) -> Iterable[list[Candidate]]:
    """Baseline: offer the ranker's clause candidates, longest first, starting in the previous sentence."""
    for case, trees in with_trees(cases):
        places = (place for place, span in spans_of(case, trees).items() if span.kind == CLAUSE)
        clauses = [Candidate(*place, score=place.end - place.start) for place in places]
        yield sorted(clauses, key=lambda c: (c.sentence != case.anaphor.sentence - 1, -c.score))


def systems(trained: Ranker) -> dict[str, System]:
    return {
        "ranker": trained.rank,
        "without the reader": replace(trained, reading={}).rank,
        "nor the mined score": replace(trained, reading={}, cataphoric={}).rank,
        "longest clauses": longest_clauses,
        "previous sentence": previous_sentence,
    }


def hits(system: System, cases: list[Case]) -> list[Hit]:
    """For each case, whether the antecedent is a candidate, is among the ten shown, and is first."""
    found = []
    for case, ranked in zip(cases, system([replace(case, antecedent=None) for case in cases]), strict=True):
        assert case.antecedent is not None
        top_ten = shown(ranked, case.antecedent.sentence)
        anywhere, in_ten, first = (any(map(case.is_answered_by, c)) for c in (ranked, top_ten, ranked[:1]))
        found.append((anywhere, in_ten, first))
    return found


def shares(found: list[Hit]) -> Shares:
    columns = zip(("candidate", "in_ten", "first"), zip(*found, strict=True), strict=True)
    return {name: 100 * sum(column) / len(found) for name, column in columns}


def groups(given: list[Case], others: list[Case]) -> dict[str, list[Case]]:
    """Group the cases: those of the file, then the treebank's other nouns and its pronouns."""

    def identity(case: Case) -> tuple[object, ...]:
        return *case.sentences[case.anaphor.sentence].tokens, *case.anaphor[1:]

    known = set(map(identity, given))
    found: dict[str, list[Case]] = {"given": given, "other nouns": [], "pronouns": []}
    for case in others:
        if identity(case) not in known:
            found["pronouns" if nouns.kind_of(case.noun) == nouns.PRONOUN else "other nouns"].append(case)
    return found


def cross_validated(
    treebank: Treebank, given: list[Case], reader: reading.Reader
) -> dict[str, dict[str, list[Hit]]]:
    """Cross-validate by document: rebuild the ranker without each fold, and test on its spaCy parses."""
    reparsed = treebank.reparsed()
    documents = sorted({sentence.doc for sentence in treebank.texts})
    fold_of = {document: index % _FOLDS for index, document in enumerate(documents)}
    document_of = {tuple(sentence.tokens): sentence.doc for sentence in treebank.texts}

    def fold(case: Case) -> int:
        """Find a case's fold by its document or its text. One from outside the treebank goes in fold 0."""
        sentence = case.sentences[case.anaphor.sentence]
        return fold_of.get(sentence.doc or document_of.get(tuple(sentence.tokens), ""), 0)

    found: dict[str, dict[str, list[Hit]]] = defaultdict(lambda: defaultdict(list))
    for tested in range(_FOLDS):
        left_out = set(documents[tested::_FOLDS])
        trained = build([version.without(left_out) for version in (treebank, reparsed)], reader)
        for group, cases in groups(given, reparsed.cases).items():
            for name, system in systems(trained).items():
                found[group][name] += hits(system, [case for case in cases if fold(case) == tested])
    found["all nouns"] = {name: some + found["other nouns"][name] for name, some in found["given"].items()}
    return found


def _show(title: str, results: dict[str, Shares]) -> None:
    header = [title, "a candidate %", "in the ten %", "first %"]
    reporting.show(header, ([name, *(f"{x:.1f}" for x in row.values())] for name, row in results.items()))


def main(
    file: Annotated[Path, typer.Argument(help='Cases with their "antecedent".')],
    model: Annotated[Path | None, typer.Option(help="A trained ranker; by default the shipped one.")] = None,
    treebank: Annotated[
        Path | None, typer.Option(help="Also cross-validate over this CoNLL-U folder's documents.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    cases = [case for _, case in read_cases(Source(file), answered=True)]
    trained = ranker.load(model, reading.always)
    trained = replace(trained, reader=reading.cached(trained.reader))
    _, seconds = reporting.cpu_seconds(lambda: list(trained.rank(cases)))
    results = {name: shares(hits(system, cases)) for name, system in systems(trained).items()}
    _show(f"{len(cases)} cases", results)
    typer.echo(f"{len(cases) / seconds:.1f} cases a second, with loading and parsing.")
    typer.echo("The shipped weights were fitted to GUM. For cases from GUM, trust only --treebank.\n")
    record: dict[str, Any] = {"cases": len(cases), **results.pop("ranker"), "baselines": results}
    record["cases_per_second"] = len(cases) / seconds
    if treebank:
        folded = record["cross_validated"] = {}
        for group, found in cross_validated(Treebank.read(treebank), cases, trained.reader).items():
            if count := len(found["ranker"]):
                folded[group] = {name: shares(some) for name, some in found.items()}
                _show(f"{group}: {count}, cross-validated", folded[group])
    reporting.finish(record, as_json)


if __name__ == "__main__":
    reporting.run(main)
