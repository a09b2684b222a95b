import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=20_000)


# For a module at a time: while Playwright's loop runs, Django refuses to use the database.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        found = (
            os.environ.get("CHROMIUM"),
            *map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]),
        )
        path = next(filter(None, found), playwright.chromium.executable_path)
        if not Path(path).exists():
            pytest.skip(
                "Chromium is not installed; run `playwright install chromium`, or name it in CHROMIUM"
            )
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visitor(browser):
    """Opens an address as a new person. A script error or a breach of the page's policy fails the test."""
    contexts, errors = [], []

    def visit(address, phone=False, **options):
        contexts.append(browser.new_context(**(PHONE if phone else {}) | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert errors == []
