from playwright.sync_api import expect

from benchmarks.harness.processes import eventually
from tests.support.client import Client
from tests.support.corpus import record
from tests.support.pages import audit, button, expect_opponent, finish, upload_page

# So long that even a script on a busy machine is faster than a reader.
TEXT = "[The fox] met [a goat]" + " and so on" * 30


def test_an_owner_deals_with_a_script_marks_an_expert_and_silences_a_detector(site, visitor):
    site.load("tale", [record(f"{TEXT} n{n}", detectors={"d": TEXT}) for n in range(10)], "--judgements", 1)
    owner, console = upload_page(site, visitor), "/console/tasks/tale/"
    with Client(site, "tale") as script:
        for _ in range(10):
            script.play()
            script.finish((0, 3))
    eventually(lambda: "10 judgements are suspect" in owner.goto(site.url + console).text())
    complete = owner.locator(".figures dd").first
    expect(complete).to_have_text("0%")
    audit(owner)

    button(owner, "This work is fine").click()
    expect(complete).to_have_text("100%")
    owner.reload()
    button(owner, "Undo").click()
    expect(complete).to_have_text("0%")

    player = visitor(f"{site.url}/play/tale/")
    expect_opponent(player, "pipeline")
    finish(player, "[The fox] met a goat")
    player.goto(f"{site.url}/accounts/me/")
    pseudonym = player.get_by_text("Your pseudonym").inner_text().split()[-1]

    owner.set_viewport_size({"width": 360, "height": 640})
    owner.goto(f"{site.url}{console}annotators/")
    expect(owner.get_by_role("row", name="Suspect, too fast")).not_to_contain_text("%")
    audit(owner)
    button(owner, "Exclude this annotator").click()
    expect(owner.get_by_text("Excluded 1 annotator (too fast)")).to_be_visible()
    button(owner.get_by_role("row", name=pseudonym), "Mark as expert").click()
    expect(button(owner, "Unmark expert")).to_be_visible()

    owner.get_by_role("link", name="Detectors").click()
    button(owner, "Only plays").click()
    expect(button(owner, "Only plays")).to_have_attribute("aria-pressed", "true")
    audit(owner)
    (line,) = (each for each in site.export("tale", "--refresh") if each.get("annotations"))
    assert (line["expert_annotators"], "detectors" in line) == ([pseudonym], False)
