"""The commands that go from file to file. They need no database."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, tee
from typing import Annotated

import typer

import detectors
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


def detect(
    files: Files,
    model: Annotated[str, typer.Option(help="The detector's name.")] = detectors.DEFAULT,
    from_: From = None,
    output: Output = None,
    lang: Language = "en",
    encoding: Encoding = None,
) -> None:
    """Add "spans" from a detector, on the given tokens."""
    detector = detectors.load(model)
    with terminal.noticed() as notices:
        given, copies = tee(_read(terminal.sources(files, notices, from_, encoding, lang)))
        inputs: Iterable[Sentence] = map(replace, copies)
        if detector.needs_parse:
            inputs = _parsed(inputs, lang, f"the detector {detector.name}")
        found = (replace(s, spans=spans) for s, spans in zip(given, detector.detect(inputs), strict=True))
        terminal.deliver(formats.write(found, "jsonl"), output)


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
