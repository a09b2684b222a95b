"""The commands that say whose votes count: experts, suspects and detectors."""

from collections.abc import Callable, Mapping, Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from detectors.llm import Server
from spans import InputError
from spans.formats import Source
from spans.wording import amounts
from tileattack.cli import terminal
from tileattack.cli.detection import IgnoreCase, say_counts
from tileattack.cli.site import Slug, database, follow_up_here, task_named

if TYPE_CHECKING:
    from corpora.models import Task

_NAMES_SHOWN = 10


def annotators_(
    slug: Slug,
    expert: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Mark someone as an expert.")
    ] = None,
    not_expert: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Unmark an expert.")] = None,
) -> None:
    """List a task's annotators, after marking or unmarking experts, whom the crowd does not overturn."""
    with database():
        from corpora.crowd import annotators, experts

        task = _task(slug, changes := _changes({"expert": expert, "not-expert": not_expert}))
        players = {annotators.named(task, name): option for name, option in changes.items()}
        for player, option in players.items():
            experts.set_expert(task, player, is_expert=option == "expert")
        columns = ("pseudonym", "judged", "suspect", "state", "expert")
        rows = [
            [name, f"{judged:,}", f"{suspect:,}", "expert" if is_expert else state]
            for name, judged, suspect, state, is_expert in annotators.listed(task).values_list(*columns)
        ]
    typer.echo(terminal.table(["Annotator", "Judged", "Suspect", "Standing"], sorted(rows)), nl=False)


def suspects(
    slug: Slug,
    exclude: Annotated[list[str] | None, typer.Option(metavar="GROUP", help="Exclude a whole group.")] = None,
    clear: Annotated[
        list[str] | None, typer.Option(metavar="GROUP", help="Say that a group is fine.")
    ] = None,
    undo: Annotated[
        list[int] | None, typer.Option(metavar="N", min=1, max=2**62, help="Undo a ruling.")
    ] = None,
) -> None:
    """List the groups whose work fills no quota, after excluding or clearing some, or undoing that."""
    with database():
        from corpora.crowd import rulings
        from corpora.crowd.suspects import review

        changes = _changes({"exclude": exclude, "clear": clear})
        if changes and undo:
            raise InputError("give --undo without --exclude or --clear, as it changes the groups")
        review(task := _task(slug, changes or undo))
        _undo(task, undo or [])
        _rule(task, changes)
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
    vote: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Let a detector vote and play.")
    ] = None,
    play: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Let a detector only play.")] = None,
    off: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Switch a detector off.")] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Delete a gazetteer or the language model.")
    ] = None,
    gazetteer: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add a word list, or replace the one of that name.")
    ] = None,
    name: Annotated[str, typer.Option(help="The gazetteer's name; by default its file's.")] = "",
    label: Annotated[str, typer.Option(help="The label of the gazetteer's phrases that have none.")] = "",
    ignore_case: IgnoreCase = False,
    encoding: terminal.Encoding = None,
    llm: Annotated[
        int | None,
        typer.Option(metavar="CAP", help="Send up to so many sentences, in all, to the language model."),
    ] = None,
    ask_again: Annotated[
        bool, typer.Option("--ask-again", help="With --llm: delete its answers, and count from zero.")
    ] = False,
    background: Annotated[
        bool, typer.Option("--background", help="Leave any detection to the server's worker.")
    ] = False,
) -> None:
    """List a task's detectors, after adding or removing some, or changing what they may do."""
    if not gazetteer and (name or label or ignore_case or encoding):
        raise InputError("--name, --label, --ignore-case and --encoding describe a --gazetteer; give one")
    if ask_again and llm is None:
        raise InputError("give --ask-again with --llm CAP")
    with terminal.noticed() as notices, database():
        from django.db import transaction

        from corpora.voters import gazetteers, language_models, modes

        changes = _changes({"vote": vote, "play": play, "off": off, "remove": remove})
        task, words, summary, follow_ups = _task(slug, changes), None, "", list[str | None]()
        if gazetteer:
            source = Source(gazetteer, encoding=encoding, notices=notices)
            words = gazetteers.read(task, source, name=name, label=label, ignore_case=ignore_case)
            gazetteers.check_patterns(task, source.name, words.entries)
        with transaction.atomic():
            for each in dict.fromkeys(remove or ()):
                modes.remove(task, each)
            if llm is not None:
                language_models.switch_on(task, llm, ask_again=ask_again)
            if words:
                summary, group = gazetteers.add(task, words)
                follow_ups.append(group)
            follow_ups += [modes.set_mode(task, *each) for each in changes.items() if each[1] != "remove"]
        if summary:
            terminal.say(summary)
        for follow_up in follow_ups:
            if follow_up and not background:
                follow_up_here(follow_up, notices)
        if llm is not None:
            _ask(task, background)
        rows = [[row.name, row.origin, row.mode] for row in modes.ready(task)]
    typer.echo(terminal.table(["Detector", "Origin", "Mode"], rows), nl=False)


def _ask(task: "Task", background: bool) -> None:
    from corpora.voters import language_models

    terminal.say(f"The task's text leaves this site: it is sent to {Server.from_environment()}.")
    if not background:
        with terminal.progress_bar("Asking") as bar:
            language_models.ask_here(task, bar)
    if model := language_models.of(task):
        terminal.say(f"Sentences sent: {model.asked:,} of {model.cap:,}")
        say_counts(model.counts)
        if model.error:
            raise InputError(f"the language model is switched on, but has stopped asking: {model.error}")


def _undo(task: "Task", numbers: Sequence[int]) -> None:
    from corpora.crowd import rulings

    if unknown := set(numbers).difference(task.rulings.values_list("pk", flat=True)):
        raise InputError(f"there is no ruling {min(unknown)} to undo")
    for number in sorted(set(numbers), reverse=True):
        rulings.undo(task, number)


def _rule(task: "Task", changes: Mapping[str, str]) -> None:
    from corpora.crowd import rulings

    def groups() -> set[str]:
        return {group.name for group in rulings.groups(task)}

    if unknown := changes.keys() - groups():
        raise InputError(f"there is no group {min(unknown)!r} among the suspects now")
    for name, option in changes.items():
        if name in groups():
            rulings.rule(task, name, excludes=option == "exclude")
        else:
            terminal.say(f"The group {name} needs no ruling, as an earlier one covered all its annotators.")


def _changes(options: Mapping[str, Sequence[str] | None]) -> dict[str, str]:
    """The option that each name was given with. A name with two different ones is refused."""
    changes: dict[str, str] = {}
    for option, names in options.items():
        for name in names or ():
            if changes.setdefault(name, option) != option:
                raise InputError(f"give only one of --{changes[name]} and --{option} for {name!r}")
    return changes


def _task(slug: str, changes: Sized | None) -> "Task":
    task = task_named(slug)
    if changes and task.state == task.State.ARCHIVED:
        raise InputError(f'the task "{slug}" is archived; resume it first')
    return task


COMMANDS: dict[str, Callable[..., None]] = {
    "annotators": annotators_,
    "suspects": suspects,
    "detectors": detectors,
}
