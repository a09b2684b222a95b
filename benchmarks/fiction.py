"""How well do detectors find noun phrases in fiction? The sentences in `fiction.txt` are model-labelled."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import detectors
from benchmarks import reporting
from detectors import paper_scheme
from detectors.english.dialogue import typeset
from spans import Sentence, formats, from_brackets
from spans.scoring import score
from tileattack.cli.terminal import AsJson

FILE = Path(__file__).with_name("fiction.txt")


def main(
    models: Annotated[list[str] | None, typer.Argument(help="By default, the shipped detectors.")] = None,
    treebank: Annotated[
        Path | None, typer.Option(help="Also score the mentions derived from these CoNLL-U trees.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    parts = read()
    parts["all"] = [sentence for part in parts.values() for sentence in part]
    if treebank:
        derived = map(paper_scheme.with_derived_gold, formats.read(treebank))
        parts["treebank"] = [replace(sentence, parse=None) for sentence in derived]
    results = {}
    for model in models or detectors.SHIPPED:
        detector = detectors.load(model)
        results[model] = {name: f1(detector, part) for name, part in parts.items()}
    reporting.show(
        ["F1", "Sentences", *results],
        [[name, len(part), *(each[name] for each in results.values())] for name, part in parts.items()],
    )
    reporting.finish({"f1": results}, as_json)


def read() -> dict[str, list[Sentence]]:
    parts: dict[str, list[Sentence]] = {}
    for line in FILE.read_text(encoding="utf-8").splitlines():
        if line.endswith(":"):
            part = parts[line[:-1]] = []
        elif line and not line.startswith("#"):
            part.append(typeset(*from_brackets(line)))
    return parts


def f1(detector: detectors.Detector, sentences: list[Sentence]) -> float:
    return score(zip((each.gold or () for each in sentences), detector.detect(sentences), strict=True)).f1


if __name__ == "__main__":
    reporting.run(main)
