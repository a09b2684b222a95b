"""The commands for a task's learner, and for taking a trained detector out of the site."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from spans import InputError
from tileattack.cli import terminal
from tileattack.cli.site import Encoder, Slug, database, learn_here, task_named
from tileattack.cli.terminal import Output
from tileattack.environment import absolute_if_folder

Name = Annotated[
    str, typer.Option("--detector", metavar="NAME", help="Default: the best trained one, or else the newest.")
]


def learn(
    slug: Slug,
    off: Annotated[bool, typer.Option("--off", help="Stop learning, and switch the learner off.")] = False,
    encoder: Encoder = None,
    background: Annotated[bool, typer.Option("--background", help="Leave the work to the server.")] = False,
) -> None:
    """Let a task learn from its players, teach it all that is new, and print its learning curve."""
    if off and encoder:
        raise InputError("an encoder is used only for learning; leave out --off")
    with database():
        from corpora import managing
        from corpora.importing import TaskOptions
        from game.learner.status import status_of

        task = task_named(slug)
        options = TaskOptions(slug, learns=not off, encoder=encoder and absolute_if_folder(encoder))
        options.check(task)
        managing.change_settings(task, **options.learning)
        status = status_of(task) if off or background else learn_here(task)
    if status.job and status.job.error:
        raise InputError(status.job.error)
    terminal.say(status.summary)
    if status.state == "no-model":
        raise typer.Exit(1)
    if status.curve and not off:
        rows = [[f"{sentences:,}", f"{f1:.1f}"] for sentences, f1 in status.curve]
        typer.echo(terminal.table(["Sentences", "F1"], rows), nl=False)


def predictions(slug: Slug, name: Name = "", output: Output = None) -> None:
    """Write the sentences that nobody has judged, with a trained detector's spans. These are not silver."""
    with database(), terminal.progress_bar("Predicting") as progress:
        from corpora.voters import sharing

        task = task_named(slug)
        terminal.deliver(sharing.predictions(task, sharing.trained(task, name), progress), output)


def save_detector(
    slug: Slug,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to save in.")],
    name: Name = "",
) -> None:
    """Copy a detector that was trained in a task to a folder, for `detect --model`."""
    with database():
        from corpora.voters import detection, sharing

        row = sharing.trained(task_named(slug), name)
        detection.load(row).save(output)
    terminal.say(f"Saved {row.name} in {output}.")


COMMANDS: dict[str, Callable[..., None]] = {
    "learn": learn,
    "predictions": predictions,
    "save-detector": save_detector,
}
