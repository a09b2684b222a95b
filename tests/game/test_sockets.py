import json

import psutil
import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed, InvalidStatus

from benchmarks.harness.processes import eventually
from game.rules import Refusal
from game.sockets import protocol
from spans.sentence import MAX_TOKENS
from tests.support.client import Client, paired
from tests.support.corpus import record

LINES = [record("a fox met the old goat")]
REMOVE_B = (
    "from corpora.models import Task; from corpora.revising.removing import remove_documents;"
    "remove_documents(Task.objects.get(slug='changing'), ['b'])"
)


def test_bad_moves_get_an_error_and_change_nothing(running_site):
    with Client(running_site, running_site.load("bad", LINES)) as client:
        client.play()
        before = client.move("mark", 0, 2, id="first")
        move = {"type": "mark", "id": "x", "round": before["id"], "span": [3, 6, ""]}
        frames = {
            "malformed": ["{", "[]", "[" * 4000, " " * 5000, b"\x00", {"type": "cheat"}, move | {"id": 7}]
            + [move | {"span": span} for span in (None, [3], [True, 2, ""], [0.5, 2, ""], [3, 6, 1])]
            + [move | {"round": 2**70}, {"type": "play", "room": "a b"}],
            "out-of-range": [move | {"span": [3, 7, ""]}, move | {"span": [-1, 10**30, ""]}],
            "repeated": [move | {"span": [0, 2, ""]}, move | {"id": "first"}],
            "unknown-round": [move | {"round": 10**9}],
            "label": [move | {"span": [3, 6, "\ud800"]}],
        }
        for code, some in frames.items():
            for frame in some:
                client.socket.send(json.dumps(frame) if isinstance(frame, dict) else frame)
                assert client.until(lambda message: True)["code"] == code, frame
        assert client.move("mark", 0, 2, id="first") == before

        client.move("done")
        assert [client.move("mark", 3, 6)["code"], client.move("done")["code"]] == ["late", "late"]
    assert list(running_site.export("bad")[0]["annotations"].values()) == [[[0, 2, ""]]]


def test_a_hidden_mark_causes_no_frame_at_all(running_site):
    slug = running_site.load("blind", LINES)
    with Client(running_site, slug) as ann, Client(running_site, slug) as bo:
        paired(ann, bo)
        bo.heard.clear()
        ann.move("mark", 3, 6)
        ann.move("mark", 4, 6)
        ann.move("withdraw", 4, 6)
        bo.send(type="ping")
        bo.until(lambda message: message["type"] == "pong")
        assert bo.heard == [{"type": "pong"}]
        ann.move("done")
        assert bo.until(lambda view: view["opponent"]["done"])["marks"] == []
        bo.move("mark", 0, 2)
        assert ann.until(lambda view: len(view["marks"]) == 2)["phase"] == "waiting"
        assert len(bo.move("done")["marks"]) == 2
        assert ann.until(lambda view: view["result"])["result"]["outcome"] == "lost"


def test_a_round_outlives_a_correction_and_ends_with_a_message_when_its_sentence_is_removed(running_site):
    lines = [record("a fox ran a crow sang", doc="a"), record("goes", doc="b"), record("stays", doc="c")]
    slug = running_site.load("changing", lines)
    with Client(running_site, slug) as client:
        client.play()
        client.move("mark", 0, 2)
        running_site.run("correct", "--task", slug, "--doc", "a", "--sent", 0, "--split", 3)
        assert client.finish((3, 5))["phase"] == "finished"
        assert client.play()["tokens"] == ["goes"]

        running_site.run("manage", "shell", "-v0", "-c", REMOVE_B)
        eventually(lambda: client.send(type="ping") or client.until(lambda message: True)["type"] == "error")
        assert client.heard[-1]["code"] == client.move("done")["code"] == "unknown-round"
        assert client.play()["tokens"] == ["stays"]
    halves = running_site.export(slug)[:2]
    assert [list(half["annotations"].values()) for half in halves] == [[[[0, 2, ""]]]] * 2


def test_the_longest_sentence_plays_in_any_script(running_site):
    tokens = ["достопримечательность", "🦊"] * (MAX_TOKENS // 2)
    found = [[start, start + 2, ""] for start in range(0, MAX_TOKENS, 2)]
    slug = running_site.load("long", [{"tokens": tokens, "detectors": {"d": found}}])
    with Client(running_site, slug) as client:
        assert client.play()["tokens"] == tokens
        assert len(client.finish((0, 2))["marks"]) == len(found)


def test_other_sites_and_strangers_are_refused(running_site):
    with Client(running_site, "demo") as client:
        client.socket.close()
        for origin in ("http://127.0.0.1:1", "null", "http://["):
            with pytest.raises(InvalidStatus):
                client.connect(origin)
        client.cookie = "tileattack_session=unknown"
        client.connect()
        with pytest.raises(ConnectionClosed, match="4403"):
            client.socket.recv(10)


def test_an_open_socket_stops_playing_when_its_session_ends(running_site):
    slug, password = running_site.load("leaving", LINES), "tiles-all-day"

    def post(browser, page, **fields):
        fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        assert browser.post(f"{running_site.url}/accounts/{page}/", fields).history

    def new_browser():
        browser = requests.Session()
        browser.trust_env = False
        browser.get(f"{running_site.url}/accounts/log-in/")
        return browser

    def change_password(browser):
        post(browser, "password", old_password=password, new_password1="a-new-one", new_password2="a-new-one")

    endings = {
        "logs-out": lambda here, elsewhere: post(here, "log-out"),
        "new-password": lambda here, elsewhere: change_password(elsewhere),
        "deleted": lambda here, elsewhere: post(elsewhere, "me/delete", password=password),
    }
    for name, end in endings.items():
        here, elsewhere = new_browser(), new_browser()
        post(here, "sign-up", username=name, password1=password, password2=password)
        post(elsewhere, "log-in", username=name, password=password)
        here.get(f"{running_site.url}/play/{slug}/")
        with Client(running_site, slug, f"tileattack_session={here.cookies['tileattack_session']}") as client:
            client.play()
            client.move("mark", 0, 2)
            end(here, elsewhere)
            with pytest.raises(ConnectionClosed, match="4403"):
                client.move("done")
    assert "annotations" not in running_site.export(slug)[0]


def test_a_killed_server_loses_no_acknowledged_move_and_leaves_no_worker(site):
    site.load("tale", LINES)
    with Client(site.start(), "tale") as client:
        client.play()
        before = client.move("mark", 0, 2)
        workers = site.workers
        site.kill()
        gone, alive = psutil.wait_procs(workers, timeout=15)
        assert (
            len(gone) + sum(worker.status() == psutil.STATUS_ZOMBIE for worker in alive) == len(workers) > 0
        )
        site.start()
        client.connect()
        assert (client.play()["id"], client.view["marks"]) == (before["id"], before["marks"])


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=4
)


@given(
    st.dictionaries(
        st.sampled_from(["type", "id", "round", "span"]), anything | st.sampled_from(["mark", "look"])
    )
)
def test_any_message_is_a_request_or_a_refusal(message):
    try:
        outcome = protocol.parse(protocol.decode(json.dumps(message)))
    except Refusal as refusal:
        outcome = refusal.code
    assert outcome == "malformed" or isinstance(outcome, protocol.Request)
