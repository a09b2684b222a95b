import json
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from playwright.sync_api import expect

from spans.formats.jsonl import to_record
from tests.support.corpus import record, toy_sentences, write_lines
from tests.support.crowd import judged
from tests.support.pages import audit, button, expect_opponent, finish, mark, upload_page
from tests.support.site import eventually

SPLIT = "the cat in the hat slept"
ANSWERS = [
    "[the cat] in the hat",
    "[the cat in the hat]",
    "the cat in the [hat]",
    "the [cat in] the hat [slept]",
]


def test_from_a_crowd_to_an_adjudicated_snapshot(site, visitor):
    crowd = [*map(to_record, judged(toy_sentences(40), 4)), record(SPLIT, players=ANSWERS, doc="split")]
    filler = [record("filler " * 20 + str(number)) for number in range(2600)]
    site.load("crowd", [*crowd, *filler, record("the last zebra")], "--audience", "nobody")
    page = upload_page(site, visitor)
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(reduced_motion="reduce")  # Or axe measures marks while they fade in.
    console = f"{site.url}/console/tasks/crowd"

    def tab(name, shows):
        page.get_by_role("navigation", name="This task").get_by_role("link", name=name).click()
        expect(page.get_by_text(shows).first).to_be_visible(timeout=60_000)
        audit(page)

    eventually(lambda: "spans" in site.export("crowd")[0])
    page.goto(f"{console}/")
    tab("Dashboard", "Expected calibration error")
    tab("Evaluation", "Errors by kind")
    tab("Annotators", "Exclude")
    table = page.get_by_role("region", name="Annotators").bounding_box()
    for needed in (page.get_by_role("link", name="Exact"), button(page, "Exclude").first):
        box = needed.bounding_box()
        assert box["x"] + box["width"] <= table["x"] + table["width"]
    tab("Sentences", "toy0")
    page.get_by_role("searchbox").fill("ZEBRA")
    page.keyboard.press("Enter")
    expect(page.locator("#found a")).to_have_text(["the last zebra"])

    page.goto(f"{console}/sentences/?q=split")
    page.get_by_role("link", name=SPLIT).click()
    expect(page.locator(".proposals tbody tr")).to_have_count(5)
    audit(page)
    page.get_by_role("link", name="Adjudicate it").click()
    expect(page.locator("#proposals .current")).to_have_count(1)
    audit(page)
    for key in "rrrrr":
        page.keyboard.press(key)
    page.get_by_role("checkbox", name="the cat in the hat").focus()
    page.keyboard.press("a")
    mark(page, "the cat in [the hat]")
    page.keyboard.press("s")
    expect(page.get_by_text("Adjudicated by keeper")).to_be_visible()

    tab("Adjudicate", "Most doubtful first")
    expect(page.locator("#proposals .current")).to_have_count(1)
    first = page.locator(".prompt a").inner_text()
    page.keyboard.press("s")
    expect(page.locator(".prompt a")).not_to_have_text(first)
    page.wait_for_load_state()
    page.keyboard.press("u")
    expect(page.locator(".prompt a")).to_have_text(first)

    page.get_by_role("link", name="Preview as a player").click()
    expect_opponent(page, "silver")
    words = " ".join(page.locator("[data-token]").all_text_contents())
    finish(page, "[a b]")
    page.goto(f"{console}/sentences/?q={words}")
    page.locator("#found a").first.click()
    page.get_by_role("link", name="Replay").click()
    expect(page.locator("#board .piece.by-you")).to_have_count(2)  # The slider works once this is drawn.
    page.get_by_role("slider").fill("0")
    expect(page.locator("#board .piece")).to_have_count(0)
    button(page, "Play").click()
    expect(page.locator("#board .piece.by-you")).to_have_count(2)

    tab("Publish", "Snapshots")
    page.get_by_label("Licence").fill("CC0")
    button(page, "Make a snapshot").click()
    copies = []
    for _ in range(2):
        with page.expect_download() as waiting:
            page.get_by_role("link", name="Download").click()
        copies.append(Path(waiting.value.path()).read_bytes())
    assert copies[0] == copies[1]
    line = json.loads(ZipFile(BytesIO(copies[0])).read("crowd.jsonl").splitlines()[40])
    assert (line["spans"], line["adjudicated"]["by"]) == ([[0, 5, "", 1], [3, 5, "", 1]], "keeper")


def test_a_report_is_one_file_that_asks_for_nothing(site, visitor):
    lines = [to_record(s) | {"detectors": {"<b>": s.gold[:1]}} for s in judged(toy_sentences(30), 3)]
    write_lines(site.folder / "crowd.jsonl", lines)
    site.run("report", "crowd.jsonl", "--lang", "xx", "-o", "file.html")
    assert not (site.folder / "home").exists()
    site.load("crowd", lines)
    site.run("report", "--task", "crowd", "-o", "task.html")
    pages = [visitor((site.folder / name).as_uri()) for name in ("file.html", "task.html")]
    assert pages[0].locator("main").inner_text() == pages[1].locator("main").inner_text()
    expect(pages[0].get_by_role("rowheader", name="<b>", exact=True)).to_be_visible()
    expect(pages[0].locator(".plot > svg")).to_have_count(3)
    assert pages[0].evaluate("performance.getEntriesByType('resource').length") == 0
