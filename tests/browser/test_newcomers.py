"""A newcomer's first rounds of a story, on a phone."""

from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.pages import audit, button, finish, tile

FIRST = "[The fox] slept in [the barn] ."


def test_a_story_with_the_borrowed_tutorial_and_an_appeal(running_site, visitor):
    lines = ["Chapter 1 .", FIRST, "[A farmer] came in at [dawn] with [a lamp] ."]
    running_site.load("fable", [record(line, detectors={"d": line}) for line in lines])
    changes = "Task.objects.filter(slug='fable').update(policy='story')"
    changes += "; Corpus.objects.filter(pk=Task.objects.get(slug='fable').corpus_id).update(language='en')"
    running_site.run("manage", "shell", "-c", f"from corpora.models import Corpus, Task; {changes}")
    page = visitor(f"{running_site.url}/play/fable/", phone=True)
    expect(page.locator("#story-text")).to_have_text("Chapter 1 .")
    last = tile(page, 6).bounding_box()
    assert last["y"] + last["height"] <= page.locator(".round > .dock").bounding_box()["y"]
    audit(page)

    page.get_by_role("link", name="Try the short tutorial").tap()
    button(page, "Skip the tutorial").tap()
    expect(tile(page, 5)).to_have_text("barn")
    expect(page.locator("#tutorial-offer")).to_have_count(0)
    finish(page, "[The fox] [slept] in [the barn] .")
    button(page, "I think I'm right").tap()
    expect(page.locator(".appeal")).to_contain_text("Waiting for an expert")
    page.reload()
    button(page, "Withdraw").tap()
    expect(button(page, "I think I'm right")).to_be_visible()

    button(page, "Next Game").tap()
    expect(tile(page, 1)).to_have_text("farmer")
    page.reload()
    expect(page.locator("#story-text")).to_have_text("Chapter 1 . The fox slept in the barn .")
    page.get_by_role("link", name="Profile").tap()
    expect(page.locator("#changes")).to_contain_text("waiting for a second player")
    audit(page)
