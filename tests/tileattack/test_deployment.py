"""What `docker compose up` is made of, short of the containers."""

import json
import os
import shutil
import ssl
import subprocess
from contextlib import closing
from http.client import HTTPSConnection

import pytest
from websockets.sync.client import connect

from benchmarks.harness.processes import Process, eventually, free_port
from benchmarks.harness.sites import BACKGROUND, ROOT, compose_command
from tests.support.deployment import production
from tests.support.site import Site

SECRET = "hush0123456789hush"
MAKE_ADMINS = """
from django.contrib.auth.models import User
from research.models import Token
print(Token.issue(User.objects.create(username="owner", is_superuser=True, is_staff=True), "scraper"))
print(Token.issue(User.objects.create(username="researcher", is_staff=True), "scraper"))
"""


@pytest.fixture(scope="module")
def composed(tmp_path_factory):
    """The file as Compose itself reads it, after `scripts/configure`."""
    plugin = (
        shutil.which("docker")
        and not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    )
    if not (plugin or shutil.which("docker-compose")):
        pytest.skip("Docker Compose is not installed")
    folder = tmp_path_factory.mktemp("clone")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    shutil.copytree(ROOT / "scripts", folder / "scripts")

    def run(*command):
        environment = {name: os.environ[name] for name in ("PATH", "HOME")}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    config = [*(["docker", "compose"] if plugin else ["docker-compose"]), "config", "--format", "json"]
    assert run(*config).returncode != 0
    assert [run("scripts/configure", "tiles.example.org").returncode for _ in range(2)] == [0, 1]
    done = run(*config)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_compose_runs_what_the_tests_run(composed):
    assert composed.keys() == {"postgres", "redis", "prepare", "web", "proxy", *BACKGROUND}
    assert all(composed[name]["command"] == compose_command(name) for name in composed.keys() - {"proxy"})
    assert [name for name, service in composed.items() if "ports" in service] == ["proxy"]
    assert [name for name, service in composed.items() if "healthcheck" not in service] == ["prepare"]
    queues = [each["command"][2] for each in composed.values() if "worker" in (each["command"] or ())]
    assert sorted(queues) == ["celery", "files,detection", "training"]


def test_the_settings_that_compose_gives_pass_the_deployment_checks(composed, tmp_path):
    site = Site(tmp_path, TILEATTACK_PRODUCTION="1", **composed["web"]["environment"])
    assert (
        "no issues (0 silenced)" in site.run("manage", "check", "--deploy", "--fail-level", "WARNING").stdout
    )


def test_production_refuses_to_start_on_unfit_settings(tmp_path):
    unfit = {"TILEATTACK_SECRET_KEY": "a" * 60, "TILEATTACK_HOSTS": "*", "TILEATTACK_DEBUG": "1"}
    for command, settings in [(["web", "--port", "0"], {}), (["worker", "celery"], unfit)]:
        said = Site(tmp_path, **settings).run(*command, status=1).stderr
        assert all(name in said for name in ("SECRET_KEY", "HOSTS", "DATABASE_URL", *settings))
    assert not (tmp_path / "home/secret-key").exists()


class Proxy:
    """The shipped Caddyfile. For localhost, Caddy signs a certificate itself and calls nobody."""

    def __init__(self, site):
        self.site, self.port = site, free_port()
        self.url = f"https://localhost:{self.port}"
        config = site.folder / "Caddyfile"
        config.write_text(
            (ROOT / "deploy/Caddyfile").read_text().replace("admin off", "admin off\ndefault_bind 127.0.0.1")
        )
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(site.folder),
            "XDG_DATA_HOME": str(site.folder),
            "TILEATTACK_HOSTS": "localhost",
            "HTTP_PORT": str(free_port()),
            "HTTPS_PORT": str(self.port),
            "UPSTREAMS": "-named",
            "WEB_ADDRESSES": " ".join(f"127.0.0.1:{door.port}" for door in site.doors),
        }
        command = ["caddy", "run", "--adapter", "caddyfile", "--config", config]
        self.process = Process(command, site.folder / "caddy.log", self._is_certified, env=environment)

    def _is_certified(self):
        try:
            self.tls = ssl.create_default_context(
                cafile=self.site.folder / "caddy/pki/authorities/local/root.crt"
            )
            return self.ask("/healthz").status == 200
        except OSError:
            return False

    def ask(self, path, headers=(), body=None, source="127.0.0.1"):
        connection = HTTPSConnection("localhost", self.port, context=self.tls, source_address=(source, 0))
        with closing(connection):
            connection.request("POST" if body else "GET", path, body, dict(headers))
            response = connection.getresponse()
            response.text = response.read().decode()
        return response


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    if not shutil.which("caddy"):
        pytest.skip("Caddy is not installed")
    settings = {"TILEATTACK_HOSTS": "localhost 127.0.0.1", "TILEATTACK_GUESTS_PER_ADDRESS": "3"}
    with production(tmp_path_factory.mktemp("proxied"), **settings) as site:
        site.start(background=False)
        made = Proxy(site)
        with made.process:
            made.process.ready()
            yield made


