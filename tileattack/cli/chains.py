"""Aggregating coreference chains in a file, and making a task that collects them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spans import InputError, language
from spans.formats import Source, jsonl
from spans.formats.records import Record, json_records
from spans.wording import amounts
from tileattack.cli import terminal
from tileattack.cli.site import Slug, database, task_to_edit
from tileattack.cli.terminal import Encoding, Output

if TYPE_CHECKING:
    from aggregation.chains import ChainAgreement, Passage

_SAMPLED = 50  # The passages that show whether a file is in English.


def chains(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Coreference passages, as JSON Lines.")],
    agreement: Annotated[
        bool, typer.Option("--agreement", help="Instead, say how far the annotators agree.")
    ] = False,
    annotators: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write each annotator's rates here, as JSON Lines."),
    ] = None,
    lang: Annotated[str | None, typer.Option(help="In English, the Pipeline linker votes too.")] = None,
    output: Output = None,
    encoding: Encoding = None,
) -> None:
    """Add "chains" and "links" from each passage's "annotations"."""
    from aggregation.chains import aggregate_chains, measure_agreement
    from linking.linker import pair_probabilities

    with terminal.noticed() as notices:
        source = Source(file, encoding=encoding, notices=notices)
        if not (given := list(_passages(source))):
            raise source.error("the file holds no passages")
        passages = [passage for _, passage in given]
        if agreement:
            return terminal.deliver([_report(measure_agreement(passages))], output)
        if lang is not None:
            language.check_language(lang)
        tokens = [token for each in passages[:_SAMPLED] for sentence in each.sentences for token in sentence]
        is_english = lang == "en" if lang else not language.cannot_be_english(tokens)
        silver = aggregate_chains(passages, linker=pair_probabilities if is_english else None)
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


def link(
    slug: Slug,
    source: Annotated[
        str | None, typer.Option("--from", metavar="SLUG", help="The span task. Leave it out to refresh.")
    ] = None,
    mentions: Annotated[
        str | None, typer.Option(help="After any decisions: silver, gold, or best, which prefers gold.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="The name that players see.")] = None,
    judgements: Annotated[int | None, typer.Option(help="Wanted for each passage. Default: 3.")] = None,
) -> None:
    """Make a linking task from a span task's mentions, or refresh its mentions."""
    with terminal.noticed() as notices, database(), terminal.progress_bar("Linking") as progress:
        from corpora.results import freshness
        from linking import origins

        if source is None:
            if (mentions, title, judgements) != (None, None, None):
                raise InputError("--mentions, --title and --judgements are for a new task; add --from")
            origin = origins.origin_of(task := task_to_edit(slug))
            if origin.layer != origins.Layer.GOLD:
                freshness.refresh_here(origin.source, progress)
            said = origins.refresh(task, notices, progress)
        else:
            spans_task, layer = task_to_edit(source), mentions or origins.Layer.BEST
            options = origins.options_for(
                spans_task, slug, layer, None, title=title, judgements_wanted=judgements
            )
            if layer != origins.Layer.GOLD:
                freshness.refresh_here(spans_task, progress)
            task = origins.make(spans_task, options, layer, progress)
            key = f"?key={task.key}" if task.audience == "link" else ""
            made = amounts({"passage": task.sentences_in_play}) or "no passage"
            said = f"Made {made}. Play at /play/{slug}/{key}"
    terminal.say(said)
