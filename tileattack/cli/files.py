"""The commands that go from file to file. They need no database."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, tee
from pathlib import Path
from typing import Annotated, Any

import typer

import detectors
from detectors import storage
from detectors.detector import HIGH_F1
from spans import InputError, Sentence, Span, formats, language, scoring
from spans.errors import Notices
from spans.formats import Source
from tileattack.cli import terminal
from tileattack.cli.terminal import AsJson, Encoding, Files, From, Language, Layer, Output, To


def convert(
    files: Files,
    to: To,
    from_: From = None,
    output: Output = None,
    layer: Layer = None,
    parse: Annotated[bool, typer.Option("--parse", help="Parse the sentences that have no parse.")] = False,
    lang: Language = "en",
    encoding: Encoding = None,
) -> None:
    """Write files in another format."""
    with terminal.noticed() as notices:
        sources = terminal.sources(files, notices, from_, encoding, lang)
        if layer is None:
            ahead = _read(replace(source, notices=Notices()) for source in sources)
            has_spans = to != "jsonl" and any(sentence.spans is not None for sentence in ahead)
            layer = "spans" if has_spans else "gold"
        sentences = _parsed(_read(sources), lang, "--parse") if parse else _read(sources)
        terminal.deliver(formats.write(sentences, to, layer=layer, notices=notices), output)


def train(
    files: Files,
    dev: Annotated[Path, typer.Option(help="Gold that decides when to stop, and the thresholds.")],
    kind: Annotated[str, typer.Option(help=f"One of {', '.join(detectors.KINDS)}.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to save in.")],
    encoder: Annotated[
        str | None, typer.Option(help="For transformer: a Hugging Face name or a folder.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="At most this many; each kind has a default.")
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
        examples, held_out = (
            list(_read(terminal.sources(paths, notices, from_, encoding, lang or "en")))
            for paths in (files, [dev])
        )
        if lang is None and language.cannot_be_english([token for s in examples[:500] for token in s.tokens]):
            lang = language.UNKNOWN
            terminal.say(
                "Notice: the text is not English; for a kind that parses, name its language with --lang"
            )
        with terminal.progress_bar("Training") as bar:

            def report(state: detectors.Report) -> None:
                bar(state.step, state.steps)
                if state.dev_f1 is not None:
                    terminal.say(f"Epoch {state.epoch}: dev F1 {state.dev_f1:.1f}")

            options: dict[str, Any] = {
                "language": lang or "en",
                "seed": seed,
                "epochs": epochs,
                "encoder": encoder,
            }
            detector = detectors.train(kind, examples, held_out, report=report, **options)
        detector.save(output)
        terminal.say(f"Saved in {output}, with dev F1 {detector.dev_f1:.1f}.")


def detect(
    files: Files,
    model: Annotated[
        str, typer.Option(metavar="NAME_OR_DIR", help="compact, dep, or a trained folder.")
    ] = "compact",
    setting: Annotated[str, typer.Option(help="high-f1 or high-recall.")] = HIGH_F1,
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
        given, copies = tee(
            _read(terminal.sources(files, notices, from_, encoding, lang or detector.language))
        )

        def detected() -> Iterator[Sentence]:
            answers = detector.detect(map(replace, copies), setting)
            for done, (sentence, spans) in enumerate(zip(given, answers, strict=True), start=1):
                bar(done, None)
                yield replace(sentence, spans=spans)

        terminal.deliver(formats.write(detected(), "jsonl"), output)


def aggregate(
    files: Files,
    method: Annotated[str | None, typer.Option(help="madge (the default) or majority.")] = None,
    seed: Annotated[int, typer.Option(help="Breaks ties.")] = 0,
    from_: From = None,
    output: Output = None,
    lang: Language = "en",
    encoding: Encoding = None,
) -> None:
    """Add "spans" from each line's "annotations" and "detectors"."""
    import aggregation

    method = method or aggregation.DEFAULT
    needs_parse = aggregation.method_named(method).needs_parse
    with terminal.noticed() as notices:
        given = list(_read(terminal.sources(files, notices, from_, encoding, lang)))
        copies = map(replace, given)
        inputs = _parsed(copies, lang, f"the method {method}") if needs_parse else copies
        silver = aggregation.aggregate(inputs, method, seed=seed)
        found = (replace(s, spans=spans) for s, spans in zip(given, silver.spans, strict=True))
        terminal.deliver(formats.write(found, "jsonl"), output)


def evaluate(files: Files, as_json: AsJson = False, output: Output = None, encoding: Encoding = None) -> None:
    """Score "spans" against "gold": exact-span precision, recall and F1, from 0 to 100."""
    with terminal.noticed() as notices:
        pairs: list[tuple[list[Span], list[Span]]] = []
        for sentence in _read(terminal.sources(files, notices, None, encoding)):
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
        report = (
            json.dumps(figures | counts) + "\n" if as_json else terminal.table([*counts, *figures], [row])
        )
        terminal.deliver([report], output)


def _read(sources: Iterable[Source]) -> Iterator[Sentence]:
    return chain.from_iterable(map(formats.read, sources))


def _parsed(sentences: Iterable[Sentence], lang: str, needed_by: str) -> Iterator[Sentence]:
    for sentence in language.with_parses(sentences, lang):
        if sentence.parse is None:
            raise InputError(f"{needed_by} needs a parse, but {language.how_to_install(lang)}")
        yield sentence
