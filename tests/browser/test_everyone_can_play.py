import subprocess
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.pages import (
    audit,
    button,
    centre,
    expect_opponent,
    finish,
    mark,
    overflows,
    pick,
    swipe,
    tile,
)

RIGHT = "[the cat in [the hat]] slept"
DEEP = "[the keeper of [the lamp on [the rocks beyond [the wall]]]] and " * 5


def open_round(site, visitor, slug, notation, *options, **device):
    site.load(slug, [record(notation, detectors={"d": notation})], *options)
    page = visitor(f"{site.url}/play/{slug}/", **device)
    expect_opponent(page, "pipeline")
    return page


def test_a_whole_round_by_keyboard_is_announced(running_site, visitor):
    page = open_round(running_site, visitor, "keys", RIGHT)

    def press(keys, heard):
        for key in keys.split():
            page.keyboard.press(key)
        expect(page.locator("#announcer")).to_contain_text(heard)

    press("Tab", "Against Pipeline AI: the cat in the hat slept")
    press("Enter", "last word")
    press("End ArrowLeft Enter", "Mark “the cat in the hat”")
    press("Enter", "Match: the cat in the hat")
    press("Enter End Enter", "half in and half out")
    press("Escape Tab Enter", "You won!")
    page.keyboard.press("Enter")  # One too many does nothing.
    page.keyboard.press("Tab")
    expect(button(page, "Next Game")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="You have played every sentence")).to_be_focused()


def test_sixty_tokens_four_deep_by_touch_on_a_small_phone(running_site, visitor):
    page = open_round(running_site, visitor, "deep", DEEP, phone=True)
    x, y = centre(tile(page, 0))
    swipe(page, (x, y), (x + 40, y), centre(tile(page, 10)))
    expect(page.locator('#board [data-span="0-11"]:not(.pending)')).to_have_count(11)
    x, y = centre(tile(page, 10))
    swipe(page, (x, y), (x + 5, y - 100))
    page.wait_for_function("() => scrollY > 50")
    expect(page.locator("#board .piece.first, .tile.picked")).to_have_count(1)
    for start in (3, 6, 9):
        tile(page, start).tap()
        tile(page, 10).tap()
        expect(button(page, "Annotate")).to_be_in_viewport(ratio=1)
        button(page, "Annotate").tap()
    page.wait_for_timeout(300)
    boxes = page.locator("[data-token]").evaluate_all("tiles => tiles.map(tile => tile.offsetHeight)")
    assert (len(boxes), min(boxes) >= 44, overflows(page)) == (60, True, False)
    rows = "pieces => pieces.map(piece => piece.offsetTop).sort((a, b) => a - b)"
    under = page.locator(".cell", has=tile(page, 10)).locator(".piece").evaluate_all(rows)
    assert (len(under), min(below - above for above, below in pairwise(under)) >= 14) == (4, True)
    # On the first line no row is kept free for marks that start further down.
    assert page.locator('#board [data-span="0-11"]').first.evaluate("piece => piece.style.gridRowStart") < "5"


def test_right_to_left_keeps_its_order(running_site, visitor):
    page = open_round(running_site, visitor, "hebrew", "Ann 👩‍🌾 קנתה [את [הספר] הישן] אתמול")

    def lefts():
        return page.locator("#board .cell").evaluate_all("cells => cells.map(cell => cell.offsetLeft)")

    before = lefts()
    assert before == sorted(before, reverse=True)
    tile(page, 3).click()
    page.keyboard.press("ArrowLeft")
    expect(tile(page, 4)).to_be_focused()
    page.keyboard.press("Escape")
    mark(page, "a b c [d [e] f]")
    assert lefts() == before
    finish(page)
    assert list(running_site.export("hebrew")[0]["annotations"].values()) == [[[3, 6, ""], [4, 5, ""]]]


