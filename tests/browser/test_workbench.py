from playwright.sync_api import expect

from tests.support.corpus import marks, record
from tests.support.pages import audit, button, mark, tile, upload_page

TEXTS = {
    "[Ann]PER left [New York]LOC .": "[Ann]PER left [New York]LOC .",
    "[Bob]PER met [Mary Ann]PER .": "[Bob]LOC [met]PER Mary [Ann]PER .",
    "It rained in [Rome]LOC .": "It rained in [Rome]LOC .",
    "[Eve]PER slept .": "Eve slept .",
}


def press(page, keys):
    for key in keys.split():
        page.keyboard.press({">": "ArrowRight", "<": "ArrowLeft"}.get(key, key))


def expect_sentence(page, number, note=""):
    expect(page.locator("#sentences > [aria-current] .number")).to_have_text(str(number))
    expect(page.locator("#sentences > [aria-current] .note")).to_contain_text(note)


def test_a_colleague_is_invited_and_annotates_by_keyboard_through_an_outage(site, visitor):
    lines = [record(text, doc="first", detectors={"d": found}) for text, found in TEXTS.items()]
    site.load("tale", [*lines, record("Tom ran .", doc="second")], "--labels=PER,LOC", "--overlap=flat")
    owner = upload_page(site, visitor)
    owner.goto(f"{site.url}/console/tasks/tale/workbench/")
    owner.get_by_label("Fill in the best detector’s suggestions").select_option("always")
    button(owner, "Save").click()

    ann = visitor(owner.locator("#invitation").inner_text())
    ann.get_by_role("link", name="Sign up").click()
    ann.get_by_label("Username").fill("ann")
    for label in ("Password", "Password again"):
        ann.get_by_label(label, exact=True).fill("tiles-all-day")
    button(ann, "Sign up").click()
    button(ann, "Join as ann").click()
    expect_sentence(ann, 1, "A detector suggests")
    audit(ann)
    press(ann, "Enter")  # One key accepts.
    press(ann, "> m > x u x > Enter > m s")  # She relabels one mark, deletes one, and widens one.
    expect_sentence(ann, 3)

    ann.route("**/sentences/**", lambda route: route.abort())
    press(ann, "q > m")
    expect(ann.get_by_role("alert")).to_contain_text("kept in this browser")
    ann.on("dialog", lambda asked: asked.accept())
    ann.reload()
    expect_sentence(ann, 4, "Not saved")
    ann.unroute("**/sentences/**")
    expect(ann.get_by_role("alert")).to_be_hidden()
    press(ann, "s")
    expect(ann.get_by_text("This document is finished")).to_be_visible()
    press(ann, "u")
    expect_sentence(ann, 4, "Saved")

    ann.set_viewport_size({"width": 360, "height": 640})
    ann.get_by_text("left").click()
    tile(ann, 3).click()
    ann.get_by_role("radio", name="LOC").check()
    button(ann, "Annotate").click()
    audit(ann)
    button(ann, "Done").click()
    button(ann, "Next document").click()
    expect(ann.get_by_role("heading", name="second")).to_be_visible()
    mark(ann, "[Tom] ran .")
    button(ann, "Done").click()
    button(ann, "Next document").click()
    expect(ann.get_by_text("Nothing is waiting for you")).to_be_visible()
    audit(ann)

    exported = site.export("tale")
    wanted = ["[Ann]PER left New [York]LOC .", *list(TEXTS)[1:], "[Tom]PER ran ."]
    assert [list(map(tuple, *line["annotations"].values())) for line in exported] == list(map(marks, wanted))
    assert [name in exported[0] for name in ("assisted", "superseded_annotations")] == [True, True]
    owner.reload()
    expect(owner.get_by_role("row", name="Remove ann")).to_contain_text("5 of 5")
    audit(owner)
    owner.get_by_role("link", name="Adjudicate").click()
    expect(owner.get_by_text("An annotator is unsure")).to_be_visible()
