from playwright.sync_api import expect

from tests.support.corpus import record
from tests.support.pages import button, centre, drag, expect_opponent, finish, mark, overflows, pick, tile
from tests.support.site import eventually

RIGHT = "[the cat in [the hat]] slept"


def test_marks_nest_and_can_be_taken_back(running_site, visitor):
    page = visitor(f"{running_site.url}/play/{running_site.load('nest', [record(RIGHT)])}/")
    expect_opponent(page, "none")
    mark(page, "[the [cat] in [the hat]] slept")
    outer, inner = (page.locator(f'#board [data-span="{span}"]').last for span in ("0-5", "3-5"))
    expect(page.locator("#board .piece.pending")).to_have_count(0)
    assert outer.bounding_box()["y"] > inner.bounding_box()["y"] + 15

    pick(page, 4, 6)
    expect(page.locator("#tray-hint")).to_contain_text("half in and half out")
    expect(button(page, "Annotate")).to_be_disabled()
    page.locator('#board [data-span="1-2"]').click()
    button(page, "Take back").click()
    finish(page)
    assert list(running_site.export("nest")[0]["annotations"].values()) == [[[0, 5, ""], [3, 5, ""]]]


def test_a_drag_marks_and_can_be_undone_for_free_while_it_is_held(running_site, visitor):
    running_site.load("drag", [record(RIGHT, detectors={"d": RIGHT})] * 2)
    page = visitor(running_site.url)
    page.clock.install()
    page.goto(f"{running_site.url}/play/drag/")
    expect_opponent(page, "pipeline")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    at, held = [centre(tile(page, index)) for index in range(6)], page.locator("#board .piece.first.held")
    x, y = at[1]

    for undo in (button(page, "Undo").click, held.click, lambda: page.keyboard.press("Control+z")):
        drag(page, at[1], at[2])
        expect(held).to_have_count(1)
        undo()
        expect(held).to_have_count(0)
    drag(page, at[1], at[2], (x, y + 300))  # Letting go off the board marks nothing.
    drag(page, (x, y), (x + 4, y + 3))  # A shaky click is a click.
    expect(page.locator(".tile.picked")).to_have_text(["cat"])
    drag(page, at[4], at[3])
    page.clock.run_for(1000)
    expect(page.locator("#board .piece.first:not(.pending)")).to_have_count(1)
    expect(button(page, "Undo")).to_be_hidden()
    drag(page, at[2], at[3])
    expect(page.locator("#tray-hint")).to_contain_text("half in and half out")
    drag(page, at[0], at[4])
    drag(page, (x - 12, y), (x + 12, y))
    expect(held).to_have_count(2)

    # The second tap of a double tap lands where the summary's buttons now are.
    done = centre(button(page, "Done"))
    for _ in range(2):
        page.mouse.click(*done)
        expect(page.locator("#reckoning")).to_contain_text("You scored 3 and needed 2. An")
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).className", done) == "tap-shield"
    page.clock.resume()
    button(page, "Next Game").click()
    expect_opponent(page, "pipeline")
    stored = running_site.export("drag")[0]["annotations"]
    assert list(stored.values()) == [[[0, 5, ""], [1, 2, ""], [3, 5, ""]]]


