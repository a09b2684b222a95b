"""Training, running and scoring detectors on files."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import Annotated, Any

import typer

import detectors
from detectors import storage
from detectors.detector import HIGH_F1, TrainingProgress
from spans import InputError, Sentence, Span, formats, language, scoring
from spans.formats import read_all
from tileattack.cli import terminal
from tileattack.cli.terminal import AsJson, Encoding, Files, From, Output


def train(
    files: Files,
    kind: Annotated[str, typer.Option(help=f"One of {', '.join(detectors.KINDS)}.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to save in.")],
    dev: Annotated[
        Path | None, typer.Option(help="Gold for early stopping and the thresholds. Optional for quick.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="For quick and transformer: a Hugging Face name or a folder.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="The maximum number; each kind has a default.")
    ] = None,
    seed: int = 0,
    lang: Annotated[
        str | None, typer.Option(help="The language; en, unless the text plainly is not.")
    ] = None,
    from_: From = None,
    encoding: Encoding = None,
) -> None:
    """Train a detector on the files' "gold"."""
    storage.check_writable(output)
    with terminal.noticed() as notices:

        def read(paths: list[Path]) -> list[Sentence]:
            return list(read_all(terminal.sources(paths, notices, from_, encoding, lang or "en")))

        examples, held_out = read(files), read([dev]) if dev else None
        if lang is None and language.opens_in_another_language(examples):
            lang = language.UNKNOWN
            terminal.say(
                "Notice: the text is not English; for a kind that parses, name its language with --lang"
            )
        with terminal.progress_bar("Training") as bar:

            def report(progress: TrainingProgress) -> None:
                bar(progress.step, progress.steps)
                if progress.dev_f1 is not None:
                    terminal.say(f"Epoch {progress.epoch}: dev F1 {progress.dev_f1:.1f}")

            options: dict[str, Any] = {"seed": seed, "epochs": epochs, "encoder": encoder, "report": report}
            detector = detectors.train(kind, examples, held_out, language=lang or "en", **options)
        detector.save(output)
        terminal.say(f"Saved in {output}" + (f", with dev F1 {detector.dev_f1:.1f}." if dev else "."))


def detect(
    files: Files,
    model: Annotated[
        str, typer.Option(metavar="NAME_OR_DIR", help="compact, dep, or a trained folder.")
    ] = "compact",
    setting: Annotated[str, typer.Option(help="high-f1 or high-recall.")] = HIGH_F1,
    as_detector: Annotated[
        str | None,
        typer.Option(metavar="NAME", help='Add them to "detectors" instead, so that they can vote.'),
    ] = None,
    from_: From = None,
    output: Output = None,
    lang: Annotated[str | None, typer.Option(help="The files' language; by default the detector's.")] = None,
    encoding: Encoding = None,
) -> None:
    """Add "spans" from a detector, on the given tokens."""
    detector = detectors.load(model)
    if lang and lang != detector.language and model in detectors.SHIPPED:
        raise InputError(
            f'the shipped detectors know only English; train one for "{lang}" and pass it as --model'
        )
    with terminal.noticed() as notices, terminal.progress_bar("Detecting") as bar:
        sources = terminal.sources(files, notices, from_, encoding, lang or detector.language)
        given, copies = tee(read_all(sources))

        def detected() -> Iterator[Sentence]:
            answers = detector.detect(map(replace, copies), setting)
            for done, (sentence, spans) in enumerate(zip(given, answers, strict=True), start=1):
                bar(done, None)
                if as_detector:
                    yield replace(sentence, detectors=sentence.detectors | {as_detector: spans})
                else:
                    yield replace(sentence, spans=spans)

        terminal.deliver(formats.write(detected(), "jsonl"), output)


def evaluate(files: Files, as_json: AsJson = False, output: Output = None, encoding: Encoding = None) -> None:
    """Score "spans" against "gold": exact-span precision, recall and F1, from 0 to 100."""
    with terminal.noticed() as notices:
        pairs: list[tuple[list[Span], list[Span]]] = []
        for sentence in read_all(terminal.sources(files, notices, None, encoding)):
            if sentence.gold is None or sentence.spans is None:
                notices.add('a sentence without both "spans" and "gold" is left out')
            elif sentence.role != "evaluation":
                notices.add(f'a sentence whose gold has the role "{sentence.role}" is left out')
            else:
                pairs.append((list(sentence.spans), sentence.gold))
        if not pairs:
            raise InputError(
                'no sentence has both "spans" and evaluation "gold", so there is nothing to score'
            )
        labelled = [any(span.label for spans in side for span in spans) for side in zip(*pairs, strict=True)]
        if any(labelled) and not all(labelled):
            notices.add("only one side has labels, so labels are ignored")
            pairs = [([s.unlabelled() for s in ours], [s.unlabelled() for s in gold]) for ours, gold in pairs]
        score = scoring.score(pairs)
        figures = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
        counts = {"sentences": len(pairs), "gold": score.gold, "predicted": score.predicted}
        counts["correct"] = score.correct
        row = [*(f"{count:,}" for count in counts.values()), *(f"{value:.1f}" for value in figures.values())]
        text = json.dumps(figures | counts) + "\n" if as_json else terminal.table([*counts, *figures], [row])
        terminal.deliver([text], output)
