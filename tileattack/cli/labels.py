"""The commands for a task's labels and language."""

import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from spans import InputError
from tileattack.cli import terminal
from tileattack.cli.site import Slug, database, follow_up_here, task_named, task_to_edit

if TYPE_CHECKING:
    from corpora.revising.labels import Label

Pair = tuple[str, str] | None


def labels_(
    slug: Slug,
    add: Annotated[str | None, typer.Option(metavar="NAME", help="Add a label.")] = None,
    rename: Annotated[Pair, typer.Option(metavar="NAME NEW", help="Give a label another name.")] = None,
    merge: Annotated[Pair, typer.Option(metavar="NAME INTO", help="Count one label as another.")] = None,
    unmerge: Annotated[str | None, typer.Option(metavar="NAME", help="Undo a label's merge.")] = None,
    define: Annotated[
        str | None, typer.Option(metavar="NAME", help="Set a label's --definition or its examples.")
    ] = None,
    definition: Annotated[str | None, typer.Option(help="With --add or --define: what it means.")] = None,
    example: Annotated[
        list[str] | None,
        typer.Option(help="With --add or --define, once for each. Square brackets show the words to mark."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm adding a task's first label.")] = False,
    as_json: terminal.AsJson = False,
) -> None:
    """List a task's labels, after making any one change to them. What people marked is never rewritten."""
    if sum(change is not None for change in (add, rename, merge, unmerge, define)) > 1:
        raise InputError("give only one of --add, --rename, --merge, --unmerge and --define")
    describes = definition is not None or example is not None
    if add is None and describes != (define is not None):
        raise InputError("--define NAME goes with --definition or --example, and they go with it or --add")
    with database():
        from corpora.revising import labels

        task = task_named(slug)
        if add is not None:
            if not yes and (warning := labels.warning_before_adding(task)):
                raise InputError(f"{warning} Add --yes to go ahead.")
            labels.add(task, add, definition or "", example or ())
        elif define is not None:
            labels.define(task, define, definition, example)
        elif rename:
            labels.rename(task, *rename)
        elif merge:
            labels.merge(task, *merge)
        elif unmerge is not None:
            labels.unmerge(task, unmerge)
        listed = labels.listed(task)
    if as_json:
        typer.echo(json.dumps({"labels": [label._asdict() for label in listed]}, ensure_ascii=False))
    elif listed:
        typer.echo("\n".join(line for label in listed for line in _describe(label)))
    else:
        terminal.say("The task has no labels.")


def _describe(label: "Label") -> Iterator[str]:
    yield label.name
    yield from (f"  {line}" for line in label.definition.splitlines())
    yield from (f"  Example: {example}" for example in label.examples)
    if former := [name or "(no label)" for name in label.former_names if name not in label.merged]:
        yield f"  Formerly: {', '.join(former)}"
    if label.merged:
        yield f"  Merged in: {', '.join(label.merged)}"


def set_language(
    slug: Slug,
    code: Annotated[str, typer.Argument(metavar="CODE", help="Such as en or fr, or xx if it is not known.")],
    background: Annotated[
        bool, typer.Option("--background", help="Leave parsing and detection to the server's worker.")
    ] = False,
) -> None:
    """Change a task's language, and parse it again. Its tokens and judgements stay."""
    with terminal.noticed() as notices, database():
        from corpora.revising import language

        changed = language.set_language(task_to_edit(slug), code)
        terminal.say(changed.summary)
        if changed.follow_up and not background:
            follow_up_here(changed.follow_up, notices)


COMMANDS: dict[str, Callable[..., None]] = {"labels": labels_, "set-language": set_language}
