import psutil
from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.pages import audit, button, expect_opponent, upload_page


def test_an_owner_adds_a_gazetteer_and_a_language_model(site, visitor, llm_server):
    site.environment |= llm_server.environment
    site.load("tale", [record(f"Ann left York n{n}") for n in range(3)], "--labels=PER,LOC")
    owner = upload_page(site, visitor)
    owner.goto(f"{site.url}/console/tasks/tale/detectors/")
    owner.get_by_role("link", name="gazetteer or a language model").click()
    patterns = b'{"label": "LOC", "pattern": [{"LOWER": "york"}]}\n{"label": "ORG", "pattern": "BBC"}'
    owner.get_by_label("File").set_input_files({"name": "places.jsonl", "mimeType": "", "buffer": patterns})
    button(owner, "Upload").click()
    expect(owner.get_by_text("A gazetteer of 2 phrases")).to_be_visible()
    owner.get_by_label("Cap").fill("2")
    button(owner, "Agree and switch on").click()
    expect(owner.get_by_role("row", name="Phrases kept")).to_contain_text("4")
    audit(owner)
    expect_opponent(visitor(f"{site.url}/play/tale/"), "pipeline")
    assert not any("libtorch" in each.path for each in psutil.Process(site.process.pid).memory_maps())

    owner.set_viewport_size({"width": 360, "height": 640})
    owner.reload()
    owner.locator("#gazetteers summary").click()
    audit(owner)
    button(owner, "Remove places").click()
    expect(owner.get_by_text("Removed places")).to_be_visible()
