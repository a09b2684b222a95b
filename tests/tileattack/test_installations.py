import os
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from pathlib import Path

import pytest

from tests.support import services
from tests.support.client import Client, paired
from tests.support.corpus import record, write_lines
from tests.support.site import Site, eventually

LINES = [record("a fox met the goat")]


def test_the_wheel_serves_from_anywhere(tmp_path, pytestconfig):
    def run(*command):
        subprocess.run(command, check=True, capture_output=True, cwd=pytestconfig.rootpath)

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("*.whl"),
    )
    # The dependencies are borrowed. A .pth file does not bring that folder's own link to the checkout.
    next((tmp_path / "env").glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    where = subprocess.check_output(
        [python, "-c", "import game; print(game.__file__)"], cwd=tmp_path, text=True
    )
    assert Path(where).is_relative_to(tmp_path)

    with Site(tmp_path, program=[tmp_path / "env/bin/tileattack"]) as site:
        site.start()
        for path in ("/", "/static/js/play.js", "/static/css/board.css"):
            with urllib.request.urlopen(site.url + path) as response:
                assert response.status == 200
        with Client(site, "demo") as client:
            assert client.play()["opponent"]["kind"] == "pipeline"
            client.finish((0, 2))
        eventually(lambda: "spans" in site.export("demo")[0])
        assert (
            '"spans":[[0,2'
            in site.run(
                "detect", "--model", "dep", write_lines(tmp_path / "one", site.export("demo")[:1])
            ).stdout
        )


def test_a_killed_worker_is_replaced_and_sigterm_stops_them_all(site):
    site.start()
    for worker in eventually(lambda: len(site.workers) == 3 and site.workers):
        worker.kill()
    site.load("tale", [record("a fox", players=["[a fox]"])])
    eventually(lambda: "spans" in site.export("tale")[0])
    workers = site.workers
    site.stop()
    assert [worker.is_running() for worker in workers] == [False] * 3


@pytest.fixture(scope="module")
def database_url():
    with services.postgres() as url:
        yield url


def test_players_on_two_web_processes_meet_through_postgres_and_redis(tmp_path, database_url):
    with services.redis() as redis_url:
        environment = {"DATABASE_URL": database_url, "REDIS_URL": redis_url}
        with Site(tmp_path, **environment) as one, Site(tmp_path, **environment) as other:
            one.load("tale", LINES)
            one.start()
            other.start()
            with Client(one, "tale") as ann, Client(other, "tale") as bo:
                paired(ann, bo)
                ann.finish((0, 2))
                bo.until(lambda view: view["opponent"]["done"], seconds=5)
                bo.finish((0, 2))
                assert ann.until(lambda view: view["result"], seconds=5)["result"]["outcome"] == "won"
            assert eventually(lambda: one.export("tale")[0].get("spans"))[0][:2] == [0, 2]
    assert not (tmp_path / "home/tileattack.sqlite3").exists()


def test_the_database_tests_pass_on_postgres_too(database_url, pytestconfig):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "django_db"],
        env=os.environ | {"DATABASE_URL": database_url},
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:]
