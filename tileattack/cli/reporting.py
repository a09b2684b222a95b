"""The evaluation as a page."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from spans import InputError, language
from spans.formats import Source, read_all
from tileattack.cli import site, terminal
from tileattack.cli.terminal import Encoding, From, Language, Output

Progress = Callable[[int, int], None]


def report(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]")] = None,
    slug: Annotated[
        str | None, typer.Option("--task", metavar="SLUG", help="A task, in place of files.")
    ] = None,
    output: Output = None,
    from_: From = None,
    lang: Language = "en",
    encoding: Encoding = None,
) -> None:
    """Write the evaluation against "gold", and the agreement, as one self-contained HTML file."""
    if bool(files) == bool(slug):
        raise InputError("name either files or a --task")
    with terminal.noticed() as notices, terminal.progress_bar("Evaluating") as progress:
        if slug:
            page = _of_task(slug, progress)
        else:
            page = _of_files(terminal.sources(files or [], notices, from_, encoding, lang), lang, progress)
        terminal.deliver([page], output)


def _of_task(slug: str, progress: Progress) -> str:
    with site.database():
        from corpora import kinds

        task = site.task_named(slug)
        return kinds.of(task).report_file(task, progress)


def _of_files(sources: list[Source], lang: str, progress: Progress) -> str:
    from aggregation.evaluation import Sample, agreement_of, evaluate
    from game.console.evaluation_page import as_html, prepare_templates_alone

    sentences, shared = language.with_fitting_parses(list(read_all(sources)), lang), Sample()
    answers = (marks for s in sentences for marks in [*s.annotations.values(), *s.detectors.values()])
    judged = [marks for s in sentences for marks in s.annotations.values()]
    labelled = any(span.label for marks in judged or answers for span in marks)
    for sentence in sentences:
        if len(sentence.annotations) > 1:
            shared.offer(sentence)
    evaluation, agreement = evaluate(sentences, labelled=labelled, progress=progress), agreement_of(shared)
    if not evaluation["sentences"] and not agreement:
        raise InputError('no sentence has evaluation "gold" or two judgements, so there is nothing to report')
    prepare_templates_alone()
    return as_html(", ".join(source.stem for source in sources[:3]), evaluation, agreement)
