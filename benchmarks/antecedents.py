"""How often the shell-noun ranker offers the right antecedent, beside simple rules."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks import reporting
from shellnouns import ranker
from shellnouns.ranker import Candidate, Case, Ranker, shown
from shellnouns.ranker.case_file import read_cases
from shellnouns.ranker.constituents import CLAUSE, constituents
from shellnouns.ranker.english.building import Treebank, build
from shellnouns.ranker.model import with_trees
from shellnouns.ranker.priors import CATAPHORIC_FIT
from spans.formats import Source
from tileattack.cli.terminal import AsJson

System = Callable[[list[Case]], Iterable[list[Candidate]]]
Shares = dict[str, float]

_FOLDS = 5


def previous_sentence(cases: list[Case]) -> Iterable[list[Candidate]]:
    """Each sentence whole, the one before the anaphor first."""
    for case in cases:
        wholes = [Candidate(at, 0, len(sentence.tokens), 0) for at, sentence in enumerate(case.sentences)]
        yield sorted(wholes, key=lambda whole: whole.sentence != case.anaphor.sentence - 1)


def longest_clauses(cases: list[Case]) -> Iterable[list[Candidate]]:
    """The ranker's own candidates without its weights: the longest first, from the sentence before."""
    for case, trees in with_trees(cases):
        clauses = [
            Candidate(at, span.start, span.end, span.end - span.start)
            for at, tree in enumerate(trees)
            for span in constituents(tree, case.anaphor[1:] if at == case.anaphor.sentence else None)
            if span.kind == CLAUSE
        ]
        yield sorted(clauses, key=lambda c: (c.sentence != case.anaphor.sentence - 1, -c.score))


def systems(trained: Ranker) -> dict[str, System]:
    elsewhere = dict.fromkeys(["in the same sentence", "in a later sentence", "beyond 1 sentences"], -50.0)
    return {
        "ranker": trained.rank,
        "without the mined score": replace(trained, cataphoric={}).rank,
        "the mined score alone": replace(trained, anaphoric=elsewhere | {CATAPHORIC_FIT: 1.0}).rank,
        "longest clauses": longest_clauses,
        "previous sentence": previous_sentence,
    }


def hits(system: System, cases: list[Case]) -> list[tuple[bool, bool, bool]]:
    """For each case, whether the antecedent is a candidate, is among the ten shown, and is first."""
    found = []
    for case, ranked in zip(cases, system([replace(case, antecedent=None) for case in cases]), strict=True):
        assert case.antecedent is not None
        tens = shown(ranked, case.antecedent.sentence)
        anywhere, in_ten, first = (any(map(case.is_answered_by, some)) for some in (ranked, tens, ranked[:1]))
        found.append((anywhere, in_ten, first))
    return found


def shares(found: list[tuple[bool, bool, bool]]) -> Shares:
    columns = zip(("candidate", "in_ten", "first"), zip(*found, strict=True), strict=True)
    return {name: 100 * sum(column) / len(found) for name, column in columns}


def cross_validated(treebank: Treebank) -> dict[str, Shares]:
    """Rebuild the ranker without each fifth of the documents, and test it there on spaCy's parses."""
    reparsed = treebank.as_spacy_reads()
    documents = sorted({sentence.doc for sentence in treebank.texts})
    found: dict[str, list[tuple[bool, bool, bool]]] = {}
    for fold in range(_FOLDS):
        tested = set(documents[fold::_FOLDS])
        trained = build([reading.without(tested) for reading in (treebank, reparsed)])
        cases = [case for case in reparsed.cases if case.sentences[0].doc in tested]
        for name, system in systems(trained).items():
            found.setdefault(name, []).extend(hits(system, cases))
    return {name: shares(some) for name, some in found.items()}


def _show(title: str, results: dict[str, Shares]) -> None:
    header = [title, "a candidate %", "in the ten %", "first %"]
    reporting.show(header, ([name, *(f"{x:.1f}" for x in row.values())] for name, row in results.items()))


def main(
    file: Annotated[Path, typer.Argument(help='Cases with their "antecedent".')],
    model: Annotated[Path | None, typer.Option(help="A trained ranker; by default the shipped one.")] = None,
    treebank: Annotated[
        Path | None, typer.Option(help="Also cross-validate on this CoNLL-U folder's other anaphors.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    cases = [case for _, case in read_cases(Source(file), answered=True)]
    results = {name: shares(hits(system, cases)) for name, system in systems(ranker.load(model)).items()}
    _show(f"{len(cases)} cases", results)
    _, seconds = reporting.cpu_seconds(lambda: list(ranker.load(model).rank(cases)))
    typer.echo(f"{len(cases) / seconds:.0f} cases a second, with parsing.\n")
    record: dict[str, Any] = {"cases": len(cases), **results.pop("ranker"), "baselines": results}
    record["cases_per_second"] = len(cases) / seconds
    if treebank:
        others = Treebank.read(treebank, cases)
        record["cross_validated"] = cross_validated(others)
        _show(f"{len(others.cases)} cases, cross-validated", record["cross_validated"])
    reporting.finish(record, as_json)


if __name__ == "__main__":
    reporting.run(main)
