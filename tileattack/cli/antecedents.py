"""Ranking the antecedents of shell nouns, and training the ranker, on files."""

from collections.abc import Iterator
from itertools import tee
from pathlib import Path
from typing import Annotated

import typer

from shellnouns import ranker
from shellnouns.ranker import storage
from shellnouns.ranker.case_file import read_cases
from spans import InputError
from spans.formats import Source, jsonl, read_all
from tileattack.cli import terminal
from tileattack.cli.terminal import Encoding, From, Output, TextColumn

_SCORE_DIGITS = 6


def antecedents(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Shell-noun cases, as JSON Lines.")],
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A trained ranker; by default the shipped one.")
    ] = None,
    output: Output = None,
    encoding: Encoding = None,
) -> None:
    """Add ranked "candidates" to shell-noun cases."""
    loaded = ranker.load(model)
    with terminal.noticed() as notices, terminal.progress_bar("Ranking") as bar:
        given, copies = tee(read_cases(Source(file, encoding=encoding, notices=notices)))

        def ranked() -> Iterator[str]:
            answers = loaded.rank(case for _, case in copies)
            for done, ((record, _), candidates) in enumerate(zip(given, answers, strict=True), start=1):
                bar(done, None)
                rows = [[*place, float(f"{score:.{_SCORE_DIGITS}g}")] for *place, score in candidates]
                yield jsonl.as_line(record | {"candidates": rows})

        terminal.deliver(ranked(), output)


def train_ranker(
    texts: Annotated[
        list[Path], typer.Argument(metavar="TEXTS...", help="Unlabelled English: files, folders or zips.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to save in.")],
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help='Settled cases, each with its "antecedent".')
    ] = None,
    from_: From = None,
    encoding: Encoding = None,
    text_column: TextColumn = None,
) -> None:
    """Train the shell-noun ranker on unlabelled text, and on any settled cases."""
    storage.check_writable(output)
    with terminal.noticed() as notices, terminal.progress_bar("Training"):
        source = Source(cases, encoding=encoding, notices=notices) if cases else None
        settled = [case for _, case in read_cases(source, answered=True)] if source else []
        sources = terminal.sources(texts, notices, from_, encoding, text_column=text_column)
        trained = ranker.train(read_all(sources), settled)
        mined, used = trained.learned_from["mined"], trained.learned_from["settled"]
        if not mined and not used:
            raise InputError(
                'there is nothing to learn from: no use such as "the fact that X" in the texts, '
                "and no settled case whose antecedent is a candidate"
            )
        for _ in range(len(settled) - used):
            notices.add("a case whose antecedent is not among the candidates is left out")
        trained.save(output)
    terminal.say(f"Saved in {output}. Mined uses: {mined:,}. Settled cases: {used:,}.")
