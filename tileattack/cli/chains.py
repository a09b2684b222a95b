"""Aggregating coreference chains, on files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spans import InputError
from spans.formats import Source, jsonl
from spans.formats.records import Record, json_records
from tileattack.cli import terminal
from tileattack.cli.terminal import Encoding, Output

if TYPE_CHECKING:
    from aggregation.chains import ChainAgreement, Passage


def chains(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Coreference passages, as JSON Lines.")],
    agreement: Annotated[
        bool, typer.Option("--agreement", help="Instead, say how far the annotators agree.")
    ] = False,
    annotators: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write each annotator's rates here, as JSON Lines."),
    ] = None,
    output: Output = None,
    encoding: Encoding = None,
) -> None:
    """Add "chains" and "links" from each passage's "annotations"."""
    from aggregation.chains import aggregate_chains, measure_agreement

    with terminal.noticed() as notices:
        source = Source(file, encoding=encoding, notices=notices)
        if not (given := list(_passages(source))):
            raise source.error("the file holds no passages")
        passages = [passage for _, passage in given]
        if agreement:
            return terminal.deliver([_report(measure_agreement(passages))], output)
        silver = aggregate_chains(passages)
        if annotators:
            rows = ({"annotator": name} | rates._asdict() for name, rates in silver.annotators.items())
            terminal.deliver((json.dumps(row, ensure_ascii=False) + "\n" for row in rows), annotators)
        found = zip(given, silver.passages, strict=True)
        return terminal.deliver(
            (jsonl.as_line(record | each._asdict()) for (record, _), each in found), output
        )


def _passages(source: Source) -> Iterator[tuple[Record, "Passage"]]:
    from aggregation.chains import Passage

    for line, record in json_records(source):
        try:
            passage = Passage.from_record(record)
        except InputError as error:
            raise source.error(error, line) from None
        if not passage.annotations:
            source.notice('a passage without "annotations" gets no chains', line)
        yield record, passage


def _report(found: "ChainAgreement") -> str:
    names = ("MUC", "B-cubed", "CEAF-e", "CoNLL")
    rows = [
        [f"Pairwise {name}", f"{f1:.1f}"]
        for name, f1 in zip(names, (*found.pairwise, found.pairwise.conll), strict=True)
    ]
    value = found.alpha.value
    rows.append(["Krippendorff's alpha, MASI", "undefined" if value is None else f"{value:.3f}"])
    return terminal.table([f"On {found.passages:,} passages", "Value"], rows)
