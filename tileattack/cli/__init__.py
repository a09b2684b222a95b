"""The `tileattack` command. Results go to standard output; progress and notices to standard error."""

import os
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from spans import InputError
from tileattack.cli import (
    antecedents,
    backups,
    chains,
    conversion,
    correcting,
    detection,
    judgements,
    labels,
    learner,
    production,
    removing,
    reporting,
    site,
    voters,
)
from tileattack.cli.terminal import say

Commands = dict[str, Callable[..., None]]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

SITE_COMMANDS: Commands = {
    "serve": site.serve,
    "import": site.import_,
    "export": site.export,
    **removing.COMMANDS,
    **labels.COMMANDS,
    **voters.COMMANDS,
    **learner.COMMANDS,
    "link": chains.link,
    "correct": correcting.correct,
    "backup": backups.backup,
    "restore": backups.restore,
}
PRODUCTION_COMMANDS: Commands = {
    "prepare": production.prepare,
    "web": production.web,
    "worker": production.worker,
    "beat": production.beat,
    "first-admin": production.first_admin,
}
FILE_COMMANDS: Commands = {
    "convert": conversion.convert,
    "train": detection.train,
    "detect": detection.detect,
    "aggregate": judgements.aggregate,
    "agreement": judgements.agreement,
    "chains": chains.chains,
    "evaluate": detection.evaluate,
    "report": reporting.report,
    "antecedents": antecedents.antecedents,
    "train-ranker": antecedents.train_ranker,
}
for panel, commands in [
    ("With the site's database", SITE_COMMANDS),
    ("On files", FILE_COMMANDS),
    ("In production", PRODUCTION_COMMANDS),
]:
    for name, command in commands.items():
        app.command(name, rich_help_panel=panel)(command)
app.command(
    rich_help_panel="With the site's database",
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)(site.manage)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"tileattack {version('tileattack')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Turn raw text into nested span annotations with a two-player tile game."""


def main() -> None:
    try:
        app(prog_name="tileattack")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except BrokenPipeError:
        os._exit(1)  # As with `| head`; a normal exit would try to flush again.
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(1)
