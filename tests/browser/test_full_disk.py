"""A limit on the size of the server's files stands in for a full disk, as it needs no privileges."""

import psutil
from playwright.sync_api import expect

from benchmarks.harness.processes import eventually
from tests.support.corpus import record
from tests.support.pages import audit, button, mark


def test_a_full_disk_is_reported_and_the_moves_arrive_once_there_is_room(site, visitor):
    site.load("tale", [record("a fox met the goat")])
    page = visitor(f"{site.start().url}/play/tale/", phone=True)
    expect(button(page, "Done")).to_be_visible()
    server = psutil.Process(site.process.pid)
    unlimited = server.rlimit(psutil.RLIMIT_FSIZE)

    server.rlimit(psutil.RLIMIT_FSIZE, (0, unlimited[1]))
    mark(page, "[a fox] met the goat")
    expect(page.get_by_role("alert")).to_contain_text("out of space")
    ready = page.request.get(f"{site.url}/readyz")
    assert (ready.status, ready.json()) == (503, {"database": True, "storage": False})
    newcomer = visitor(f"{site.url}/play/tale/")
    expect(newcomer.get_by_role("heading", name="The site is out of space")).to_be_visible()
    audit(newcomer)

    server.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    expect(page.locator("#no-storage")).to_be_hidden()
    button(page, "Done").click()
    eventually(lambda: list(site.export("tale")[0].get("annotations", {}).values()) == [[[0, 2, ""]]])
    eventually(lambda: page.request.get(f"{site.url}/readyz").status == 200)
    site.kill()  # Its log has tracebacks.
