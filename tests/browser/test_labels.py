from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.pages import audit, button, expect_opponent, finish, mark, pick, tile, upload_page

TOWN = "[Ann]PER left [Rome]GPE"


def test_an_owner_changes_the_labels_while_one_player_learns_and_another_plays(site, visitor):
    lines = [record(TOWN, gold=True, role="tutorial"), record(f"{TOWN} .", detectors={"d": TOWN})]
    site.load("tale", lines, "--labels", "PER,GPE,LOC")
    owner = upload_page(site, visitor)
    owner.goto(f"{site.url}/console/tasks/tale/settings/")
    owner.get_by_role("link", name="Change or define them").click()

    def opened(label, part):
        card = owner.get_by_role("region", name=label, exact=True)
        card.get_by_text(part).click()
        return card

    card = opened("GPE", "Definition and examples")
    card.get_by_role("textbox", name="Definition").fill("A <b>town</b> or a state.")
    card.get_by_role("textbox", name="Examples").fill("We sailed to [New York].")
    audit(owner)
    button(card, "Save").click()

    learner, player = visitor(f"{site.url}/play/tale/", phone=True), visitor(f"{site.url}/play/tale/")
    button(learner, "What the labels mean").tap()
    expect(learner.locator("#definitions")).to_contain_text("A <b>town</b> or a state.")
    expect(learner.locator("#definitions mark")).to_have_text("New York")
    audit(learner)
    button(learner, "Close").tap()
    mark(learner, "[Ann] left Rome")

    button(player, "Skip the tutorial").click()
    expect_opponent(player, "pipeline")
    tile(player, 2).focus()
    player.keyboard.press("?")
    expect(player.locator("#definitions mark")).to_be_visible()
    player.keyboard.press("Escape")
    expect(tile(player, 2)).to_be_focused()
    player.keyboard.press("2")

    card = opened("PER", "Rename or merge")
    card.get_by_label("New name").fill("WHO")
    button(card, "Rename").click()
    card = opened("GPE", "Rename or merge")
    card.get_by_label("Merge into").select_option("LOC")
    button(card, "Merge").click()
    expect(button(owner, "Undo the merge of GPE")).to_be_visible()

    mark(player, "Ann left [Rome]")
    expect(player.locator("#labels bdi")).to_have_text(["WHO", "LOC"])
    expect(player.get_by_role("radio", name="LOC")).to_be_checked()
    expect(player.locator("#board .piece")).to_have_text(["LOC"])
    expect(button(player, "What the labels mean")).to_be_hidden()
    player.reload()
    expect_opponent(player, "pipeline")
    finish(player, "[Ann] left Rome")
    expect(player.locator(".tally.agreed li")).to_have_text(["Ann (WHO)", "Rome (LOC)"])

    learner.get_by_role("radio", name="LOC").tap()
    mark(learner, "Ann left [Rome]")
    expect(learner.locator("#coach")).to_have_text("The labels have changed.")
    expect(learner.locator("#board .piece")).to_have_text(["WHO"])
    pick(learner, 2, 3)
    button(learner, "Annotate").tap()
    expect(learner.locator("#coach")).to_contain_text("That is everything")

    button(owner, "Undo the merge of GPE").click()
    expect(owner.get_by_role("region", name="GPE").locator("mark")).to_have_text("New York")
    assert list(site.export("tale")[1]["annotations"].values()) == [[[0, 1, "WHO"], [2, 3, "GPE"]]]
