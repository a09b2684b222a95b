from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.linking import FILLER, chains_in
from tests.support.pages import audit, button, tile, upload_page
from tests.support.site import eventually

TALE = (
    "[A fox] found [<b>a lantern</b>] .",
    "[She] carried [it] to [a badger] .",
    "[He] thanked [her] .",
    FILLER,
    "[The vixen] [slept in] .",
    FILLER,
)


def asks(page, words):
    expect(page.locator("#question b")).to_have_text(words)


def tap(page, *steps):
    """Each step is the phrase in question, and a tile's number or a button's name."""
    for words, reply in steps:
        asks(page, words)
        (tile(page, reply) if isinstance(reply, int) else button(page, reply)).tap()


def test_the_demo_teaches_the_game_on_a_phone(running_site, visitor):
    page = visitor(f"{running_site.url}/play/who-is-who/", phone=True)
    tap(page, ("She", "New"))
    expect(page.locator("#coach")).to_contain_text("It means the same as “A fox”")
    tap(page, ("She", 1), ("it", 4))
    page.reload()
    asks(page, "a badger")
    page.keyboard.press("ArrowLeft")
    expect(tile(page, 10)).to_be_focused()
    tap(page, ("a badger", "New"), ("It", "Refers to nothing"), ("the old fellow", 11))
    audit(page)
    tap(page, ("her", "1 A fox"), ("in at", "Not a phrase"))
    button(page, "Continue").tap()
    expect(page.locator("#board")).to_have_attribute("data-opponent", "pipeline")
    audit(page)


def test_from_a_span_task_to_chains_by_phone_keyboard_workbench_and_expert(site, visitor):
    site.load("tale", [record(line, gold=True, doc="fox") for line in TALE])
    admin = upload_page(site, visitor)
    admin.goto(f"{site.url}/console/tasks/tale/publish/")
    button(admin, "Make a linking task").click()
    admin.get_by_role("link", name="Open the linking task").click(timeout=60_000)
    console, address = admin.url, f"{site.url}/play/tale-chains/"

    phone, keys = visitor(address, phone=True), visitor(address)
    for page in (phone, keys):
        button(page, "Skip the tutorial").click()
        asks(page, "<b>a lantern</b>")
    expect(keys.locator("#board")).to_have_attribute("data-opponent", "person")
    tap(phone, ("<b>a lantern</b>", "New"), ("She", 0))
    for key in ["n", *["ArrowLeft"] * 5, "Enter"]:
        keys.keyboard.press(key)
    for page in (phone, keys):
        expect(page.locator('.piece.matched[data-span="6-7"]')).to_have_text("1")
        expect(page.locator("#your-points")).to_have_text("3")

    phone.route("**/replies/", lambda route: route.abort())
    tap(phone, ("it", 3))
    expect(phone.locator("#offline")).to_be_visible()
    phone.reload()
    phone.unroute_all()
    tap(phone, ("a badger", "New"), ("He", 10), ("her", "1 A fox"))
    button(phone, "Done").tap()
    button(phone, "Next Game").wait_for()
    audit(phone)
    button(phone, "Next Game").tap()
    tap(phone, ("The vixen", "A fox"), ("slept in", "Not a phrase"))
    audit(phone)
    button(phone, "Done").tap()
    button(phone, "Next Game").wait_for()

    for key in ["n", "b", "f", *"lant"]:
        keys.keyboard.press(key)
    expect(keys.locator("#finder-results button")).to_have_count(1)
    audit(keys)
    keys.keyboard.press("Enter")
    asks(keys, "a badger")
    for key in ["n", "n", "1", "Enter"]:
        keys.keyboard.press(key)
    expect(keys.locator(".differences tbody th")).to_have_text(["it", "He"])

    admin.goto(f"{site.url}/annotate/tale-chains/")
    button(admin, "New").click()
    admin.reload()
    asks(admin, "She")
    audit(admin)
    button(admin, "Unsure").click()
    expect(admin.get_by_text("The adjudicator has been asked")).to_contain_text("“She”")
    asks(admin, "She")

    eventually(lambda: len(chains_in(site.export("tale-chains"))) == 3)
    admin.goto(f"{console}passages/")
    expect(admin.get_by_text("An annotator is unsure")).to_be_visible()
    admin.locator("[data-mention]").get_by_text("He", exact=True).click()
    audit(admin)
    button(admin, "Refers to nothing").click()
    button(admin, "Save").click()
    expect(admin.get_by_text("Passage 1 of fox is saved as a decision.")).to_be_visible()
    expected = [["A fox", "She", "her", "The vixen"], ["<b>a lantern</b>", "it"]]
    assert chains_in(site.export("tale-chains", "--refresh")) == expected
    admin.goto(f"{console}chains/")
    admin.get_by_role("link", name="fox").click()
    expect(admin.locator('.reading mark[data-colour="1"]')).to_have_text(expected[0])
    audit(admin)
    admin.goto(f"{site.url}/console/tasks/tale/adjudicate/")
    expect(admin.get_by_text("not a phrase: “slept in”")).to_be_visible()
