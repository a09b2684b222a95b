from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.pages import button, expect_opponent, finish, mark, overflows, pick, tile

RIGHT = "[the cat in [the hat]] slept"


def test_marks_nest_and_can_be_taken_back(running_site, visitor):
    page = visitor(f"{running_site.url}/play/{running_site.load('nest', [record(RIGHT)])}/")
    expect_opponent(page, "none")
    mark(page, "[the [cat] in [the hat]] slept")
    outer, inner = (page.locator(f'#board [data-span="{span}"]').last for span in ("0-5", "3-5"))
    expect(page.locator("#board .piece.pending")).to_have_count(0)
    assert outer.bounding_box()["y"] > inner.bounding_box()["y"] + 15

    pick(page, 4, 6)
    expect(page.locator("#tray-hint")).to_contain_text("half in and half out")
    expect(button(page, "Annotate")).to_be_disabled()
    page.locator('#board [data-span="1-2"]').click()
    button(page, "Take back").click()
    finish(page)
    assert list(running_site.export("nest")[0]["annotations"].values()) == [[[0, 5, ""], [3, 5, ""]]]


def test_a_reload_and_a_dead_server_lose_nothing(site, visitor):
    site.load("tale", [record(RIGHT), record("the end")])
    page = visitor(f"{site.start().url}/play/tale/")
    mark(page, "the cat in [the hat] slept")
    expect(page.locator("#board .piece:not(.pending)")).to_have_count(2)
    page.reload()
    expect(page.locator("#board .piece")).to_have_count(2)

    site.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    mark(page, "[the cat in the hat] slept")
    expect(page.locator("#board .piece.pending")).to_have_count(5)
    site.start()
    expect(page.locator("#board .piece:not(.pending)")).to_have_count(7)
    finish(page)
    page.reload()
    expect(button(page, "Continue")).to_be_visible()
    page.goto(page.url)
    expect(page.locator("[data-token]")).to_have_text(["the", "end"])


def test_markup_stays_text_and_long_words_fit_a_phone(running_site, visitor):
    tokens = ["<img src=x onerror=alert(1)>", "👩‍🌾", "Donaudampfschifffahrts" * 4, " ", "end"]
    page = visitor(f"{running_site.url}/play/{running_site.load('odd', [{'tokens': tokens}])}/", phone=True)
    expect(tile(page, 0)).to_have_text(tokens[0])
    mark(page, "[a [b] c] d [e]")
    assert not overflows(page)
    finish(page)
    assert (page.locator("main img").count(), overflows(page)) == (0, False)
