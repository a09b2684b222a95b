"""The commands that say whose votes count: experts, suspects and detectors."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from spans import InputError
from spans.wording import amounts
from tileattack.cli import terminal
from tileattack.cli.site import Slug, database, follow_up_here, task_named

if TYPE_CHECKING:
    from corpora.models import Task

_NAMES_SHOWN = 10


def annotators_(
    slug: Slug,
    expert: Annotated[str | None, typer.Option(metavar="NAME", help="Mark someone as an expert.")] = None,
    not_expert: Annotated[str | None, typer.Option(metavar="NAME", help="Unmark an expert.")] = None,
) -> None:
    """List a task's annotators, after marking or unmarking an expert, whom the crowd does not overturn."""
    with database():
        from corpora.crowd import annotators, experts

        task = _task(slug, {"--expert": expert, "--not-expert": not_expert})
        if (name := not_expert if expert is None else expert) is not None:
            experts.set_expert(task, annotators.named(task, name), is_expert=expert is not None)
        columns = ("pseudonym", "judged", "suspect", "state", "expert")
        rows = [
            [name, f"{judged:,}", f"{suspect:,}", "expert" if is_expert else state]
            for name, judged, suspect, state, is_expert in annotators.listed(task).values_list(*columns)
        ]
    typer.echo(terminal.table(["Annotator", "Judged", "Suspect", "Standing"], sorted(rows)), nl=False)


def suspects(
    slug: Slug,
    exclude: Annotated[str | None, typer.Option(metavar="GROUP", help="Exclude a whole group.")] = None,
    clear: Annotated[str | None, typer.Option(metavar="GROUP", help="Say that a group is fine.")] = None,
    undo: Annotated[int | None, typer.Option(metavar="N", min=1, max=2**62, help="Undo a ruling.")] = None,
) -> None:
    """List the groups whose work fills no quota, after excluding or clearing one, or undoing that."""
    with database():
        from corpora.crowd import rulings
        from corpora.crowd.suspects import review

        review(task := _task(slug, {"--exclude": exclude, "--clear": clear, "--undo": undo}))
        if undo is not None:
            rulings.undo(task, undo)
        elif (name := clear if exclude is None else exclude) is not None:
            rulings.rule(task, name, excludes=exclude is not None)
        if not (groups := rulings.groups(task)):
            terminal.say("No work is suspect.")
        for group in groups:
            size = amounts({"annotator": len(group.members), "judgement": group.judgements})
            names = ", ".join(group.annotators[:_NAMES_SHOWN]) + ", …" * (len(group.members) > _NAMES_SHOWN)
            typer.echo(f"{group.name}  {size}: {names}\n  {group.reason.explanation}")
        for each in rulings.standing(task):
            verb, size = "excluded" if each.excludes else "cleared", amounts({"annotator": each.annotators})
            typer.echo(f"Ruling {each.pk} {verb} {size} of the group {each.group}.")


def detectors(
    slug: Slug,
    vote: Annotated[str | None, typer.Option(metavar="NAME", help="Let a detector vote and play.")] = None,
    play: Annotated[str | None, typer.Option(metavar="NAME", help="Let a detector only play.")] = None,
    off: Annotated[str | None, typer.Option(metavar="NAME", help="Switch a detector off.")] = None,
    background: Annotated[
        bool, typer.Option("--background", help="Leave any detection to the server's worker.")
    ] = False,
) -> None:
    """List a task's detectors, after changing what one of them may do. Its stored output stays."""
    with terminal.noticed() as notices, database():
        from corpora.voters import modes

        task = _task(slug, given := {"--vote": vote, "--play": play, "--off": off})
        for flag, name in given.items():
            follow_up = name is not None and modes.set_mode(task, name, flag.removeprefix("--"))
            if follow_up and not background:
                follow_up_here(follow_up, notices)
        rows = [[row.name, row.origin, row.mode] for row in modes.ready(task)]
    typer.echo(terminal.table(["Detector", "Origin", "Mode"], rows), nl=False)


def _task(slug: str, changes: Mapping[str, str | int | None]) -> "Task":
    """`changes` has the value of each option that changes the task. Only one may be given."""
    task, given = task_named(slug), sum(value is not None for value in changes.values())
    if given > 1:
        raise InputError(f"give only one of {', '.join(changes)}")
    if given and task.state == task.State.ARCHIVED:
        raise InputError(f'the task "{slug}" is archived; resume it first')
    return task


COMMANDS: dict[str, Callable[..., None]] = {
    "annotators": annotators_,
    "suspects": suspects,
    "detectors": detectors,
}
