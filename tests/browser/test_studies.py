"""Whole studies against stand-ins for the platforms. The browser itself answers for their hosts."""

import threading
from html import escape
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlencode

import pytest
from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.pages import audit, button, finish, mark, upload_page
from tests.support.studies import RIGHT, lines


def new_study(site, visitor, platform):
    site.load(
        "tale",
        [record("[the cat] sat", gold=True, role="tutorial"), *lines(checks=2)],
        "--audience",
        "nobody",
    )
    admin = upload_page(site, visitor)
    admin.goto(f"{site.url}/console/tasks/tale/studies/")
    admin.get_by_role("link", name=platform).click()
    for label, value in [("Name", "Pilot"), ("Budget", "10"), ("Qualifying checks", "2")]:
        admin.get_by_label(label, exact=True).fill(value)
    audit(admin)
    button(admin, "Save").click()
    return admin, admin.locator("#link").input_value()


def consent_and_learn(page):
    button(page, "I agree").click()
    expect(button(page, "Done")).to_be_visible()
    expect(button(page, "Skip the tutorial")).to_have_count(0)
    mark(page, "[the] cat sat")
    expect(page.locator("#coach")).to_contain_text("only part of the phrase")
    mark(page, "[the cat] sat")
    button(page, "Done").click()
    button(page, "Continue").click()


def play(page, *rounds):
    for name in rounds:
        expect(page.locator("#progress")).to_have_text(name)
        finish(page, RIGHT)
        expect(page.locator("#progress")).to_have_text(name)
        expect(page.locator("#tallies")).to_contain_text("Agreed")
        button(page, "Continue").click()


def test_prolific_on_a_phone_with_a_closed_tab(site, visitor):
    admin, link = new_study(site, visitor, "Prolific")
    expect(visitor(link).get_by_role("alert")).to_contain_text("placeholder")
    for name, value in {"PROLIFIC_PID": "5f1ann", "STUDY_ID": "st", "SESSION_ID": "se1"}.items():
        link = link.replace(f"{{{{%{name}%}}}}", value)
    page = visitor(link, phone=True)
    audit(page)
    consent_and_learn(page)
    play(page, "Qualification 1 of 2", "Qualification 2 of 2", "Sentence 1 of 3")
    expect(page.locator("#progress")).to_have_text("Sentence 2 of 3")
    page.close()

    page = visitor(link, phone=True)
    play(page, "Sentence 2 of 3", "Sentence 3 of 3")
    code = page.locator("#code").inner_text()
    audit(page)
    page.route("https://app.prolific.com/**", lambda route: route.fulfill(body="Thanks"))
    page.get_by_role("link", name="Return to Prolific").click()
    expect(page).to_have_url(f"https://app.prolific.com/submissions/complete?cc={code}")

    admin.reload()
    expect(admin.get_by_role("row", name="5f1ann")).to_contain_text("Finished")
    button(admin, "Make lists for 1 new batch").click()
    audit(admin)
    with admin.expect_download() as download:
        admin.get_by_role("link", name="Bonuses").click()
    assert download.value.path().read_text() == "5f1ann,0.60\n"


@pytest.fixture
def framing_site():
    """Shows any address in a frame. To the browser, localhost is another site than 127.0.0.1."""

    class Frame(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            address = parse_qs(self.path[2:]).get("frame", [""])[0]
            self.wfile.write(f'<iframe src="{escape(address)}" width="900" height="720"></iframe>'.encode())

    with HTTPServer(("127.0.0.1", 0), Frame) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield lambda address: f"http://localhost:{server.server_port}/?{urlencode({'frame': address})}"
        server.shutdown()


def test_another_platform_in_a_frame_without_cookies(site, visitor, framing_site):
    admin, address = new_study(site, visitor, "Another platform")
    page = visitor(framing_site(f"{address}?preview"))
    frame = page.frame_locator("iframe")
    expect(frame.get_by_text("Accept the task to begin")).to_be_visible()
    admin.reload()
    expect(admin.get_by_text("Nobody has begun yet")).to_be_visible()

    page.goto(framing_site(f"{address}?id=A1W"))
    consent_and_learn(frame)
    play(frame, "Qualification 1 of 2", "Qualification 2 of 2")
    button(frame, "Context").click()
    expect(frame.locator("#passage")).to_contain_text("a fox ran")
    page.reload()
    play(frame, "Sentence 1 of 3", "Sentence 2 of 3", "Sentence 3 of 3")
    expect(frame.locator("#code")).to_be_visible()
    assert page.context.cookies() == []
    assert sum(len(line.get("annotations", ())) for line in site.export("tale")) == 5


def test_a_worker_who_lost_their_place_is_told_at_their_next_tap(site, visitor):
    _, address = new_study(site, visitor, "Another platform")
    first = visitor(f"{address}?id=ann&session=1", phone=True)
    consent_and_learn(first)
    expect(first.locator("#progress")).to_have_text("Qualification 1 of 2")
    second = visitor(f"{address}?id=ann&session=2")
    button(second, "I agree").click()
    expect(second.locator("#progress")).to_contain_text("Qualification 1")
    mark(first, RIGHT)
    expect(first.get_by_text("your place was given up")).to_be_visible()
    audit(first)


def test_taps_in_the_tutorial_count_as_activity(site, visitor):
    _, address = new_study(site, visitor, "Another platform")
    page = visitor(f"{address}?id=ann")
    page.clock.install()
    button(page, "I agree").click()
    expect(button(page, "Done")).to_be_visible()
    page.clock.fast_forward("02:00")
    with page.expect_response("**/active/") as report:
        mark(page, "[the] cat sat")
    assert report.value.status == 204
