"""Training, running and scoring detectors on files."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import Annotated, Any

import typer

import detectors
from detectors import storage
from detectors.detector import HIGH_F1, TrainingProgress
from detectors.gazetteer import Gazetteer
from detectors.gazetteer import read as read_gazetteer
from detectors.llm import LanguageModel, Prompt, Server, choose_examples
from detectors.llm.alignment import OUTCOMES
from spans import InputError, Notices, Sentence, Span, formats, language, scoring
from spans.formats import Source, read_all
from spans.overlap import Overlap
from tileattack.cli import encoders, terminal
from tileattack.cli.terminal import AsJson, Encoding, Files, From, Output

IgnoreCase = Annotated[
    bool,
    typer.Option(
        "--ignore-case", help="Match the gazetteer's phrases in any case, even those with capitals."
    ),
]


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
        if kind == "quick":
            encoders.announce_download(encoder, lang or "en")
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
        str | None,
        typer.Option(metavar="NAME_OR_DIR", help="compact (the default), dep, or a trained folder."),
    ] = None,
    setting: Annotated[str, typer.Option(help="high-f1 or high-recall.")] = HIGH_F1,
    as_detector: Annotated[
        str | None,
        typer.Option(metavar="NAME", help='Add them to "detectors" instead, so that they can vote.'),
    ] = None,
    from_: From = None,
    output: Output = None,
    lang: Annotated[str | None, typer.Option(help="The files' language; by default the detector's.")] = None,
    encoding: Encoding = None,
    gazetteer: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Mark the phrases of this word list instead.")
    ] = None,
    ignore_case: IgnoreCase = False,
    llm: Annotated[
        int | None,
        typer.Option(
            metavar="CAP", min=1, help="Send up to so many sentences to the language model instead."
        ),
    ] = None,
    guidelines: Annotated[Path | None, typer.Option(metavar="FILE", help="For the language model.")] = None,
    examples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Gold, from which the language model is shown a few.")
    ] = None,
    labels: Annotated[
        str, typer.Option(help="Comma-separated labels for the language model; by default the examples'.")
    ] = "",
    label: Annotated[str, typer.Option(help="The label of the gazetteer's phrases that have none.")] = "",
    overlap: Annotated[
        str | None,
        typer.Option(help="For a gazetteer or language model: nested (the default), flat or crossing."),
    ] = None,
) -> None:
    """Add "spans" from a detector, a gazetteer or a language model, on the given tokens."""
    if sum(each is not None for each in (model, gazetteer, llm)) > 1:
        raise InputError("give only one of --model, --gazetteer and --llm")
    if ((ignore_case or label) and not gazetteer) or ((guidelines or examples or labels) and not llm):
        raise InputError(
            "--ignore-case and --label need --gazetteer; --guidelines, --examples and --labels need --llm"
        )
    if overlap and not (gazetteer or llm):
        raise InputError(
            "--overlap needs --gazetteer or --llm, as a trained detector has learned its own rule"
        )
    rule = Overlap.named(overlap or Overlap.NESTED)
    with terminal.noticed() as notices, terminal.progress_bar("Detecting") as bar:
        detector: detectors.Detector | Gazetteer | LanguageModel
        if gazetteer:
            entries = read_gazetteer(Source(gazetteer, notices=notices), label=label, ignore_case=ignore_case)
            detector = Gazetteer(entries, lang or "en", rule, str(gazetteer))
        elif llm:
            prompt = _prompt(labels, guidelines, examples, rule, lang or "en", notices)
            detector = LanguageModel(Server.from_environment(), prompt, llm, lang or "en")
            terminal.say(f"The text is sent to {detector.server}.")
        else:
            detector = _trained(model or "compact", lang)
        sources = terminal.sources(files, notices, from_, encoding, lang or detector.language)
        given, copies = tee(read_all(sources))

        def detected() -> Iterator[Sentence]:
            answers = detector.detect(map(replace, copies), setting)
            for done, (sentence, spans) in enumerate(zip(given, answers, strict=True), start=1):
                bar(done, None)
                if not as_detector:
                    yield replace(sentence, spans=spans)
                elif spans is None:  # The language model was not asked, or gave no answer.
                    yield sentence
                else:
                    yield replace(sentence, detectors=sentence.detectors | {as_detector: spans})

        terminal.deliver(formats.write(detected(), "jsonl"), output)
    if isinstance(detector, LanguageModel):
        terminal.say(f"Sentences sent: {detector.asked:,} of {llm:,}")
        say_counts(detector.counts)
        if detector.error:
            raise InputError(f"only the answers before a failure were written: {detector.error}")


def say_counts(counts: Mapping[str, int]) -> None:
    """Say what became of a language model's answers."""
    for name, title in OUTCOMES.items():
        if counts.get(name):
            terminal.say(f"{title}: {counts[name]:,}")


def _trained(model: str, lang: str | None) -> detectors.Detector:
    detector = detectors.load(model)
    if lang and lang != detector.language and model in detectors.SHIPPED:
        raise InputError(
            f'the shipped detectors know only English; train one for "{lang}" and pass it as --model'
        )
    return detector


def _prompt(
    labels: str, guidelines: Path | None, examples: Path | None, rule: Overlap, lang: str, notices: Notices
) -> Prompt:
    gold = list(read_all(terminal.sources([examples], notices, None, None, lang))) if examples else []
    names = [name.strip() for name in labels.split(",") if name.strip()]
    names = names or sorted({span.label for each in gold for span in each.gold or ()} - {""})
    for each in gold:
        each.gold = rule.keep_compatible(span for span in each.gold or () if span.label in (names or [""]))
    if not (chosen := choose_examples(gold)) and examples:
        raise InputError(f'{examples}: no short sentence has "gold" spans with these labels')
    text = "".join(Source(guidelines, notices=notices).pieces()) if guidelines else ""
    return Prompt(dict.fromkeys(names, ""), text, rule, chosen)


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
