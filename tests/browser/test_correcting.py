from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.pages import audit, button, finish, upload_page

RUN_ON = "[Teh fox] ran [a crow] sang"
REMOVE_OTHER = (
    "from corpora.models import Task; from corpora.revising.removing import remove_documents;"
    "remove_documents(Task.objects.get(slug='tale'), ['other'])"
)


def test_a_flagged_sentence_is_corrected_by_touch_and_by_keyboard_while_someone_plays_it(site, visitor):
    layers = {"players": [RUN_ON, "Teh fox [ran a crow] sang"], "detectors": {"d": RUN_ON}}
    site.load("tale", [record(RUN_ON, **layers), record("It hid", doc="other")])
    desk = upload_page(site, visitor)
    reporter = visitor(f"{site.url}/play/tale/")
    button(reporter, "Skip").click()
    reporter.get_by_label("It is cut off").check()
    button(reporter, "Skip it").click()
    expect(reporter.get_by_text("Reported. Thank you!").last).to_be_visible()
    reporter.close()
    player = visitor(f"{site.url}/play/tale/")
    expect(player.locator("[data-opponent]")).to_be_visible()

    flagged = f"{site.url}/console/tasks/tale/sentences/?show=flagged"
    phone = visitor(flagged, phone=True, storage_state=desk.context.storage_state())
    phone.get_by_role("link", name="Correct it").tap()
    phone.get_by_role("radio", name="a", exact=True).tap()
    expect(button(phone, "Fix the typo")).to_be_disabled()
    audit(phone)
    button(phone, "Start a new sentence here").tap()
    expect(phone.get_by_role("alert")).to_contain_text("1 of 2 judgements no longer fits")
    audit(phone)
    button(phone, "Correct it anyway").dblclick()
    expect(phone.locator(".passage")).to_have_text("Teh fox ran")

    desk.goto(phone.url.partition("#")[0] + "#correct")
    expect(desk.get_by_text("Correct this sentence")).to_be_focused()
    for key in ("Tab", "ArrowRight", "ArrowLeft", "Enter", "Control+a"):
        desk.keyboard.press(key)
    desk.keyboard.type("The\n")
    expect(desk.locator(".passage")).to_have_text("The fox ran")

    phone.get_by_text("Correct this sentence").tap()
    button(phone, "Join the two sentences").tap()
    expect(phone.get_by_role("alert")).to_contain_text("already been corrected")
    expect(phone.get_by_role("link", name="The fox ran")).to_be_visible()

    finish(player, RUN_ON)
    button(player, "Continue").click()
    button(player, "Next Game").click()
    assert [len(line.get("annotations", ())) for line in site.export("tale", "--refresh")] == [2, 2, 0]
    desk.get_by_role("link", name="tale", exact=True).click()
    expect(desk.locator(".reading mark")).to_have_text(["The fox", "a crow"])
    audit(desk)
    phone.goto(f"{site.url}/console/tasks/tale/documents/")
    phone.get_by_label("Choose other").tap()
    audit(phone)
    with phone.expect_request("**/console/tasks/tale/remove/?doc=other"):
        button(phone, "Remove…").tap()

    expect(player.locator("#board .tile")).to_have_text(["It", "hid"])
    site.run("manage", "shell", "-v0", "-c", REMOVE_OTHER)
    expect(player.locator("#announcer")).to_have_text("That sentence has been removed.", timeout=60_000)
    expect(player.get_by_text("You have played every sentence")).to_be_visible()
