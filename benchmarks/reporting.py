"""What the benchmarks share: timing, memory, and the two forms of output."""

import json
import resource
import sys
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, TypeVar

import typer

from spans import InputError
from tileattack.cli import terminal

T = TypeVar("T")


def cpu_seconds(work: Callable[[], T]) -> tuple[T, float]:
    """Call `work`, and return its result and the CPU time that all this process's threads spent."""
    started = time.process_time()
    result = work()
    return result, time.process_time() - started


def peak_megabytes() -> float:
    return megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def megabytes(maxrss: int) -> float:
    return maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def peer(module: str) -> Any:
    """Import a library that a benchmark compares against."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'the peer {module} is missing; install it with: pip install -e ".[bench]"'
        ) from None


def show(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 1000 else f"{value:.1f}" if value >= 1 else f"{value:.3f}"
        return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

    typer.echo(terminal.table(header, [map(cell, row) for row in rows]))


def finish(record: dict[str, Any], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(record))


def run(main: Callable[..., None]) -> None:
    try:
        typer.run(main)
    except InputError as error:
        sys.exit(f"Error: {error}")
