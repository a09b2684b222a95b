"""Rebuild the shipped ranker from a folder of CoNLL-U documents with trees and coreference."""

from pathlib import Path
from typing import Annotated

import typer

from shellnouns.ranker.case_file import read_cases
from shellnouns.ranker.english.building import Treebank, build
from shellnouns.ranker.model import SHIPPED
from spans.formats import Source


def rebuild(
    folder: Path, held_out: Annotated[Path, typer.Option(help="Test cases to keep out of training.")]
) -> None:
    treebank = Treebank.read(folder, (case for _, case in read_cases(Source(held_out), answered=True)))
    # With both kinds of tree, it learns to use a file's Universal Dependencies as well as spaCy's parse.
    ranker = build([treebank, treebank.as_spacy_reads()])
    ranker.save(SHIPPED)
    typer.echo(f"{len(treebank.cases)} anaphors and {len(treebank.clauses)} other clauses.")
    typer.echo(f"Over both kinds of tree it learned from {ranker.learned_from}.")


typer.run(rebuild)
