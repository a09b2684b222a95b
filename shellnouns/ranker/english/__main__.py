"""Rebuild the shipped ranker from a folder of CoNLL-U documents with trees and coreference."""

from pathlib import Path

import typer

from shellnouns.ranker.english.building import Treebank, build
from shellnouns.ranker.model import SHIPPED
from shellnouns.ranker.reading import always, cached


def rebuild(folder: Path) -> None:
    treebank = Treebank.read(folder)
    # Training on both parses lets the ranker use a file's Universal Dependencies as well as spaCy's labels.
    ranker = build([treebank, treebank.reparsed()], cached(always))
    ranker.save(SHIPPED)
    typer.echo(f"{len(treebank.cases)} anaphors and {len(treebank.clauses)} other clauses.")
    typer.echo(f"Over both kinds of tree it learned from {ranker.learned_from}.")


typer.run(rebuild)