def test_chinese_gets_no_spaces(running_site, visitor):
    running_site.load("chinese", [{"tokens": ["我", "的", "猫"], "spaces": [False] * 3}])
    page = visitor(f"{running_site.url}/play/chinese/", phone=True)
    pick(page, 0, 3)
    expect(page.locator("#preview")).to_have_text("我的猫")


def test_labels_have_keys_colours_and_names(running_site, visitor):
    options = ("--labels", "PER,LOC", "--overlap", "flat", "--no-glints")
    page = open_round(running_site, visitor, "names", "[Ann Lee]PER left [Rome]LOC", *options)
    mark(page, "[Ann Lee] left")
    pick(page, 3, 4)
    page.keyboard.press("2")
    expect(page.locator("#preview")).to_contain_text("LOC")
    button(page, "Annotate").click()
    pick(page, 1, 2)
    expect(page.locator("#tray-hint")).to_contain_text("do not overlap")
    pieces = page.locator("#board .piece.first:not(.pending)")
    expect(pieces).to_have_text(["PER", "LOC"])
    assert (
        len(set(pieces.evaluate_all("all => all.map(piece => getComputedStyle(piece).backgroundColor)"))) == 2
    )
    finish(page)
    expect(page.locator(".tally.agreed li")).to_have_text(["Ann Lee (PER)", "Rome (LOC)"])


@pytest.mark.parametrize(("scheme", "phone"), [("light", True), ("dark", False)])
def test_axe_finds_nothing_serious_and_nothing_moves(running_site, visitor, scheme, phone):
    device = {"color_scheme": scheme, "phone": phone, "reduced_motion": "reduce"}
    notation = "[Ann]PER left [old Rome]LOC" if phone else RIGHT
    page = open_round(running_site, visitor, scheme, notation, *["--labels", "PER,LOC"] * phone, **device)

    mark(page, "[a] b c [d]" if phone else "[a [b] c d e]")
    expect(page.locator("#board .piece.matched").first).to_be_visible()
    assert page.evaluate("document.getAnimations().length") == 0
    pick(page, 2, 4)
    audit(page)
    for opener in ("How to play", "Context", "Skip"):
        button(page, opener).click()
        audit(page)
        page.keyboard.press("Escape")
    finish(page)
    audit(page)
    button(page, "Continue").click()
    expect(page.get_by_role("table")).to_be_visible()
    audit(page)
    for path in ("/", "/play/demo/", "/play/demo/invite/", "/accounts/me/", "/accounts/sign-up/"):
        page.goto(running_site.url + path, wait_until="networkidle")
        audit(page)


def test_the_play_page_is_light_and_all_ours(running_site, visitor):
    page = open_round(running_site, visitor, "weight", RIGHT)
    loaded = page.evaluate("performance.getEntries().filter(e => e.decodedBodySize).map(e => e.toJSON())")
    assert [entry["name"] for entry in loaded if not entry["name"].startswith(running_site.url)] == []
    assert 30_000 < sum(entry["decodedBodySize"] for entry in loaded) <= 150_000


def test_a_catalogue_translates_pages_and_scripts(site, visitor):
    folder = site.folder / "home/locale/de/LC_MESSAGES"
    folder.mkdir(parents=True)
    for domain, english, german in [("django", "Done", "Fertig"), ("djangojs", "Solo round", "Einzelrunde")]:
        catalogue = f'msgid "{english}"\nmsgstr "{german}"\n'
        try:
            subprocess.run(
                ["msgfmt", "-o", folder / f"{domain}.mo", "-"], input=catalogue, text=True, check=True
            )
        except FileNotFoundError:
            pytest.skip("gettext is not installed")
    site.load("tale", [record(RIGHT)])
    page = visitor(f"{site.start().url}/play/tale/", locale="de-AT")
    expect(button(page, "Fertig")).to_be_visible()
    expect(page.locator("#opponent-name")).to_have_text("Einzelrunde")
    expect(visitor(site.url, locale="ar").locator("html")).to_have_attribute("dir", "ltr")
