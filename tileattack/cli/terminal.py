"""Options, output and progress that the commands share."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

from spans import formats
from spans.errors import Notices
from spans.formats import Source
from spans.formats.gathering import gather
from spans.formats.source import FIELD_ROLES, OFFSET_UNITS

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, or folders or zips of them.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")]
From = Annotated[
    str | None, typer.Option("--from", help=f"One of {', '.join(formats.FORMATS)}. Detected if not given.")
]
To = Annotated[str, typer.Option("--to", help=f"One of {', '.join(formats.WRITABLE)}.")]
Label = Annotated[str, typer.Option(help="A label for spans that have none, as doccano and others want one.")]
Layer = Annotated[
    str | None, typer.Option(help="For a one-layer format: spans (the default, if there are any) or gold.")
]
OnlyJudged = Annotated[
    bool, typer.Option("--only-judged", help="Leave out sentences whose spans are unknown, as for training.")
]
Split = Annotated[
    str | None,
    typer.Option(
        metavar="80,10,10", help="Divide the documents into train, dev and test, in a folder or zip."
    ),
]
SplitSeed = Annotated[int, typer.Option(help="Decides which documents go to which part of a split.")]
Encoding = Annotated[str | None, typer.Option(help="The files' encoding. Detected if not given.")]
_reader_option = partial(typer.Option, rich_help_panel="How to read the files")
TextColumn = Annotated[str | None, _reader_option(help="The column or field with the text.")]
Level = Annotated[
    str | None, _reader_option(help="The level, layer, span group, sheet or tag columns to read.")
]
Fields = Annotated[
    list[str] | None,
    _reader_option(
        "--field",
        metavar="ROLE=NAME",
        help=f"What a field or column holds: {', '.join(FIELD_ROLES)}. Repeatable.",
    ),
]
TagNames = Annotated[str | None, _reader_option(help="For numbered tags, their names from 0: O,B-PER,I-PER.")]
OffsetUnit = Annotated[str | None, _reader_option(help=f"What offsets count: {', '.join(OFFSET_UNITS)}.")]
Pretokenised = Annotated[bool | None, _reader_option(help="Space-separated tokens, one sentence per line.")]
SplitLong = Annotated[
    bool,
    _reader_option(
        "--split-long", help="Cut very long sentences at line ends and pauses, as in a transcript."
    ),
]
TrimSpaces = Annotated[bool, _reader_option("--trim-spaces", help="Trim white space from span edges.")]
AsJudgements = Annotated[
    bool, _reader_option("--as-judgements", help="Read a single named annotator as judgements, not gold.")
]
Language = Annotated[str, typer.Option("--lang", help="The language, for tokens and parses.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object, not a table.")]


def say(message: str) -> None:
    sys.stderr.write(message + "\n")  # A progress bar swaps sys.stderr, to keep such lines above it.


def sources(
    paths: Iterable[Path],
    notices: Notices,
    format: str | None,
    encoding: str | None,
    language: str = "en",
    **options: Any,
) -> list[Source]:
    return gather(
        Source(path, language=language, encoding=encoding, format=format, notices=notices, **options)
        for path in paths
    )


@contextmanager
def noticed() -> Iterator[Notices]:
    """Collect notices, and print them once the work has succeeded."""
    notices = Notices()
    yield notices
    for notice in notices:
        say(f"Notice: {notice}")


def deliver(pieces: Iterable[str] | Iterable[bytes], output: Path | None) -> None:
    """Write to the file or standard output only once all is ready, so bad input leaves no partial result."""
    with SpooledTemporaryFile(max_size=1 << 22) as spool:
        for piece in pieces:
            spool.write(piece.encode() if isinstance(piece, str) else piece)
        spool.seek(0)
        if output is None:
            shutil.copyfileobj(spool, sys.stdout.buffer)
            sys.stdout.flush()
        else:
            with output.open("wb") as file:
                shutil.copyfileobj(spool, file)


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    grid = Table(box=None, pad_edge=False)
    for index, title in enumerate(header):
        grid.add_column(title, justify="right" if index else "left")
    for row in rows:
        grid.add_row(*map(Text, row))
    console = Console(color_system=None, width=200)
    with console.capture() as captured:
        console.print(grid)
    return captured.get()


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int | None], None]]:
    console = Console(stderr=True)
    columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        row = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(row, completed=done, total=total)
