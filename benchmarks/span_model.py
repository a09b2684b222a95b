"""Measure how the span model scales, on a crowd file repeated to a number of judgements and to a tenth."""

import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated, Any

import typer

import aggregation
from aggregation.inputs import as_sentences
from benchmarks import reporting
from spans import InputError, formats
from spans.formats.jsonl import to_record
from tileattack.cli.terminal import AsJson


def main(
    crowd: Path,
    judgements: Annotated[int, typer.Option(min=100)] = 2_200_000,
    baseline: Annotated[
        Path | None, typer.Option(help="A checkout of another version to compare with.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    results = []
    for size in (judgements // 10, judgements):
        # Each size gets its own process, so that one's peak memory does not hide the other's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            results.append(pool.submit(_measure, crowd, size).result())
    small, large = results
    ratios = {key: large[key] / small[key] for key in small}
    reporting.show(
        ["Measure", "A tenth", "All", "Ratio"], [[key, small[key], large[key], ratios[key]] for key in small]
    )
    found: dict[str, Any] = {"small": small, "large": large, "ratios": ratios}
    if baseline:
        theirs = _run_in(baseline, crowd, judgements)
        found["speedup"] = {
            size: theirs[size]["cpu_seconds"] / found[size]["cpu_seconds"] for size in ("small", "large")
        }
        reporting.show(
            ["", "A tenth", "All"], [["Times as fast as the baseline", *found["speedup"].values()]]
        )
    reporting.finish(found, as_json)


def _run_in(checkout: Path, crowd: Path, judgements: int) -> Any:
    """Python imports from the working folder first, so this runs the checkout's own code."""
    command = [
        sys.executable,
        "-m",
        "benchmarks.span_model",
        crowd.resolve(),
        f"--judgements={judgements}",
        "--json",
    ]
    printed = subprocess.run(list(map(str, command)), cwd=checkout, capture_output=True, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def _measure(crowd: Path, judgements: int) -> dict[str, float]:
    """Memory is the whole process's, the sentences included."""
    sentences = as_sentences(_repeated(crowd, judgements))
    _, seconds = reporting.cpu_seconds(lambda: aggregation.aggregate(sentences))
    return {
        "judgements": sum(len(sentence.annotations) for sentence in sentences),
        "cpu_seconds": seconds,
        "peak_megabytes": reporting.peak_megabytes(),
    }


def _repeated(crowd: Path, judgements: int) -> Iterator[dict[str, Any]]:
    """Each copy has documents and players of its own, and is decoded afresh so that it shares no objects."""
    lines = [json.dumps(to_record(sentence)) for sentence in formats.read(crowd) if sentence.annotations]
    if not lines:
        raise InputError(f"{crowd} has no judgements")
    for copy in count():
        for record in map(json.loads, lines):
            annotations = {f"{name}/{copy}": marks for name, marks in record["annotations"].items()}
            yield record | {"doc": f"{record['doc']}/{copy}", "annotations": annotations, "gold": None}
            if (judgements := judgements - len(annotations)) <= 0:
                return


if __name__ == "__main__":
    reporting.run(main)
