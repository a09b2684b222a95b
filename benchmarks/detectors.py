"""Compare each kind of detector with two of spaCy's: exact-span F1, training time and speed."""

import random
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import detectors
from benchmarks import reporting, splits
from detectors import storage
from spans import InputError, Sentence, Span, language, scoring
from spans.batches import batched
from tileattack.cli.terminal import AsJson

Find = Callable[[list[Sentence]], Iterable[Collection[Span]]]

SPAN_CATEGORIZER_WIDTH = 15
PLAIN_CHUNK = 32


def main(
    data: Annotated[
        Path, typer.Argument(help="A folder with train.jsonl, test.jsonl and perhaps dev.jsonl.")
    ],
    kind: Annotated[list[str] | None, typer.Option(help="Only these kinds. Repeat it for several.")] = None,
    lang: str = "en",
    models: Annotated[Path | None, typer.Option(help="Keep trained models here, and reuse them.")] = None,
    peer_epochs: Annotated[
        int, typer.Option(help="Epochs for spaCy's span categorizer; 0 leaves it out.")
    ] = 8,
    as_json: AsJson = False,
) -> None:
    train, dev, test = splits.read(data)
    results: dict[str, dict[str, float | None]] = {}
    if pipeline := language.installed_model(lang):
        results["spaCy noun_chunks"] = _measure(_noun_chunks(pipeline), test)
    if peer_epochs:
        find, seconds = reporting.cpu_seconds(lambda: span_categorizer(train, dev, lang, peer_epochs))
        results["spaCy spancat"] = _measure(find, test, seconds)
    with tempfile.TemporaryDirectory() as scratch:
        for name in kind or detectors.KINDS:
            folder = (models or Path(scratch)) / name
            trained_in = None if folder.exists() else _train(name, train, dev, lang, folder)
            results[name] = _measure(detectors.load(folder).detect, test, trained_in)
            if name == "transformer":
                results["transformer, plain fp32"] = _measure(_plain_transformer(folder), test)

    ratios = {
        f"{ours} / {theirs}": (results[ours]["tokens_per_cpu_second"] or 0)
        / (results[theirs]["tokens_per_cpu_second"] or 1)
        for ours, theirs in [("compact", "spaCy spancat"), ("transformer", "transformer, plain fp32")]
        if {ours, theirs} <= results.keys()
    }
    header = ["Detector", "Precision", "Recall", "F1", "Training CPU-s", "Tokens a CPU-s"]
    reporting.show(header, [[name, *row.values()] for name, row in results.items()])
    if ratios:
        reporting.show(["Speed", "Ratio"], [(name, f"{ratio:.2f}") for name, ratio in ratios.items()])
    reporting.finish({"detectors": results, "speed_ratios": ratios}, as_json)


def _train(kind: str, train: list[Sentence], dev: list[Sentence], lang: str, folder: Path) -> float:
    trained, seconds = reporting.cpu_seconds(
        lambda: detectors.train(kind, map(replace, train), map(replace, dev), language=lang)
    )
    trained.save(folder)
    return seconds


def _measure(
    find: Find, test: list[Sentence], training_seconds: float | None = None
) -> dict[str, float | None]:
    """Score and time `find` on bare tokens, so that parsing is timed. A warm-up keeps loading out of it."""
    bare = [replace(sentence, parse=None) for sentence in test]
    list(find([replace(sentence) for sentence in bare[:8]]))
    found, seconds = reporting.cpu_seconds(lambda: list(find(bare)))
    score = scoring.score(zip(found, (sentence.gold or () for sentence in test), strict=True))
    return {
        "precision": score.precision,
        "recall": score.recall,
        "f1": score.f1,
        "training_cpu_seconds": training_seconds,
        "tokens_per_cpu_second": sum(len(sentence.tokens) for sentence in test) / seconds,
    }


def _plain_transformer(folder: Path) -> Find:
    """The same weights without int8, in chunks that follow the file's order."""
    from detectors.kinds.transformer import model as transformer

    detector = detectors.load(folder)
    network: Any = transformer.load(folder, storage.read(folder)["model"], detector.scheme, int8=False)
    network.inference_batches = lambda lengths: batched(range(len(lengths)), PLAIN_CHUNK)
    return replace(detector, _model=network).detect


def _docs(nlp: Any, sentences: Iterable[Sentence]) -> Iterator[Any]:
    from spacy.tokens import Doc

    return (Doc(nlp.vocab, words=sentence.tokens, spaces=sentence.spaces) for sentence in sentences)


def _noun_chunks(pipeline: str) -> Find:
    import spacy

    nlp = spacy.load(pipeline, exclude=["ner", "lemmatizer"])
    return lambda some: (
        [Span(c.start, c.end) for c in doc.noun_chunks] for doc in nlp.pipe(_docs(nlp, some))
    )


def span_categorizer(train: list[Sentence], dev: list[Sentence], lang: str, epochs: int) -> Find:
    """Train spaCy's default spancat on every span up to 15 tokens, keeping the epoch that is best on dev."""
    import spacy
    from spacy.tokens import Span as SpacySpan
    from spacy.training import Example
    from thinc.util import fix_random_seed

    fix_random_seed(0)
    nlp = spacy.blank(lang)
    suggester = {"@misc": "spacy.ngram_range_suggester.v1", "min_size": 1, "max_size": SPAN_CATEGORIZER_WIDTH}
    nlp.add_pipe("spancat", config={"suggester": suggester})
    examples = []
    for sentence, doc, reference in zip(train, _docs(nlp, train), _docs(nlp, train), strict=True):
        reference.spans["sc"] = [
            SpacySpan(reference, a, b, f"_{label}") for a, b, label in sentence.gold or ()
        ]
        examples.append(Example(doc, reference))

    def find(some: list[Sentence]) -> Iterator[list[Span]]:
        for doc in nlp.pipe(_docs(nlp, some), batch_size=64):
            yield [Span(span.start, span.end, span.label_[1:]) for span in doc.spans["sc"]]

    optimiser, rng, snapshots = nlp.initialize(lambda: examples), random.Random(0), []
    for _ in range(epochs):
        rng.shuffle(examples)
        for chunk in batched(examples, 16):
            nlp.update(chunk, sgd=optimiser, drop=0.1)
        snapshots.append(
            (scoring.score(zip(find(dev), (s.gold or () for s in dev), strict=True)).f1, nlp.to_bytes())
        )
    if not snapshots:
        raise InputError("--peer-epochs cannot be below 0")
    nlp.from_bytes(max(snapshots)[1])
    return find


if __name__ == "__main__":
    reporting.run(main)
