import json
from pathlib import Path

from playwright.sync_api import expect

from tests.support.pages import button, expect_opponent, finish, mark, pick, upload_page
from tests.support.site import eventually

TEXT = "The keeper of the orchard fed her goat. A crow watched the gate.\n"
FIRST = "[The keeper of [the orchard]] fed [[her] goat] ."
WITH_VERB = "[The keeper of [the orchard]] [fed] [[her] goat] ."


def test_from_upload_through_every_opponent_to_download(site, visitor, english_model):
    admin = upload_page(site, visitor)
    admin.get_by_label("Name of the task").fill("Orchard")
    admin.get_by_label("Files", exact=True).set_input_files(
        {"name": "orchard.txt", "mimeType": "", "buffer": TEXT.encode()}
    )
    button(admin, "Upload").click()
    admin.get_by_label("Judgements for each sentence").fill("20", timeout=60_000)
    button(admin, "Import").click()
    expect(admin.get_by_role("heading", name="Ready to play")).to_be_visible(timeout=90_000)
    play = f"{site.url}/play/orchard/"

    def aggregated(judgements, marked):
        line = site.export("orchard")[0]
        assert len(line["annotations"]) == judgements
        return "spans" in line and any(span[:2] == [5, 6] for span in line["spans"]) == marked

    ann = visitor(play)
    expect_opponent(ann, "pipeline")
    finish(ann, FIRST)
    expect(ann.get_by_role("heading", name="You won!")).to_be_visible()
    bo = visitor(play, phone=True)
    expect_opponent(bo, "replay")
    finish(bo, FIRST)

    for page in (ann, bo):
        button(page, "Continue").click()
        expect(page.get_by_role("link", name="Sign up")).to_be_visible()
    expect(bo.locator("tbody tr")).to_have_count(2)
    for page in (ann, bo):
        button(page, "Next Game").click()
    for page in (ann, bo):
        expect_opponent(page, "human")
    mark(ann, "[A crow] watched [the gate] .")
    expect(ann.locator("#board .piece:not(.pending)")).to_have_count(4)
    pick(bo, 0, 2)
    bo.get_by_role("button", name="Mark “A crow”").click()
    expect(ann.locator("#board .piece.matched.by-you")).to_have_count(2)
    expect(bo.locator("#board .piece.matched.by-opponent")).to_have_count(2)
    expect(bo.locator("#board .piece")).to_have_count(2)
    button(ann, "Done").click()
    expect(bo.locator("#prompt")).to_contain_text("has finished")
    finish(bo)
    for page in (ann, bo):
        expect(page.locator(".tally.agreed li")).to_have_text(["A crow"])
        page.close()

    def silver_plays_the_verb(notation):
        page = visitor(play)
        expect_opponent(page, "silver")
        finish(page, notation)
        played = page.locator('#summary-board [data-span="5-6"]:is(.matched, .by-opponent)').count() == 1
        page.close()
        return played

    # The second sentence's silver shows that a run has read all four judgements.
    eventually(lambda: "spans" in site.export("orchard")[1])
    assert not silver_plays_the_verb(WITH_VERB)
    for _ in range(6):
        silver_plays_the_verb(WITH_VERB)
    eventually(lambda: aggregated(9, marked=True), seconds=30)
    assert silver_plays_the_verb(FIRST)

    def download(format):
        admin.goto(f"{site.url}/console/tasks/orchard/publish/")
        admin.get_by_label("Format", exact=True).select_option(label=format)
        button(admin, "Export").click()
        with admin.expect_download() as waiting:
            admin.get_by_role("link", name="Download").click()
        return Path(waiting.value.path()).read_text(encoding="utf-8")

    first, second = map(json.loads, download("JSON Lines").splitlines())
    assert (len(first["annotations"]), len(second["annotations"])) == (10, 2)
    assert {(0, 5), (3, 5), (6, 8), (6, 7)} <= {
        (start, end) for start, end, _, p in first["spans"] if p > 0.5
    }
    assert "1\tThe\t_\tDET\tDT\t_\t2\tdet\t_\tEntity=(e1--2-probability:" in download("CoNLL-U")
