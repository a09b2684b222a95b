import asyncio
import http.client
import json
import logging
import socket
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest
from django.http import HttpResponse
from django.test import Client as Browser
from websockets.exceptions import ConnectionClosed

from benchmarks.harness.players import Door
from benchmarks.harness.processes import eventually
from corpora.crowd.throttle import network_of
from corpora.models import Player
from game.sockets import protocol
from tests.support.client import Client
from tests.support.corpus import record, store
from tests.support.site import Site
from tileattack import logs
from tileattack.web import bodies, policy, proxies

SOCKETS = 3
MAKE_EXPORT = """
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from corpora.results import exports
from corpora.models import Task
job = Task.objects.get(slug="demo").jobs.create(kind="export", state="done", result={"name": "big"})
exports.file_of(job).parent.mkdir(exist_ok=True)
with exports.file_of(job).open("wb") as file:
    file.truncate(150 * 2**20)
client = Client()
client.force_login(User.objects.create(username="owner", is_superuser=True, is_staff=True))
print(reverse("download", args=["demo", job.pk]), client.cookies["tileattack_session"].value)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("guarded"), TILEATTACK_SOCKETS_PER_ADDRESS=str(SOCKETS)) as site:
        yield site.start()


def megabytes(site):
    return psutil.Process(site.process.pid).memory_info().rss / 2**20


def close_code(client):
    with suppress(ConnectionClosed):
        while True:
            client.socket.recv(30)
    return client.socket.close_code


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as line:
        line.sendall(
            b"POST /accounts/log-in/ HTTP/1.1\r\nHost: 127.0.0.1\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        line.sendall(b"%x\r\n" % 2**30 + b"a" * (bodies.MAX_BYTES + 1))
        assert line.recv(100).startswith(b"HTTP/1.1 413")


def test_a_form_within_the_limit_is_not_parsed_for_a_view_that_refuses_it(server):
    Door(int(server.port)).get("/accounts/log-in/")
    before = megabytes(server)
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
        fields = b"&".join(b"%x=1" % number for number in range(1_500_000))
        connection.request(
            "POST", "/accounts/log-in/", fields, {"Content-Type": "application/x-www-form-urlencoded"}
        )
        assert connection.getresponse().status == 403
    assert megabytes(server) < before + 80  # Parsed, it takes over 250.


def test_a_large_download_waits_for_a_slow_reader(server):
    path, session = server.run("manage", "shell", "-v0", "-c", MAKE_EXPORT).stdout.split()
    before = megabytes(server)
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
        connection.request("GET", path, headers={"Cookie": f"tileattack_session={session}"})
        response = connection.getresponse()
        time.sleep(1.5)
        assert megabytes(server) < before + 50
        assert sum(map(len, iter(lambda: response.read(2**20), b""))) == 150 * 2**20
        connection.request("GET", "/healthz")
        assert connection.getresponse().read() == b"ok\n"


def test_a_huge_frame_closes_the_socket(server):
    with Client(server, "demo") as client:
        client.socket.send(" " * 20_000)
        assert close_code(client) in (1006, 1009)


def test_quick_frames_wait_their_turn_and_a_flood_closes_the_socket(server):
    with Client(server, "demo") as client:
        started = time.monotonic()
        for _ in range(protocol.BURST + protocol.FRAMES_A_SECOND):
            client.send(type="nonsense")
        client.send(type="ping")
        client.until(lambda message: message["type"] == "pong")
        assert len(client.heard) == protocol.BURST + protocol.FRAMES_A_SECOND + 1
        assert time.monotonic() - started >= 1
        with suppress(ConnectionClosed):
            for _ in range(1000):
                client.send(type="ping")
        assert close_code(client) == protocol.TOO_FAST


def test_an_address_has_only_so_many_sockets_whatever_it_claims_to_be(server):
    door = Door(int(server.port))
    guest = door.new_guest("demo")

    async def attempt(count):
        headers = [guest | {"X-Forwarded-For": f"192.0.2.{number}"} for number in range(count)]
        sockets = [await door.socket("/ws/play/demo/", each) for each in headers]
        for each in sockets:
            with suppress(ConnectionClosed):
                await each.send(json.dumps({"type": "ping"}))
                await each.recv()
        codes = [each.close_code for each in sockets]
        await asyncio.gather(*(each.close() for each in sockets))
        return codes

    for _ in range(2):  # Closing gives the places back.
        eventually(
            lambda: asyncio.run(attempt(SOCKETS + 1)) == [None] * SOCKETS + [protocol.TOO_MANY_SOCKETS], 20
        )


@pytest.mark.django_db
def test_an_address_makes_only_so_many_guests(settings):
    settings.GUESTS_PER_ADDRESS = 2
    store([record("a fox")])
    visits = [Browser(REMOTE_ADDR=f"2001:db8::{number}").get("/play/tale/") for number in range(3)]
    assert ([page.status_code for page in visits], Player.objects.count()) == ([200, 200, 429], 2)
    assert Browser(REMOTE_ADDR="2001:db8:1::1").get("/play/tale/").status_code == 200
    assert network_of("::ffff:192.0.2.1") == network_of("192.0.2.1") != network_of("::ffff:192.0.2.2")


@pytest.mark.parametrize(
    ("peer", "forwarded", "seen"),
    [
        ("10.0.0.5", "198.51.100.9, 192.0.2.1", ("192.0.2.1", "https", True)),
        ("::ffff:10.0.0.5", "2001:db8::1", ("2001:db8::1", "https", True)),
        ("10.0.0.5", "nonsense", ("10.0.0.5", "https", True)),
        ("198.51.100.9", "192.0.2.1", ("198.51.100.9", "http", False)),
    ],
)
def test_only_a_named_proxy_is_believed(settings, peer, forwarded, seen):
    settings.PROXIES, settings.COUNTRY_HEADER, scopes = ["10.0.0.0/8"], "X-Country", []

    async def application(scope, receive, send):
        scopes.append((scope["client"][0], scope["scheme"], b"x-country" in dict(scope["headers"])))

    headers = [
        (b"x-forwarded-for", forwarded.encode()),
        (b"x-forwarded-proto", b"https"),
        (b"x-country", b"GB"),
    ]
    scope = {"type": "http", "scheme": "http", "client": [peer, 1], "headers": headers}
    asyncio.run(proxies.behind_proxies(application)(scope, None, None))
    assert scopes == [seen]


def test_the_policy_allows_nothing_inline_and_frames_only_where_asked(server):
    for path in ("/", "/nowhere/"):
        headers = Door(int(server.port)).get(path).headers
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["Referrer-Policy"] == "same-origin"
    framed = HttpResponse()
    framed.xframe_options_exempt = True
    rules = policy.content_security_policy(lambda request: framed)(None)["Content-Security-Policy"]
    assert rules.endswith("form-action 'self'")


@pytest.mark.parametrize("formatter", [logs.Plain, logs.Json])
@pytest.mark.parametrize(
    "text",
    [
        "Internal Server Error: /work/{}/quiz/",
        "<WebRequest method=GET uri=/study/x/?workerId={}&hitId=2 clientproto=HTTP/1.1>",
        "<WebSocketProtocol path='/ws/play/x/?pass={}'>",
        "Not Found: /accounts/reset/MQ/{}/",
        "cannot reach postgres://me:{}@db/site",
        "duplicate key\nDETAIL:  Key (recruiter_id)=({}) already exists.",
        "Bearer ta_{}",
    ],
)
def test_secrets_are_taken_out_of_messages_and_tracebacks(formatter, text):
    secret = "s3cret-s3cret:s3cret_s3cret" if "ta_" not in text else "s3cret" * 7
    try:
        raise ValueError(text.format(secret))
    except ValueError as error:
        entry = logging.LogRecord("django", logging.ERROR, "", 0, "%s", (error,), sys.exc_info())
    line = formatter().format(entry)
    assert ("ValueError" in line, "s3cret" in line) == (True, False)
