"""Rebuild the shipped detectors from a folder of CoNLL-U files with gold Universal Dependencies trees."""

import random
from dataclasses import replace
from pathlib import Path

import typer

import detectors
from detectors import paper_scheme
from detectors.english import dialogue, narration
from spans import Document, Sentence, formats, language

_DEV_EVERY = 10
_LINES_OF_DIALOGUE, _LINES_OF_NARRATION = 1200, 1000


def rebuild(treebank: Path) -> None:
    train: list[Sentence] = []
    dev: list[Sentence] = []
    for number, document in enumerate(Document.group(formats.read(treebank))):
        part = train if number % _DEV_EVERY else dev
        part.extend(map(paper_scheme.with_derived_gold, document.sentences))

    def reparsed(sentences: list[Sentence]) -> list[Sentence]:
        return list(language.with_parses((replace(sentence, parse=None) for sentence in sentences), "en"))

    rng = random.Random(0)
    fiction = dialogue.compose(train, _LINES_OF_DIALOGUE, rng) + narration.compose(
        train, _LINES_OF_NARRATION, rng
    )
    parsed_train, parsed_dev = reparsed(train), reparsed(dev)
    # dep learns from the treebank's own trees too, so that it can use a file's Universal Dependencies.
    # It reads no words, so the fiction's vocatives would only make it doubt true appositions.
    for kind, examples in [("dep", train + parsed_train), ("compact", parsed_train + reparsed(fiction))]:
        detector = detectors.train(kind, examples, parsed_dev)
        detector.save(detectors.SHIPPED[kind])
        typer.echo(f"{kind}: dev F1 {detector.dev_f1:.1f}")


typer.run(rebuild)