def test_done_keeps_a_picked_phrase_and_the_leaderboard_comes_once_a_set(running_site, visitor):
    running_site.load("set", [record(RIGHT, detectors={"d": RIGHT})] * 5)
    page = visitor(f"{running_site.url}/play/set/", phone=True)
    tile(page, 1).tap()
    button(page, "Done").tap()
    expect(page.locator("#tray-hint")).to_contain_text("Annotate this word?")
    for number in range(5):
        if number:
            button(page, "Next Game").tap()
            pick(page, 0, 5)
        button(page, "Done").tap()
        expect(page.locator("#your-points")).to_have_text("2" if number else "0")
        expect(page.locator("#verdict")).to_be_visible()
        expect(page.get_by_role("table")).to_have_count(number // 4)
    expect(page.locator(".set-card")).to_contain_text("4 of 5 won")


def test_a_reload_and_a_dead_server_lose_nothing(site, visitor):
    site.load("tale", [record(RIGHT), record("the end")])
    page = visitor(f"{site.start().url}/play/tale/")
    mark(page, "the cat in [the hat] slept")
    expect(page.locator("#board .piece:not(.pending)")).to_have_count(2)
    page.reload()
    expect(page.locator("#board .piece")).to_have_count(2)

    site.kill()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    mark(page, "[the cat in the hat] slept")
    expect(page.locator("#board .piece.pending")).to_have_count(5)
    address = page.url
    page.goto("about:blank")  # As a failed reload does, but the browser would retry that by itself.
    site.start()
    page.goto(address)
    expect(page.locator("#board .piece:not(.pending)")).to_have_count(7)
    finish(page)
    assert page.evaluate("localStorage.length") == 0

    page.reload()
    page.get_by_role("link", name="Profile").click()
    page.go_back()
    button(page, "Continue").click()
    page.reload()
    expect(page.get_by_role("table")).to_be_visible()
    page.go_back()
    expect(page.locator("#verdict")).to_be_visible()
    page.goto(page.url)
    expect(page.locator("[data-token]")).to_have_text(["the", "end"])


def test_markup_stays_text_and_long_words_fit_a_phone(running_site, visitor):
    tokens = ["<img src=x onerror=alert(1)>", "👩‍🌾", "Donaudampfschifffahrts" * 4, " ", "end"]
    page = visitor(f"{running_site.url}/play/{running_site.load('odd', [{'tokens': tokens}])}/", phone=True)
    expect(tile(page, 0)).to_have_text(tokens[0])
    mark(page, "[a [b] c] d [e]")
    assert not overflows(page)
    finish(page)
    assert (page.locator("main img").count(), overflows(page)) == (0, False)


def test_the_tutorial_leads_from_the_landing_page_into_a_round(site, visitor):
    page = visitor(site.start().url, phone=True)
    page.get_by_role("link", name="Play", exact=True).tap()
    coach = page.locator("#coach")
    mark(page, "The [fox]")
    expect(coach).to_contain_text("only the noun")
    expect(page.locator(".advised")).to_have_text(["The", "fox"])
    for notation in ["[a b]", "[a b c d]", "[a b c d]", "[a b c [d e]]", "[a] b [[c] d]"]:
        mark(page, notation)
        expect(coach).to_contain_text("That is everything")
        button(page, "Done").tap()
    mark(page, "[Alice] and [Bob]")
    page.reload()
    expect(page.locator("#board .piece")).to_have_text(["Alice", "Bob"])
    for said in ("starts at “Alice”", "“Alice and Bob”"):
        button(page, "Done").tap()
        expect(coach).to_contain_text(said)
    for _ in range(2):
        button(page, "Continue").tap()
    expect_opponent(page, "pipeline")
    page.reload()
    expect_opponent(page, "pipeline")


def test_the_span_lights_up_before_the_second_click(running_site, visitor):
    page = visitor(f"{running_site.url}/play/{running_site.load('lit', [record(RIGHT)])}/")
    tile(page, 1).click()
    tile(page, 3).hover()
    expect(page.locator(".tile.lit")).to_have_text(["in", "the"])


def test_context_and_a_skip_with_a_flag(running_site, visitor):
    running_site.load("broken", [record("cut off in"), record("<b> the middle")])
    page = visitor(f"{running_site.url}/play/broken/", phone=True)
    button(page, "Context").tap()
    expect(page.locator("#passage")).to_have_text("cut off in <b> the middle")
    button(page, "Close").tap()
    button(page, "Skip").tap()
    page.get_by_label("It is cut off").check()
    button(page, "Skip it").tap()
    expect(page.locator(".banner", has_text="Reported")).to_be_visible()
    expect(tile(page, 0)).to_have_text("<b>")
    assert "annotations" not in running_site.export("broken")[0]


def test_a_friend_joins_by_link_and_the_boards_ignore_them(running_site, visitor):
    running_site.load("friends", [record(RIGHT, detectors={"d": RIGHT})] * 3)
    host = visitor(f"{running_site.url}/play/friends/")
    finish(host, RIGHT)
    button(host, "Continue").click()
    host.get_by_role("link", name="Invite a friend").click()
    expect(host.get_by_role("heading", name="Waiting for your friend")).to_be_visible()
    friend = visitor(host.get_by_label("The link").input_value(), phone=True)
    for page in (host, friend):
        expect_opponent(page, "human")
        mark(page, RIGHT)
        button(page, "Done").click()
    button(host, "Continue").click()
    expect(host.locator(".set-card")).to_contain_text("2 wins in a row")
    host.get_by_role("link", name="All time").click()
    expect(host.get_by_role("link", name="All time")).to_have_attribute("aria-current", "true")
    expect(host.locator("tbody tr td:last-child")).to_have_text(["4"])
    button(host, "Next Game").click()
    expect(host.get_by_text("presses Next Game")).to_be_visible()
    expect(host.get_by_label("The link")).to_be_hidden()
    button(friend, "Next Game").click()
    expect_opponent(host, "human")


def test_a_phone_that_slept_on_a_dead_socket_resumes(running_site, visitor):
    running_site.load("sleep", [record(RIGHT)])
    page, asleep = visitor(running_site.url, phone=True), []

    def relay(socket):
        """Sleep closes nothing: the first socket just stops carrying frames."""
        server, is_first = socket.connect_to_server(), not asleep
        socket.on_message(lambda frame: None if is_first and asleep else server.send(frame))

    page.route_web_socket("**/ws/**", relay)
    page.goto(f"{running_site.url}/play/sleep/")
    mark(page, "the cat in [the hat]")
    expect(page.locator("#board .piece:not(.pending)")).to_have_count(2)
    asleep.append(True)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    finish(page, "[the cat in the hat]")
    assert list(running_site.export("sleep")[0]["annotations"].values()) == [[[0, 5, ""], [3, 5, ""]]]


def test_a_worker_settles_the_round_and_the_player_hears(running_site, visitor):
    running_site.load("news", [record(RIGHT, gold=True, detectors={"d": "the cat in [the hat]"})])
    page = visitor(f"{running_site.url}/play/news/")
    finish(page, RIGHT)
    expect(page.locator("#your-points")).to_have_text("1")
    eventually(lambda: "right after all" in page.request.get(f"{running_site.url}/accounts/me/").text())
    button(page, "Continue").click()
    expect(page.locator(".confirmed mark")).to_have_text("the cat in the hat")
    expect(page.locator("tbody tr td:last-child")).to_have_text("4")


def test_markup_in_a_label_a_guideline_and_a_nickname_stays_text(running_site, visitor):
    markup = "<x-mark>"
    name = markup + "W" * 140
    running_site.load("marked", [record("a fox ran")], "--labels", markup, "--title", markup)
    pages = [visitor(f"{running_site.url}/play/marked/invite/")]
    pages.append(visitor(pages[0].url, phone=True))
    expect_opponent(pages[1], "human")
    models = "from corpora.models import Player, Task"
    changes = f"Player.objects.update(nickname='{name}'); Task.objects.update(guidelines='{markup}')"
    running_site.run("manage", "shell", "-c", f"{models}; {changes}")
    for page in pages:
        page.reload()
        mark(page, "[a fox] ran" if page is pages[0] else "a fox [ran]")
        button(page, "Done").click()
    expect(page.locator("#verdict")).to_be_visible()
    assert not overflows(page)
    button(page, "How to play").click()
    for place in ("#opponent-name", "#tallies", "#guidelines"):
        expect(page.locator(place)).to_contain_text(markup)
    expect(page.locator("x-mark")).to_have_count(0)
