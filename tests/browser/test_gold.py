from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.pages import audit, button, finish, mark, tile, upload_page

TEXT = " ".join(
    f"The {animal} crossed the {place}."
    for animal in ("fox", "goat", "crow")
    for place in ("river", "field", "road", "bridge")
)
ANSWER = "[The fox] crossed [the river] ."
HINT = "Ask <b>who</b>, and then where: 2 answers."  # It holds the editor's shortcuts.


def shown(page):
    return " ".join(page.locator("#board [data-token]").all_text_contents())


def test_from_plain_text_to_a_player_who_gets_the_tutorial_and_a_check(site, visitor, english_model):
    admin = upload_page(site, visitor)
    admin.get_by_label("Name of the task").fill("Farm")
    admin.get_by_label("Files", exact=True).set_input_files(
        {"name": "farm.txt", "mimeType": "", "buffer": TEXT.encode()}
    )
    button(admin, "Upload").click()
    button(admin, "Import").click(timeout=60_000)
    expect(admin.get_by_role("heading", name="Ready to play")).to_be_visible(timeout=90_000)
    admin.set_viewport_size({"width": 360, "height": 700})
    dashboard = f"{site.url}/console/tasks/farm/"

    def make(step, count, prepare):
        admin.goto(dashboard)
        audit(admin)
        admin.get_by_role("link", name=step).click()
        sentences = []
        for made in range(count):
            expect(admin.locator("#made")).to_have_text(f"{made} of {count} made.")
            expect(admin.locator("#board [data-token]")).to_have_count(6)
            sentences.append(shown(admin))
            prepare()
            if not made:
                audit(admin)
            button(admin, "Done").click()
        expect(admin.locator("#made")).to_contain_text("enough")
        return sentences

    def write_a_hint():
        admin.get_by_label("Hint for the player").press_sequentially(HINT)
        admin.keyboard.press("Enter")

    def mark_blind():
        expect(admin.locator("#board .piece")).to_have_count(0)
        mark(admin, ANSWER)

    steps = make("Make a tutorial", 2, write_a_hint)
    checks = make("Make checks", 5, lambda: expect(admin.locator("#board .piece")).to_have_count(4))
    make("Mark evaluation gold", 2, mark_blind)
    admin.goto(dashboard)
    admin.get_by_role("link", name="Write guidelines").click()
    admin.get_by_label("Guidelines").fill("Mark every noun phrase.")
    admin.get_by_label("Share of hidden checks").fill("0.5")  # A newcomer then gets only checks.
    button(admin, "Save").click()
    expect(admin.locator("#dashboard")).to_be_visible()
    expect(admin.locator("#first-steps")).to_have_count(0)

    player = visitor(f"{site.url}/play/farm/")
    for _ in steps:
        expect(player.locator("#coach")).to_have_text(HINT)
        assert shown(player) in steps
        mark(player, ANSWER)
        button(player, "Done").click()
    button(player, "Continue").click()
    expect(player.locator("[data-opponent]")).to_have_attribute("data-opponent", "pipeline")
    assert shown(player) in checks
    finish(player, ANSWER)
    [judged] = [line for line in site.export("farm") if line.get("annotations")]
    assert (judged["role"], list(judged["annotations"].values())) == ("check", [judged["gold"]])


def test_the_last_save_of_a_queue_can_be_undone_and_a_token_is_made_once(site, visitor):
    site.load("tale", [record("a fox ran")])
    page = upload_page(site, visitor)
    page.goto(f"{site.url}/console/tasks/tale/adjudicate/?queue=check")
    mark(page, "[a fox] ran")
    for undo in (lambda: page.keyboard.press("u"), button(page, "Undo").dblclick):
        expect(page.locator("#board .piece")).to_have_count(2)  # An undo brings the mark back, unsaved.
        button(page, "Done").click()
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        page.reload()
        undo()
        expect(page.locator("#made")).to_have_text("0 of 5 made.")

    page.goto(f"{site.url}/console/tokens/")
    page.get_by_label("What it is for").fill("script")
    button(page, "Make a token").click()
    expect(page.get_by_label("Your new token")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Your new token")).to_have_count(0)
    expect(button(page, "Revoke")).to_have_count(1)


def test_on_a_phone_the_editor_opens_on_its_tiles_and_guards_unsaved_marks(site, visitor):
    site.load("tale", [record("The old fox met a goat near the river , and she asked the goat for help .")])
    page, asked = upload_page(site, visitor), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.set_viewport_size({"width": 390, "height": 740})
    page.goto(f"{site.url}/console/tasks/tale/adjudicate/?queue=check")
    first, last, bar = (
        each.bounding_box() for each in (tile(page, 0), tile(page, 17), page.locator("#controls"))
    )
    assert 0 <= first["y"] < last["y"] + last["height"] <= bar["y"]
    mark(page, "[The old fox] met")
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    button(page, "Done").click()
    expect(page.get_by_text("Saved as a check")).to_be_visible()
    assert (asked, site.export("tale")[0]["gold"]) == (["beforeunload"], [[0, 3, ""]])
