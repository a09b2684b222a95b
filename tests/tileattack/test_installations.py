import subprocess
import sys
import sysconfig
import urllib.request
import venv
from pathlib import Path

from tests.support.client import Client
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
