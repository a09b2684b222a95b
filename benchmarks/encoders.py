"""Compare encoders for the quick detector: F1 from 100 sentences, against the speed of encoding."""

import os
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

import detectors
from benchmarks import crowds, reporting, splits
from detectors.kinds.quick.encoder import frozen_encoder
from tileattack.cli.terminal import AsJson

SENTENCES = 100


def main(
    data: Annotated[list[Path], typer.Argument(help="Folders, scored on dev, or files, scored by thirds.")],
    encoder: Annotated[list[str], typer.Option(help="A Hugging Face name or a folder. Repeat it.")],
    seeds: Annotated[int, typer.Option(min=1, help="How many draws to average.")] = 3,
    as_json: AsJson = False,
) -> None:
    draws = {path.stem: splits.draws(path, SENTENCES, seeds, on_dev=True) for path in data}
    with tempfile.TemporaryDirectory() as empty:
        os.environ["TILEATTACK_VECTOR_CACHE"] = empty
        results = {name: _measure(name, draws) for name in encoder}
    header = ["Encoder", *(f"F1, {name}" for name in draws), "Tokens a CPU-s", "Bytes a token"]
    reporting.show(header, ([name, *row.values()] for name, row in results.items()))
    reporting.finish({"encoders": results}, as_json)


def _measure(name: str, draws: dict[str, list[splits.Split]]) -> dict[str, float]:
    encoder = frozen_encoder(name)
    distinct = {s.text: s for some in draws.values() for draw in some for s in draw.train + draw.test}
    encoded, seconds = reporting.cpu_seconds(lambda: encoder.encode(list(distinct.values())))

    def f1(draw: splits.Split) -> float:
        return crowds.f1(detectors.train("quick", draw.train, encoder=name).detect(draw.test), draw.test)

    return {corpus: fmean(map(f1, some)) for corpus, some in draws.items()} | {
        "tokens_per_cpu_second": sum(map(len, encoded)) / seconds,
        "bytes_per_token": encoded[0].shape[1],
    }


if __name__ == "__main__":
    reporting.run(main)
