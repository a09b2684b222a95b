"""Aggregation and agreement on files."""

import json
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spans import Notices, formats, language, merging
from spans.formats import read_all
from tileattack.cli import encoders, terminal
from tileattack.cli.terminal import AsJson, Encoding, Files, From, Language, Output

if TYPE_CHECKING:
    from aggregation.result import LearnerOutcome, Silver


def aggregate(
    files: Files,
    method: Annotated[str, typer.Option(help="spans, madge or majority.")] = "spans",
    seed: Annotated[int, typer.Option(help="Breaks the ties of madge and majority.")] = 0,
    overlap: Annotated[
        str | None,
        typer.Option(help="The task's rule: flat, nested or crossing. By default the judgements suggest it."),
    ] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="Join the lines that are the same sentence.")
    ] = False,
    annotators: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write each annotator's rates here, as JSON Lines."),
    ] = None,
    expert: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An annotator whom the crowd does not overturn. May be repeated."),
    ] = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="Teach a detector from the judgements, and let it vote.")
    ] = False,
    encoder: Annotated[str | None, typer.Option(help="For --learn: a Hugging Face name or a folder.")] = None,
    from_: From = None,
    output: Output = None,
    lang: Language = "en",
    encoding: Encoding = None,
) -> None:
    """Add "spans" from each line's "annotations" and "detectors"."""
    import aggregation

    needs_parse = aggregation.method_named(method).needs_parse
    with terminal.noticed() as notices:
        sources = terminal.sources(files, notices, from_, encoding, lang)
        given = merging.merge((each, formats.read_file(each)) for each in sources) if merge else []
        given = given or list(read_all(sources))  # Which also refuses files that hold no sentences.
        if not any(sentence.annotations or sentence.detectors for sentence in given):
            notices.add('no sentence has "annotations" or "detectors", so there is nothing to aggregate')
        inputs = list(map(replace, given))
        if needs_parse:
            inputs = list(language.require_parses(inputs, lang, f"the method {method}"))
        else:
            inputs = language.with_fitting_parses(inputs, lang)
        for name in expert or ():
            if not any(name in sentence.annotations for sentence in given):
                notices.add(f'the expert "{name}" judged no sentence')
        if expert is None and any(each.extra.get("expert_annotators") for each in given):
            notices.add('the file names "expert_annotators"; they count as experts only with --expert')
        spoken = language.of_text(given, lang)
        with encoders.learner_progress(encoder, spoken) as progress:
            silver = aggregation.aggregate(
                inputs,
                method,
                seed=seed,
                overlap=overlap,
                experts=expert or (),
                learn=learn,
                language=spoken,
                encoder=encoder,
                progress=progress,
            )
        if silver.learner:
            notices.add(_learner_notice(silver.learner))
        _notice_ignored(silver, notices)
        if annotators:
            rows = ({"annotator": name} | asdict(rates) for name, rates in silver.annotators.items())
            terminal.deliver((json.dumps(row, ensure_ascii=False) + "\n" for row in rows), annotators)
        found = (replace(sentence, spans=spans) for sentence, spans in zip(given, silver.spans, strict=True))
        terminal.deliver(formats.write(found, "jsonl"), output)


def _learner_notice(outcome: "LearnerOutcome") -> str:
    verdict = "the learner voted" if outcome.voted else f"the learner did not vote, as {outcome.objection}"
    if outcome.f1 is None:
        return verdict
    return f"{verdict}; on sentences it had not seen, it matched the crowd at {outcome.f1:.1f} F1"


def _notice_ignored(silver: "Silver", notices: Notices) -> None:
    discounted = Counter(name for each in silver.discounted for name in each)
    if discounted:
        names = ", ".join(name for name, _ in discounted.most_common(5)) + ", and others" * (
            len(discounted) > 5
        )
        notices.add(
            f"{discounted.total():,} judgements had no weight, as they look blind or copied: by {names}"
        )
    for name in silver.untested_detectors:
        notices.add(
            f'the detector "{name}" had no say beside people; '
            "it must do nearly as well as one of them on 10 checks, or on 20 sentences with two judgements"
        )


def agreement(
    files: Files,
    as_json: AsJson = False,
    seed: Annotated[int, typer.Option(min=0, help="For the bootstrap.")] = 0,
    from_: From = None,
    output: Output = None,
    encoding: Encoding = None,
) -> None:
    """Measure agreement within "annotations": pairwise span F1 and Krippendorff's alphas."""
    from aggregation.agreement import measure
    from aggregation.agreement.report import DEEPEST

    with terminal.noticed() as notices:
        found = measure(read_all(terminal.sources(files, notices, from_, encoding)), seed=seed)
    if as_json:
        record = {
            "sentences": found.sentences,
            "annotators": found.annotators,
            "pairwise": found.pairwise and found.pairwise._asdict(),
            "by_depth": {depth: estimate._asdict() for depth, estimate in found.by_depth.items()},
            "alpha": {name: {"value": alpha.value} | alpha._asdict() for name, alpha in found.alphas.items()},
        }
        terminal.deliver([json.dumps(record) + "\n"], output)
        return
    depths = {f"depth {d}{' or more' * (d == DEEPEST)}": estimate for d, estimate in found.by_depth.items()}
    f1_rows = [
        [name, f"{e.f1:.1f}", f"{e.low:.1f} to {e.high:.1f}", f"{e.marks:,}"]
        for name, e in ({"all spans": found.pairwise} | depths).items()
        if e
    ]
    alpha_rows = [
        [name, "undefined" if a.value is None else f"{a.value:.3f}", f"{a.observed:.4g}", f"{a.expected:.4g}"]
        for name, a in found.alphas.items()
    ]
    report = [
        f"{found.annotators:,} annotators on {found.sentences:,} sentences\n",
        terminal.table(["Pairwise", "F1", "95% interval", "Marks"], f1_rows),
        terminal.table(["Krippendorff's alpha", "Value", "Observed", "Expected"], alpha_rows),
    ]
    terminal.deliver(["\n".join(report)], output)
