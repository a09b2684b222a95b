import json

from playwright.sync_api import expect

from tests.support.pages import audit, button, pick, tile, upload_page
from tests.support.site import eventually

ARTICLE = """The village has one bridge. <b>Lorries</b> use it every day.

An engineer came in May. She found that the middle arch is sinking. The council ignored this fact.\
 Read more in this issue of the magazine.
"""


def test_one_article_through_both_stages_and_the_rating_to_the_export(site, visitor, english_model):
    admin = upload_page(site, visitor)
    (article := site.folder / "bridge.txt").write_text(ARTICLE)
    admin.get_by_label("Files", exact=True).set_input_files(article)
    admin.get_by_label("Name of the task").fill("Bridge")
    button(admin, "Upload").click()
    admin.get_by_label("this fact").check()
    admin.get_by_label("Judgements for each").fill("2")
    button(admin, "Import").click()
    expect(admin.get_by_text("Anaphors kept: 1. Dropped: 1.")).to_be_visible(timeout=60_000)
    console = f"{site.url}/console/tasks/bridge"

    phone, keys = visitor(f"{site.url}/play/bridge/", phone=True), visitor(f"{site.url}/play/bridge/")
    expect(phone.locator("#question")).to_contain_text("<b>Lorries</b> use it")
    expect(button(phone, "Done")).to_be_disabled()
    phone.get_by_text("the middle arch").tap()
    audit(phone)
    button(phone, "Done").tap()
    expect(button(keys, "Done")).to_be_disabled()
    keys.keyboard.press("d")
    keys.keyboard.press("Enter")
    for page in (phone, keys):
        expect(page.get_by_text("There is no question for you now")).to_be_visible()
    for page in (phone, keys):
        eventually(lambda page=page: page.reload() and page.get_by_text("Which words say").count())

    phone.get_by_label("that the middle arch is sinking", exact=True).tap()
    expect(phone.locator(".pinned .lit")).to_have_text(["that", "the", "middle", "arch", "is", "sinking"])
    audit(phone)
    button(phone, "Done").tap()
    expect(button(keys, "Done")).to_be_disabled()
    keys.keyboard.press("n")
    for key in ["Tab", *["ArrowRight"] * 3, "Enter", *["ArrowRight"] * 4, "Enter"]:
        keys.keyboard.press(key)
    expect(keys.locator("#picked")).to_have_text("the middle arch is sinking")
    audit(keys)
    keys.keyboard.press("Enter")

    eventually(lambda: site.export("bridge")[0]["antecedent"])
    admin.goto(f"{console}/rating/")
    button(admin, "Draw it").click()
    for name in "AB":
        admin.get_by_label("A new judge").fill(name)
        button(admin, "Add the judge").click()
    links = admin.get_by_role("link", name="?pass=")
    expect(links).to_have_count(2)
    first, second = (visitor(link, phone=True) for link in links.all_inner_texts())
    first.get_by_label("Perfectly").check()
    second.get_by_label("Reasonably").check()
    second.locator("#own").get_by_text("the middle arch").tap()
    expect(tile(second, 0)).to_have_text("She")
    pick(second, 0, 8)
    audit(second)
    for judge in (first, second):
        button(judge, "Done").tap()
        expect(judge.get_by_text("You have rated all 1")).to_be_visible()

    admin.goto(f"{console}/")
    expect(admin.get_by_text("1 of 1 (100%)")).to_be_visible()
    for name in ("Dashboard", "Anaphors", "Method", "Rating", "Publish"):
        admin.get_by_role("link", name=name, exact=True).click()
        audit(admin)
    button(admin, "Export").click()
    with admin.expect_download() as download:
        admin.get_by_role("link", name="Download").click()
    record = json.loads(download.value.path().read_text())
    assert ARTICLE[slice(*record["offsets"]["antecedent"])] == "that the middle arch is sinking"
    assert [stage["confidence"] for stage in record["stages"].values()] == [1, 1]
    assert [each["antecedent"] for each in record["ratings"]] == [None, [3, 0, 8]]