def test_the_proxy_finds_composes_web_processes_by_name(composed, proxy):
    command = ["caddy", "adapt", "--adapter", "caddyfile", "--config", ROOT / "deploy/Caddyfile"]
    environment = {"PATH": os.environ["PATH"]} | composed["proxy"]["environment"]
    adapted = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    assert '"name":"web","port":"8000"' in adapted
    assert "tiles.example.org" in adapted


def cookies(response):
    return "; ".join(header.partition(";")[0] for header in response.headers.get_all("Set-Cookie"))


def test_a_guest_plays_over_tls(proxy):
    page = proxy.ask("/play/demo/")
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert all("Secure" in cookie for cookie in page.headers.get_all("Set-Cookie"))
    address = f"wss://localhost:{proxy.port}/ws/play/demo/"
    headers = {"Cookie": cookies(page), "Origin": proxy.url}
    with connect(address, ssl=proxy.tls, additional_headers=headers, proxy=None) as socket:
        socket.send(json.dumps({"type": "play"}))
        socket.send(json.dumps({"type": "done", "id": "d", "round": json.loads(socket.recv(30))["id"]}))
        assert json.loads(socket.recv(30))["ack"] == "d"
    assert proxy.site.doors[0].get("/", {"X-Forwarded-Proto": "http"}).status == 301


def test_limits_and_lockouts_go_by_the_real_address(proxy):
    forged = [{"X-Forwarded-For": f"192.0.2.{number}"} for number in range(4)]
    pages = [proxy.ask("/play/demo/", headers, source="127.0.0.2") for headers in forged]
    assert [page.status for page in pages] == [200, 200, 200, 429]
    assert "Too many new players" in pages[-1].text
    assert proxy.ask("/play/demo/", {"Cookie": cookies(pages[0])}, source="127.0.0.2").status == 200

    page = proxy.ask("/play/demo/", source="127.0.0.3")
    form = {
        "Cookie": cookies(page),
        "Origin": proxy.url,
        "X-CSRFToken": cookies(page).partition("csrftoken=")[2][:32],
        "Content-Type": "application/x-www-form-urlencoded",
    }
    proxy.ask("/accounts/log-in/", form | forged[0], "username=owner&password=wrong", source="127.0.0.3")
    assert proxy.site.query("SELECT host(ip_address) FROM axes_accessattempt") == [("127.0.0.3",)]


def test_metrics_cover_every_web_process_and_are_for_owners(proxy):
    link = proxy.site.run("first-admin").strip()
    assert proxy.ask(link.removeprefix("https://localhost")).status == 200
    owner, researcher = proxy.site.run("manage", "shell", "-v0", "-c", MAKE_ADMINS).split()
    for headers in ({}, {"Authorization": "Bearer nonsense"}, {"Authorization": f"Bearer {researcher}"}):
        assert proxy.ask("/metrics", headers).status == 403

    def scrape():
        return proxy.ask("/metrics", {"Authorization": f"Bearer {owner}"}).text

    eventually(lambda: "first-admin/<str:token>/" in scrape())
    text = scrape()
    assert text.count("tileattack_sockets{process=") == 2
    assert 'tileattack_judgements{task="demo"}' in text
    assert link.split("/")[-2] not in text + "".join(web.output for web in proxy.site.webs)


def test_no_secret_reaches_a_log_even_when_requests_fail(proxy):
    site = proxy.site
    paths = [
        f"/work/{SECRET}/",
        f"/play/demo/?key={SECRET}&workerId={SECRET}",
        f"/accounts/first-admin/{SECRET}/",
    ]
    headers = {"Referer": proxy.url + paths[0], "Cookie": f"tileattack_session={SECRET}"}
    site.services["postgres"].stop()
    assert 500 in {proxy.ask(path, headers).status for path in paths}
    for web in site.webs:
        web.kill()
    assert proxy.ask(paths[1], headers).status in (502, 503)
    logs = [process.output for process in (*site.webs, proxy.process)]
    assert "OperationalError" in "".join(logs)
    assert '"status":50' in logs[-1]
    assert SECRET not in "".join(logs)
