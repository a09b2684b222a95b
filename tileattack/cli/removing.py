"""The commands that take things back. Each says what would be lost, and asks unless it is given --yes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from spans import InputError
from tileattack.cli import terminal
from tileattack.cli.site import Slug, database, task_named, task_to_edit
from tileattack.cli.terminal import say

if TYPE_CHECKING:
    from corpora.models import Task

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


def imports(slug: Slug) -> None:
    """List a task's imports, the latest first."""
    with database():
        from corpora.revising import undoing

        for each in undoing.imports_of(task_named(slug)):
            names, undone = ", ".join(each.file_names), " (undone)" if each.undone_at else ""
            typer.echo(
                f"{each.pk}  {each.finished_at:%Y-%m-%d %H:%M} UTC  {names:.200}{undone}  {each.summary}"
            )


def undo_import(
    slug: Slug,
    number: Annotated[
        int | None, typer.Argument(min=1, max=2**62, help="From `imports`. Default: the latest.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Take back an import. Any sentence that people have judged since is kept."""
    with database():
        from corpora.revising import undoing

        source = undoing.undoable(task := task_to_edit(slug), number)
        loss = undoing.plan_undo(task, source)
        _ask(f"Undoing import {source.pk} ({', '.join(source.file_names):.200}). {loss}", yes)
        undoing.undo(task, source.pk, None if yes else loss.judgements)
        _purge_here(task)


def remove(
    slug: Slug,
    doc: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A document. Give it once for each.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Remove documents, or without --doc the whole task. Snapshots and records of pay stay."""
    with database():
        from corpora.revising import removing

        loss = removing.plan_removal(task := task_to_edit(slug), doc or None)
        _ask(f'{"Removing from" if doc else "Deleting the whole of"} the task "{slug}". {loss}', yes)
        agreed = None if yes else loss.judgements
        if doc:
            removing.remove_documents(task, doc, agreed)
        else:
            removing.delete_task(task, agreed)
        _purge_here(task)


def merge_duplicates(slug: Slug, yes: Yes = False) -> None:
    """Where a task holds a text more than once, move the copies' gold and judgements to the first."""
    with terminal.noticed() as notices, database():
        from corpora.revising import duplicates

        task = task_to_edit(slug)
        with terminal.progress_bar("Looking for duplicates") as progress:
            found = duplicates.find(task, progress)
        if not found.groups:
            say(str(found))
            return
        _ask("\n  ".join([str(found), *found.examples()]), yes)
        say(duplicates.merge(task, None, notices))


def _ask(what: str, yes: bool) -> None:
    say(what)
    try:
        is_agreed = yes or typer.confirm("Go ahead?", err=True)
    except typer.Abort:
        is_agreed = False
    if not is_agreed:
        raise InputError("nothing was changed; answer y, or give --yes")


def _purge_here(task: "Task") -> None:
    from corpora import jobs
    from corpora.revising import removing

    jobs.drain(removing.PURGE.of(task))
    say("Done.")


COMMANDS: dict[str, Callable[..., None]] = {
    "imports": imports,
    "undo-import": undo_import,
    "remove": remove,
    "merge-duplicates": merge_duplicates,
}
