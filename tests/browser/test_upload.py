import http.client

from playwright.sync_api import expect

from tests.support.pages import audit, button, upload_page

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


def test_dropped_files_are_previewed_mended_and_only_then_stored(site, visitor):
    page = upload_page(site, visitor)
    # The blank rows take the table over one piece.
    table = "words,notes\nThe hare won.,x\n" + ("," + " " * 999 + "\n") * 5000 + "It slept.,y\n"
    files = [["fox.txt", "A fox ran."], ["fox.ann", "T1\tANIMAL 0 5\tA fox\n"], ["more.csv", table]]
    page.evaluate(DROP, files)
    expect(page.get_by_label("Name of the task")).to_have_value("fox")
    button(page, "Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("more.csv: no field has a name such as", timeout=60_000)

    page.get_by_label("words", exact=True).select_option("The text")
    button(page, "Read it this way").click()
    expect(page.locator("p .badge")).to_have_text(["brat", "CSV or TSV"])
    expect(page.locator(".figures dd")).to_have_text(["3", "3", "1", "3", "0", "0"])
    expect(page.locator(".board").first.locator(".tile")).to_have_text(["A", "fox", "ran", "."])
    expect(page.locator(".piece", has_text="ANIMAL")).to_be_visible()
    assert "no task" in site.run("export", "--task", "fox", status=1).stderr

    button(page, "Import").click()
    expect(page.get_by_text("Stored 3 documents, 3 sentences and 1 gold span.")).to_be_visible()

    page.goto(f"{site.url}/console/tasks/fox/upload/")
    page.evaluate(DROP, files[:2])
    expect(page.locator("#chosen")).to_have_text("fox.txt, fox.ann")
    button(page, "Upload").click()
    expect(page.get_by_text("These files add nothing")).to_be_visible()
    expect(button(page, "Import")).to_have_count(0)

    page.get_by_label("Store the spans as a detector’s").fill("model")
    page.keyboard.press("Enter")
    expect(page.get_by_text("It attaches 1 detector answer to 1 sentence.")).to_be_visible()
    audit(page)
    button(page, "Import").click()
    page.get_by_role("link", name="Imports and Undo").click()
    button(page, "Look for duplicates").click()
    expect(page.get_by_text("No document repeats an earlier one.")).to_be_visible()
    audit(page)
    page.get_by_role("link", name="Undo…").first.click()
    audit(page)
    button(page, "Undo the import").click()
    expect(page.locator("#imports .badge")).to_have_text("undone")
    assert not any("model" in line.get("detectors", ()) for line in site.export("fox"))


def test_a_huge_body_is_refused_before_it_is_sent(running_site):
    connection = http.client.HTTPConnection("127.0.0.1", running_site.port, timeout=10)
    connection.request("POST", "/accounts/log-in/", headers={"Content-Length": str(10**9)})
    response = connection.getresponse()
    assert (response.status, b"16 MB" in response.read()) == (413, True)
    connection.close()
