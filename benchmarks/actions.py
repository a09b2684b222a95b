"""How many actions does it take to annotate some sentences? A script marks their gold in a real browser.

An action is one press of the mouse button, as the page counts it: a click, or a drag with its release.
The script makes no mistakes, and its window is tall enough that it never scrolls.
"""

import shutil
import tempfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from benchmarks import reporting
from benchmarks.harness.sites import installation
from game.rules import Board
from spans import InputError, Sentence, Span, formats
from tileattack.cli.terminal import AsJson

_COUNT_PRESSES = "window.presses = 0; addEventListener('pointerdown', () => window.presses++, true)"


class Way(NamedTuple):
    mark: Callable[[Any, Span], None]
    buttons: tuple[str, ...]  # Those that lead from a marked sentence to the next.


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


WAYS = {"taps": Way(tap, ("Done", "Continue", "Next Game")), "drags": Way(drag, ("Done", "Next Game"))}


def main(
    file: Annotated[Path, typer.Argument(help="Sentences with gold.")],
    sentences: Annotated[int, typer.Option(min=1, help="How many, from the start of the file.")] = 50,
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
    actions = {name: count_actions(WAYS[name], answers) for name in way or WAYS}
    reporting.show(
        ["Way", "Sentences", "Marks", "Actions", "Actions a sentence"],
        [[name, len(answers), marks, count, count / len(answers)] for name, count in actions.items()],
    )
    reporting.finish({"sentences": len(answers), "marks": marks, "actions": actions}, as_json)


def count_actions(way: Way, answers: dict[tuple[str, ...], list[Span]]) -> int:
    """Play every sentence on a new site, and check that the site stored exactly the answers."""
    with (
        tempfile.TemporaryDirectory() as folder,
        installation(Path(folder), production=False) as site,
        reporting.peer("playwright.sync_api").sync_playwright() as playwright,
    ):
        texts, export = Path(folder, "texts.jsonl"), Path(folder, "export.jsonl")
        sentences = [Sentence(list(tokens), number=number) for number, tokens in enumerate(answers)]
        texts.write_bytes(b"".join(formats.write(sentences, "jsonl")))
        site.run("import", texts, "--task", "actions", "--lang", "xx")
        site.start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 1600})
        page.add_init_script(_COUNT_PRESSES)
        page.goto(f"http://127.0.0.1:{site.doors[0].port}/play/actions/")
        for _ in answers:
            page.locator('[data-token="0"]').wait_for()
            for span in answers[tuple(page.locator("[data-token]").all_text_contents())]:
                way.mark(page, span)
            for name in way.buttons:
                _press(page, name)
        site.run("export", "--task", "actions", "-o", export)
        for sentence in formats.read(export):
            (stored,) = sentence.annotations.values()
            assert set(stored) == set(answers[tuple(sentence.tokens)]), sentence.tokens
        return int(page.evaluate("presses"))


def _press(page: Any, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


if __name__ == "__main__":
    reporting.run(main)
