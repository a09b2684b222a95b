"""How many actions does it take to annotate some sentences? A script marks their gold in a real browser.

An action is one press, as the page counts it: a key, a click, or a drag with its release.
In the workbench the script corrects the suggestions of the shipped English detector.
The script makes no mistakes, and its window is tall enough that it never scrolls.
"""

import json
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks import reporting
from benchmarks.harness.sites import installation
from game.rules import Board
from spans import InputError, Sentence, Span, formats
from spans.span import spans_from_rows
from tileattack.cli.terminal import AsJson

_COUNT_PRESSES = """window.presses = 0;
for (const type of ['pointerdown', 'keydown']) addEventListener(type, () => window.presses++, true)"""
_OPEN_THE_WORKBENCH = """from django.contrib.auth.models import User
from corpora.crowd import colleagues
from corpora.models import Task
User.objects.create_superuser("annotator", password="tiles-all-day")
colleagues.change_settings(Task.objects.get(slug="actions"), suggestions="always")"""

Answers = dict[tuple[str, ...], list[Span]]


def tap(page: Any, span: Span) -> None:
    for token in sorted({span.start, span.end - 1}):
        page.locator(f'[data-token="{token}"]').click()
    _press(page, "Annotate")


def drag(page: Any, span: Span) -> None:
    """From the left of the first tile to the right of the last, which may be the same tile."""
    first, last = (page.locator(f'[data-token="{at}"]').bounding_box() for at in (span.start, span.end - 1))
    page.mouse.move(first["x"] + 5, first["y"] + first["height"] / 2)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] - 5, last["y"] + last["height"] / 2)
    page.mouse.up()


def play(
    mark: Callable[[Any, Span], None], buttons: tuple[str, ...], page: Any, address: str, answers: Answers
) -> None:
    """The `buttons` lead from a marked sentence to the next."""
    page.goto(f"{address}/play/actions/")
    for _ in answers:
        page.locator('[data-token="0"]').wait_for()
        for span in answers[tuple(page.locator("[data-token]").all_text_contents())]:
            mark(page, span)
        for name in buttons:
            _press(page, name)


def correct_suggestions(page: Any, address: str, answers: Answers) -> None:
    """Drag over each missing span, delete each wrong one that this has not replaced, and save."""
    page.goto(f"{address}/annotate/actions/")
    page.get_by_label("Username").fill("annotator")
    page.get_by_label("Password").fill("tiles-all-day")
    _press(page, "Log in")
    for row in json.loads(page.locator("#work").text_content())["rows"]:
        wanted, suggested = (
            set(answers[tuple(row["tokens"])]),
            set(spans_from_rows(row["suggestion"]["spans"])),
        )
        for span in wanted - suggested:
            drag(page, span)
        for span in suggested - wanted:
            if not any(map(span.crosses, wanted)):
                drag(page, span)
                page.locator("#withdraw").click()
        page.keyboard.press("s")
    while page.evaluate("Object.keys(localStorage).some((key) => key.includes('workbench'))"):
        page.wait_for_timeout(100)


WAYS: dict[str, Callable[[Any, str, Answers], None]] = {
    "taps": partial(play, tap, ("Done", "Continue", "Next Game")),
    "drags": partial(play, drag, ("Done", "Next Game")),
    "workbench": correct_suggestions,
}


def main(
    file: Annotated[Path, typer.Argument(help="Sentences with gold.")],
    sentences: Annotated[
        int, typer.Option(min=1, max=100, help="How many, from the start of the file.")
    ] = 50,
    way: Annotated[list[str] | None, typer.Option(help=f"Only these of: {', '.join(WAYS)}.")] = None,
    as_json: AsJson = False,
) -> None:
    if unknown := set(way or ()) - WAYS.keys():
        raise InputError(f"there is no way called {min(unknown)}; choose from {', '.join(WAYS)}")
    chosen = list(islice((each for each in formats.read(file) if each.gold is not None), sentences))
    if not chosen:
        raise InputError(f'{file} has no "gold"')
    answers = {
        tuple(each.tokens): Board(0).playable({span.unlabelled() for span in each.gold or ()})
        for each in chosen
    }
    marks = sum(map(len, answers.values()))
    actions = {name: count_actions(name, answers) for name in way or WAYS}
    reporting.show(
        ["Way", "Sentences", "Marks", "Actions", "Actions a sentence"],
        [[name, len(answers), marks, count, count / len(answers)] for name, count in actions.items()],
    )
    reporting.finish({"sentences": len(answers), "marks": marks, "actions": actions}, as_json)


def count_actions(way: str, answers: Answers) -> int:
    """Annotate every sentence on a new site, and check that the site stored exactly the answers."""
    with (
        tempfile.TemporaryDirectory() as folder,
        installation(Path(folder), production=False) as site,
        reporting.peer("playwright.sync_api").sync_playwright() as playwright,
    ):
        texts, export = Path(folder, "texts.jsonl"), Path(folder, "export.jsonl")
        sentences = [Sentence(list(tokens), number=number) for number, tokens in enumerate(answers)]
        texts.write_bytes(b"".join(formats.write(sentences, "jsonl")))
        site.run("import", texts, "--task", "actions", "--lang", "en" if way == "workbench" else "xx")
        if way == "workbench":
            site.run("manage", "shell", "--command", _OPEN_THE_WORKBENCH)
            site.run("export", "--task", "actions", "-o", export)  # This waits for the detectors.
        site.start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 1600})
        page.add_init_script(_COUNT_PRESSES)
        WAYS[way](page, f"http://127.0.0.1:{site.doors[0].port}", answers)
        site.run("export", "--task", "actions", "-o", export)
        for sentence in formats.read(export):
            (stored,) = sentence.annotations.values()
            assert set(stored) == set(answers[tuple(sentence.tokens)]), sentence.tokens
        return int(page.evaluate("presses"))


def _press(page: Any, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


if __name__ == "__main__":
    reporting.run(main)
