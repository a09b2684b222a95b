"""What players and admins do on the pages."""

from itertools import pairwise

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.corpus import marks

_FINISH_ANIMATIONS = """document.getAnimations()
    .filter((each) => Number.isFinite(each.effect.getComputedTiming().endTime))
    .forEach((each) => each.finish())"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tile(page, index):
    return page.locator(f'[data-token="{index}"]')


def pick(page, start, end):
    tile(page, start).click()
    tile(page, end - 1).click()


def mark(page, notation):
    for span in marks(notation):
        pick(page, span.start, span.end)
        button(page, "Annotate").click()


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, *points):
    """With the mouse, through these points."""
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point)
    page.mouse.up()


def swipe(page, *points):
    """With a finger, in small steps through these points."""
    steps = [
        {"x": x + (to_x - x) * step / 8, "y": y + (to_y - y) * step / 8}
        for (x, y), (to_x, to_y) in pairwise(points)
        for step in range(9)
    ]
    screen = page.context.new_cdp_session(page)
    for index, point in enumerate(steps):
        kind = "touchMove" if index else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def expect_opponent(page, kind):
    expect(page.locator("[data-opponent]")).to_have_attribute("data-opponent", kind)


def finish(page, notation=""):
    mark(page, notation)
    button(page, "Done").click()
    expect(button(page, "Continue")).to_be_visible()


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def audit(page):
    """Fails on anything that axe-core finds serious, and on a page that is wider than the screen."""
    page.wait_for_load_state()  # Its scripts may have yet to draw the marks.
    page.evaluate(_FINISH_ANIMATIONS)  # Or axe would measure the contrast of a mark while it fades in.
    found = Axe().run(page).response["violations"]
    serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
    assert (serious, overflows(page)) == ([], False), (page.url, serious)


def upload_page(site, visitor):
    """Start the site, become its first admin, and open the upload page."""
    page = visitor(site.start().admin_link)
    page.get_by_label("Username").fill("keeper")
    for label in ("Password", "Password again"):
        page.get_by_label(label, exact=True).fill("tiles-all-day")
    button(page, "Create admin").click()
    page.get_by_role("link", name="Upload a corpus").click()
    page.wait_for_url("**/upload/")  # And for its scripts.
    return page
