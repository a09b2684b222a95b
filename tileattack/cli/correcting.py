"""The command that corrects a sentence."""

from typing import TYPE_CHECKING, Annotated

import typer

from spans import InputError
from tileattack.cli import site, terminal

if TYPE_CHECKING:
    from corpora.models import Item, Task

TokenAndText = tuple[int, str] | None


def correct(
    slug: site.Slug,
    doc: Annotated[str, typer.Option(metavar="NAME", help="The sentence's document.")],
    sent: Annotated[int, typer.Option(metavar="N", min=0, help="Its number, as in an export.")],
    split: Annotated[int | None, typer.Option(metavar="TOKEN", help="Start a new sentence here.")] = None,
    join: Annotated[bool, typer.Option("--join", help="Join the sentence to the next one.")] = False,
    split_token: Annotated[
        TokenAndText, typer.Option(metavar="TOKEN TEXT", help="TEXT is the token with a space at each cut.")
    ] = None,
    join_tokens: Annotated[int | None, typer.Option(metavar="TOKEN", help="Join it to the next one.")] = None,
    fix: Annotated[
        TokenAndText, typer.Option(metavar="TOKEN TEXT", help="Retype a token. An empty TEXT deletes it.")
    ] = None,
    background: Annotated[
        bool, typer.Option("--background", help="Leave parsing and detection to the server's worker.")
    ] = False,
) -> None:
    """Show a sentence with its tokens' numbers, after making any one correction to it."""
    given = {
        "split": None if split is None else (split, ""),
        "join": (0, "") if join else None,
        "split-token": split_token,
        "join-tokens": None if join_tokens is None else (join_tokens, ""),
        "fix": fix,
    }
    asked = [(action, *values) for action, values in given.items() if values]
    if len(asked) > 1:
        raise InputError("give only one of --split, --join, --split-token, --join-tokens and --fix")
    with terminal.noticed() as notices, site.database():
        from corpora.revising import correcting

        correcting.check_kind(task := site.task_named(slug))
        shown = [_item_at(task, doc, sent).pk]
        if asked:
            shown, follow_up = correcting.correct(task, shown[0], *asked[0], None, notices)
            if not background:
                site.follow_up_here(follow_up, notices)
        for item in task.items.filter(pk__in=shown).select_related("sentence").order_by("position"):
            tokens = " ".join(f"{index}:{token}" for index, token in enumerate(item.sentence.tokens))
            typer.echo(f"Sentence {item.sentence.number}: {tokens}")


def _item_at(task: "Task", doc: str, number: int) -> "Item":
    from corpora.items import documents

    # A name with bytes that are not text cannot be stored, or even looked up.
    document = documents.documents_of(task).filter(name=doc.encode(errors="replace").decode()).first()
    if document is None:
        raise InputError(f'the task "{task.slug}" has no document "{doc}"')
    items = documents.items_of(document.pk)
    found = list(items.filter(sentence__number=number)[:2])
    if len(found) > 1:
        raise InputError(f'the document "{doc}" has several sentences numbered {number}; use the console')
    if not found:
        numbers = items.values_list("sentence__number", flat=True)
        known = f"its numbers run from {numbers.first()} to {numbers.last()}, and a join leaves a gap"
        raise InputError(f'the document "{doc}" has no sentence {number}; {known}')
    return found[0]
